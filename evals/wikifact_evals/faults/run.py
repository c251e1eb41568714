"""One run: a round of requests for each fault, then rest, then the checker's report."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from pydantic import BaseModel, computed_field

from wikifact_evals.faults import claims
from wikifact_evals.faults.checker import AuditLog, Checker, Findings
from wikifact_evals.faults.clients import Clients, Records
from wikifact_evals.faults.injection import Fault, Injection, Injector
from wikifact_evals.faults.stacks import Stack, is_ready
from wikifact_evals.scratch import Stalled, eventually

RESUME_SECONDS = 30
_PROBLEMS_SHOWN = 5

# A first start downloads the models.
_START_SECONDS = 900
_RECOVERS = "the stack recovers from every fault"


class FaultReport(BaseModel):
    seed: int
    seconds: float
    requests: int
    acknowledged: int
    outcomes: dict[str, int]
    facts: dict[str, int]
    questions: dict[str, int]
    retried_calls: dict[str, int]
    strikes: list[Injection]
    # Each check, with what breaks it.
    checks: dict[str, list[str]]
    # For each problem that is shown, the requests that led to it.
    histories: dict[str, list[str]]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sound(self) -> bool:
        return not any(self.checks.values())

    def text(self) -> str:
        landed = sum(strike.open_requests > 0 for strike in self.strikes)
        lines = [
            f"Seed {self.seed}: {self.acknowledged:,} of {self.requests:,} requests acknowledged"
            f" under {len(self.strikes)} faults, {landed} of them with work in flight,"
            f" in {self.seconds:.0f} s.",
            f"Outcomes: {_counted(self.outcomes)}.",
            f"Facts: {_counted(self.facts)}.",
            f"Questions: {_counted(self.questions)}.",
            f"Calls that failed: {_counted(self.retried_calls)}.",
            "",
            *self._table(),
            "",
        ]
        for check, problems in self.checks.items():
            lines.append(f"FAIL  {check} ({len(problems)})" if problems else f"ok    {check}")
            lines += [f"        {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
        kills = [strike for strike in self.strikes if strike.fault.startswith("kill")]
        if waits := _resumed(kills):
            lines.append(
                f"{'ok' if max(waits) <= RESUME_SECONDS else 'SLOW':6}judging resumes within"
                f" {RESUME_SECONDS} s of a worker's death: median {median(waits):.1f} s,"
                f" slowest {max(waits):.1f} s, of {len(waits)}"
            )
        for problem, history in self.histories.items():
            lines += ["", f"History of: {problem}", *history]
        return "\n".join(lines)

    def _table(self) -> list[str]:
        kinds = defaultdict(list)
        for strike in self.strikes:
            kinds[strike.fault].append(strike)
        lines = [f"{'Fault':52}Times  In flight  Slowest takeover  Slowest round"]
        for fault, strikes in sorted(kinds.items()):
            landed = sum(strike.open_requests > 0 for strike in strikes)
            takeover = f"{max(waits):.1f} s" if (waits := _resumed(strikes)) else ""
            slowest = max(strike.round_seconds or 0 for strike in strikes)
            lines.append(f"{fault:52}{len(strikes):5}{landed:11}{takeover:>18}{slowest:13.1f} s")
        return lines


def _resumed(strikes: list[Injection]) -> list[float]:
    return [strike.resumed_seconds for strike in strikes if strike.resumed_seconds is not None]


def _counted(counts: dict[str, int]) -> str:
    ranked = sorted(counts.items(), key=lambda pair: -pair[1])
    return ", ".join(f"{count:,} {name}" for name, count in ranked) or "none"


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


def run(target: Stack, plan: Plan, tell: Callable[[str], object] = lambda _: None) -> FaultReport:
    records = Records([f"faults-{plan.seed}-{number}" for number in range(plan.wikis)])
    audit, clients = (
        AuditLog(target.database_url),
        Clients(target.gateway_url, target.token, records),
    )
    dice = random.Random(f"moments {plan.seed}")
    injector = Injector(target, clients, audit, records, dice, plan.patience)
    orders = claims.orders(plan.seed, plan.requests, records.wikis)
    eventually("the stack to start", lambda: is_ready(target), _START_SECONDS, 1)
    audit.ask("install")
    target.traps.set_fencing(plan.fencing)

    def check(which: Callable[[Checker], Findings]) -> None:
        def look() -> Findings:
            with audit.snapshot() as db:
                return which(Checker(db, records))

        for name, problems in eventually("PostgreSQL", look, plan.patience).items():
            found[name] = list(dict.fromkeys([*found.get(name, []), *problems]))

    found: Findings = {_RECOVERS: []}
    strikes: list[Injection] = []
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
                strikes.append(injector.inject(fault, share))
                tell(f"{number + 1}/{rounds} {fault.name}: {strikes[-1].round_seconds} s")
                # Now, since a later claim about the same thing could mend what is broken.
                check(Checker.at_any_time)
            eventually("the stack to be whole", lambda: is_ready(target), plan.patience)
            eventually(
                "the last vectors and answers",
                lambda: not audit.ask("unsettled"),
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
    shown = [problem for problems in found.values() for problem in problems[:_PROBLEMS_SHOWN]]
    with audit.snapshot() as db:
        checker = Checker(db, records)
        histories = {problem: lines for problem in shown if (lines := checker.history(problem))}
    return FaultReport(
        seed=plan.seed,
        seconds=round(time.monotonic() - started, 1),
        requests=plan.requests,
        acknowledged=sum(bool(sent.ids) for sent in records.sent),
        outcomes=audit.ask("outcomes", records.wikis),
        facts=audit.ask("facts", records.wikis),
        questions=audit.ask("questions", records.wikis),
        retried_calls=clients.setbacks,
        strikes=strikes,
        checks=found,
        histories=histories,
    )
