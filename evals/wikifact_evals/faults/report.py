"""What a run did and found."""

from collections import defaultdict
from statistics import median

from pydantic import BaseModel, computed_field

RESUME_SECONDS = 30
_PROBLEMS_SHOWN = 5


class Strike(BaseModel):
    fault: str
    # Acknowledged or not, they were stored and unfinished when it struck. 0: it missed.
    open_requests: int
    # From the fault until another process ended a request in the wiki that the victim held.
    resumed_seconds: float | None = None
    # From the fault until the last request of its round had ended.
    round_seconds: float | None = None


class Report(BaseModel):
    seed: int
    seconds: float
    requests: int
    acknowledged: int
    outcomes: dict[str, int]
    facts: dict[str, int]
    questions: dict[str, int]
    retried_calls: dict[str, int]
    strikes: list[Strike]
    # Each check, with what breaks it.
    checks: dict[str, list[str]]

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


def _resumed(strikes: list[Strike]) -> list[float]:
    return [strike.resumed_seconds for strike in strikes if strike.resumed_seconds is not None]


def _counted(counts: dict[str, int]) -> str:
    ranked = sorted(counts.items(), key=lambda pair: -pair[1])
    return ", ".join(f"{count:,} {name}" for name, count in ranked) or "none"
