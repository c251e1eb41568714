"""The faults, and the order in which a seed deals them."""

import random
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from wikifact_evals.faults.target import WORKERS
from wikifact_evals.faults.traps import Place

Act = Literal["kill", "pause", "cut", "wipe", "restart", "hang", "fill"]
# Stands for the worker that the trap caught, which holds a wiki's lock.
HOLDER = "holder"
# Any other victim of a fill is killed while the disk is full.
DISK = "disk"
_PLACES: dict[Place, str] = {
    "judged": "between judging and commit",
    "written": "inside its transaction",
    "committed": "just after a commit",
}


@dataclass(frozen=True)
class Fault:
    act: Act
    victims: tuple[str, ...]
    # Where a worker is held when the fault strikes. None: wherever the workers happen to be.
    place: Place | None = None

    @property
    def name(self) -> str:
        victims = "everything" if len(self.victims) > 2 else " and ".join(self.victims)
        if self.act == "fill":
            victims = " and kill ".join(self.victims)
        return f"{self.act} {victims}" + (f", {_PLACES[self.place]}" if self.place else "")

    @property
    def stops_holder(self) -> bool:
        return self.place is not None and any(v in (HOLDER, *WORKERS) for v in self.victims)


def catalogue(services: Collection[str], containers: bool, small_disk: bool = False) -> list[Fault]:
    others = [name for name in services if name not in WORKERS]
    faults = [
        *(Fault("kill", (name,)) for name in others),
        Fault("kill", ("worker",)),
        *(Fault("kill", (HOLDER,), place) for place in _PLACES),
        # With no worker to stand by, judging has to wait for a restart.
        Fault("kill", WORKERS, "judged"),
        Fault("kill", ("postgres",), "written"),
        Fault("kill", tuple(services), "written"),
        Fault("wipe", ("redis",)),
        Fault("wipe", ("redis",), "judged"),
        Fault("restart", ("postgres",)),
        Fault("pause", (HOLDER,), "judged"),
        Fault("pause", (HOLDER,), "written"),
    ]
    if containers:
        faults += [Fault("cut", (name,)) for name in others if name != "console"]
        faults += [Fault("cut", (HOLDER,), "judged"), Fault("cut", (HOLDER,), "written")]
    else:
        # Only the local stack has a supervisor that ends a hang.
        faults += [Fault("hang", (name,)) for name in others]
        faults += [Fault("hang", (HOLDER,), "judged"), Fault("hang", ("postgres",), "written")]
    if small_disk:
        faults += [Fault("fill", (DISK,), "judged"), Fault("fill", (DISK, "postgres"), "written")]
    return faults


def deal(seed: int, count: int, faults: list[Fault]) -> list[Fault]:
    """Whole shuffled decks, so that no fault comes twice before each has come once."""
    dice = random.Random(f"faults {seed}")
    dealt: list[Fault] = []
    while len(dealt) < count:
        dealt += dice.sample(faults, len(faults))
    return dealt[:count]
