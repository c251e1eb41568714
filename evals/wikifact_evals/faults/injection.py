"""The faults, and how each is landed on work that is in flight."""

import random
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from wikifact_evals.faults.checker import AuditLog
from wikifact_evals.faults.claims import Order
from wikifact_evals.faults.clients import Clients, Pause, Records
from wikifact_evals.faults.stacks import WORKERS, Stack, readiness
from wikifact_evals.faults.worker import Caught, Place
from wikifact_evals.scratch import eventually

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

# From a blip that TCP rides out to a cut that outlasts every timeout and lease.
_CUT_SECONDS = (2, 25)
# Up to more sweeps than a request has attempts.
_FULL_SECONDS = (1, 6)


class Injection(BaseModel):
    fault: str
    # Acknowledged or not, they were stored and unfinished when it struck. 0: it missed.
    open_requests: int
    # From the fault until another process ended a request in the wiki that the victim held.
    resumed_seconds: float | None = None
    # From the fault until the last request of its round had ended.
    round_seconds: float | None = None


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


@dataclass
class Injector:
    target: Stack
    clients: Clients
    audit: AuditLog
    records: Records
    dice: random.Random
    patience: float

    def inject(self, fault: Fault, orders: list[Order]) -> Injection:
        """Give the clients these orders, strike among them, and wait until all are finished."""
        target, clients = self.target, self.clients
        unsent = self.dice.randint(len(orders) // 3, len(orders))
        cut_seconds = self.dice.uniform(*_CUT_SECONDS)
        clients.give(orders)
        eventually("clients to send", lambda: clients.unsent <= unsent, self.patience, 0.01)
        caught = self._catch(fault.place) if fault.place else None
        mark = self.audit.ask("last_event", caught.wiki_id) if caught else 0
        injection = Injection(fault=fault.name, open_requests=self._open_requests())
        holder = caught.worker if caught else None
        victims = [name for v in fault.victims if (name := holder if v == HOLDER else v)]
        started = time.monotonic()

        def wait_for_a_successor() -> None:
            target.traps.release()
            if caught and fault.stops_holder:
                eventually(
                    "another worker to judge",
                    lambda: self.audit.ask(
                        "judged_by_another", caught.wiki_id, mark, caught.process
                    ),
                    self.patience,
                )
                injection.resumed_seconds = round(time.monotonic() - started, 1)

        if not victims:
            injection.open_requests = 0
        elif fault.act in ("pause", "cut"):
            with (target.paused if fault.act == "pause" else target.cut_off)(victims[0]):
                wait_for_a_successor()
                if caught:
                    self.records.pauses.append(Pause(caught.process, caught.wiki_id, mark))
                else:
                    time.sleep(cut_seconds)
            if caught:
                turn = target.traps.turn_of(caught.process)
                eventually("it to try its commit", lambda: not turn.exists(), self.patience, 0.05)
        elif fault.act == "hang":
            with target.hung(victims[0]):
                wait_for_a_successor()
        elif fault.act == "fill":
            with target.disk_filled():
                target.kill(*victims[1:])
                target.traps.release()
                eventually("readiness to name the disk", self._says_disk_full, self.patience)
                time.sleep(self.dice.uniform(*_FULL_SECONDS))
        else:
            if fault.act == "kill":
                target.kill(*victims)
            elif fault.act == "wipe":
                target.wipe_redis()
            else:
                target.restart_postgres()
            wait_for_a_successor()
        eventually("the requests to finish", lambda: not clients.unfinished, self.patience, 0.05)
        injection.round_seconds = round(time.monotonic() - started, 1)
        return injection

    def _says_disk_full(self) -> bool:
        answer = readiness(self.target, self.target.token)
        return not answer.is_success and "disk full" in answer.text

    def _catch(self, place: Place) -> Caught | None:
        """None if the round's work ran out first."""
        traps = self.target.traps
        traps.arm(place)
        eventually(
            "a worker to judge",
            lambda: traps.caught() or (not self.clients.unfinished and traps.disarm(place)),
            self.patience,
            0.02,
        )
        return traps.caught()

    def _open_requests(self) -> int:
        """Waits for a moment at which there are some, unless the round's work runs out."""

        def counted() -> list[int] | None:
            count = self.audit.ask("open_requests")
            return [count] if count or not self.clients.unfinished else None

        return eventually("a request to be stored", counted, self.patience, 0.01)[0]
