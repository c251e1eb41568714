"""One run: a round of requests for each fault, then rest, then the checker."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from wikifact_evals.faults import claims
from wikifact_evals.faults.checker import Checker, Findings
from wikifact_evals.faults.clients import Clients
from wikifact_evals.faults.faults import Fault
from wikifact_evals.faults.records import Records
from wikifact_evals.faults.report import Report, Strike
from wikifact_evals.faults.striker import Striker
from wikifact_evals.faults.target import Stalled, Target, eventually, is_ready
from wikifact_evals.faults.witness import Witness

# A first start downloads the models.
_START_SECONDS = 900
_RECOVERS = "the stack recovers from every fault"


@dataclass(frozen=True)
class Plan:
    seed: int
    requests: int
    faults: list[Fault]
    clients: int = 6
    wikis: int = 3
    fencing: bool = True
    # The longest that the run waits for any one thing.
    patience: float = 180


def run(target: Target, plan: Plan, tell: Callable[[str], object] = lambda _: None) -> Report:
    records = Records([f"faults-{plan.seed}-{number}" for number in range(plan.wikis)])
    witness, clients = (
        Witness(target.database_url),
        Clients(target.gateway_url, target.token, records),
    )
    dice = random.Random(f"moments {plan.seed}")
    striker = Striker(target, clients, witness, records, dice, plan.patience)
    orders = claims.orders(plan.seed, plan.requests, records.wikis)
    eventually("the stack to start", lambda: is_ready(target), _START_SECONDS, 1)
    witness.ask("install")
    target.traps.set_fencing(plan.fencing)

    def check(which: Callable[[Checker], Findings]) -> None:
        def look() -> Findings:
            with witness.snapshot() as db:
                return which(Checker(db, records))

        for name, problems in eventually("PostgreSQL", look, plan.patience).items():
            found[name] = list(dict.fromkeys([*found.get(name, []), *problems]))

    found: Findings = {_RECOVERS: []}
    strikes: list[Strike] = []
    started, rounds = time.monotonic(), len(plan.faults)
    with clients.running(plan.clients):
        try:
            for number, fault in enumerate(plan.faults):
                if {"embedder", "redis"} & {*fault.victims} or fault.act in ("cut", "hang"):
                    # Other faults may strike while the embedder is still loading its model.
                    eventually("the stack to be whole", lambda: is_ready(target), plan.patience)
                share = orders[
                    number * len(orders) // rounds : (number + 1) * len(orders) // rounds
                ]
                strikes.append(striker.strike(fault, share))
                tell(f"{number + 1}/{rounds} {fault.name}: {strikes[-1].round_seconds} s")
                # Now, since a later claim about the same thing could mend what is broken.
                check(Checker.at_any_time)
            eventually("the stack to be whole", lambda: is_ready(target), plan.patience)
            eventually(
                "the last vectors and answers",
                lambda: not witness.ask("unsettled"),
                plan.patience,
                0.5,
            )
        except Stalled as stall:
            found[_RECOVERS].append(f"after {len(strikes)} whole rounds, {stall}")
        finally:
            target.traps.clear()
    found["no request is refused"] = [sent.body["key"] for sent in records.sent if not sent.ids]
    found["no service is taken for hung that was not"] = list(target.taken_for_hung)
    check(Checker.at_rest)
    return Report(
        seed=plan.seed,
        seconds=round(time.monotonic() - started, 1),
        requests=plan.requests,
        acknowledged=sum(bool(sent.ids) for sent in records.sent),
        outcomes=witness.ask("outcomes", records.wikis),
        facts=witness.ask("facts", records.wikis),
        questions=witness.ask("questions", records.wikis),
        retried_calls=clients.setbacks,
        strikes=strikes,
        checks=found,
    )
