"""Lands one fault on work that is in flight."""

import random
import time
from dataclasses import dataclass

from wikifact_evals.faults.claims import Order
from wikifact_evals.faults.clients import Clients
from wikifact_evals.faults.faults import HOLDER, Fault
from wikifact_evals.faults.records import Pause, Records
from wikifact_evals.faults.report import Strike
from wikifact_evals.faults.target import Target, eventually, readiness
from wikifact_evals.faults.traps import Caught, Place
from wikifact_evals.faults.witness import Witness

# From a blip that TCP rides out to a cut that outlasts every timeout and lease.
_CUT_SECONDS = (2, 25)
# Up to more sweeps than a request has attempts.
_FULL_SECONDS = (1, 6)


@dataclass
class Striker:
    target: Target
    clients: Clients
    witness: Witness
    records: Records
    dice: random.Random
    patience: float

    def strike(self, fault: Fault, orders: list[Order]) -> Strike:
        """Give the clients these orders, strike among them, and wait until all are finished."""
        target, clients = self.target, self.clients
        unsent = self.dice.randint(len(orders) // 3, len(orders))
        cut_seconds = self.dice.uniform(*_CUT_SECONDS)
        clients.give(orders)
        eventually("clients to send", lambda: clients.unsent <= unsent, self.patience, 0.01)
        caught = self._catch(fault.place) if fault.place else None
        mark = self.witness.ask("last_event", caught.wiki_id) if caught else 0
        strike = Strike(fault=fault.name, open_requests=self._open_requests())
        holder = caught.worker if caught else None
        victims = [name for v in fault.victims if (name := holder if v == HOLDER else v)]
        started = time.monotonic()

        def wait_for_a_successor() -> None:
            target.traps.release()
            if caught and fault.stops_holder:
                eventually(
                    "another worker to judge",
                    lambda: self.witness.ask(
                        "judged_by_another", caught.wiki_id, mark, caught.process
                    ),
                    self.patience,
                )
                strike.resumed_seconds = round(time.monotonic() - started, 1)

        if not victims:
            strike.open_requests = 0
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
        strike.round_seconds = round(time.monotonic() - started, 1)
        return strike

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
            count = self.witness.ask("open_requests")
            return [count] if count or not self.clients.unfinished else None

        return eventually("a request to be stored", counted, self.patience, 0.01)[0]
