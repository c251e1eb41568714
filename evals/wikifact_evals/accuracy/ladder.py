"""Finds, for each question, the cheapest model and effort that meets the targets."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wikifact.domain.validation import build
from wikifact_evals.accuracy.asking import Purse, ask_all, make_judge
from wikifact_evals.accuracy.cases import Cases
from wikifact_evals.accuracy.results import Run
from wikifact_worker.judges.remote.catalogue import Rung
from wikifact_worker.judges.settings import JudgeSettings

# No target is set for this question alone, but each miss here is a miss of a later target.
_SCOPE_RECALL = 0.95


@dataclass
class Climb:
    runs: list[Run] = field(default_factory=list)
    chosen: dict[str, Rung] = field(default_factory=dict)
    unmet: list[str] = field(default_factory=list)

    def settings(self) -> list[str]:
        """The variables that select what was chosen."""
        models = ",".join(f"{test}={rung.model}" for test, rung in self.chosen.items())
        efforts = ",".join(f"{t}={rung.effort}" for t, rung in self.chosen.items() if rung.effort)
        named = {"WIKIFACT_JUDGE_MODEL_FOR": models, "WIKIFACT_JUDGE_EFFORT_FOR": efforts}
        return [f"{name}={value}" for name, value in named.items() if value]


def parse_rung(given: str) -> Rung:
    model, _, effort = given.partition("@")
    chosen = build(JudgeSettings, {"judge_effort": effort or None})
    return Rung(model, chosen.judge_effort)


def climb(rungs: Sequence[Rung], cases: Cases, tests: Sequence[str], max_usd: float) -> Climb:
    """A question that has passed is not put to a dearer model."""
    result, purse = Climb(unmet=list(tests)), Purse()
    for rung in rungs:
        if not result.unmet:
            break
        judge = make_judge(
            "model",
            purse,
            judge_model=rung.model,
            judge_effort=rung.effort,
            judge_model_for={},
            judge_effort_for={},
            daily_cap_usd=max_usd,
        )
        name = f"{rung.model} {rung.effort or ''}".strip()
        run = ask_all(name, judge, purse, cases, result.unmet)
        result.runs.append(run)
        result.chosen |= {test: rung for test in result.unmet if _passes(run, test)}
        result.unmet = [test for test in result.unmet if test not in result.chosen]
    return result


def _passes(run: Run, test: str) -> bool:
    rights = [result.right for result in run.results if result.test == test]
    if test == "scope_match" and rights:
        return sum(rights) / len(rights) >= _SCOPE_RECALL
    return bool(rights) and run.passes(test)
