"""Helps to choose a paid model: the cheapest that meets the targets, and what each would cost.

A cost's input is the mean size of the real prompts and schemas, with a full list of candidates. It
is counted in bytes, not by the model's tokenizer. The size of the output is assumed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from wikifact.domain.validation import build
from wikifact_evals.accuracy.questions import ask_all, make_judge
from wikifact_evals.accuracy.results import Run, RunCosts
from wikifact_evals.case_files import Cases, has_tuning_cases, support_question
from wikifact_worker.judges import questions as q
from wikifact_worker.judges.remote.catalogue import LADDER, PRICES, Rung, cost_usd
from wikifact_worker.judges.remote.forms import form_for, quote
from wikifact_worker.judges.remote.judge import instructions
from wikifact_worker.judges.remote.transport import Call
from wikifact_worker.judges.settings import JudgeSettings
from wikifact_worker.pipeline.scope_match import CANDIDATES

# No target is set for this question alone, but each miss here is a miss of a later target.
_SCOPE_RECALL = 0.95

ASSUMED_OUTPUT_TOKENS = 300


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
    result, costs = Climb(unmet=list(tests)), RunCosts()
    for rung in rungs:
        if not result.unmet:
            break
        judge = make_judge(
            "model",
            costs,
            judge_model=rung.model,
            judge_effort=rung.effort,
            judge_model_for={},
            judge_effort_for={},
            daily_cap_usd=max_usd,
        )
        name = f"{rung.model} {rung.effort or ''}".strip()
        run = ask_all(name, judge, costs, cases, result.unmet)
        result.runs.append(run)
        result.chosen |= {test: rung for test in result.unmet if _passes(run, test)}
        result.unmet = [test for test in result.unmet if test not in result.chosen]
    return result


def _passes(run: Run, test: str) -> bool:
    rights = [result.right for result in run.results if result.test == test]
    if test == "scope_match" and rights:
        return sum(rights) / len(rights) >= _SCOPE_RECALL
    return bool(rights) and run.passes(test)


def _mean_tokens(questions: Sequence[q.Question[Any]]) -> int:
    name = questions[0].name
    schema = form_for(questions[0]).shape.schema_named(name)
    prompts = (quote(form_for(question).blocks) for question in questions)
    calls = (Call(name, LADDER[0], instructions(name), prompt, schema) for prompt in prompts)
    return round(fmean(call.estimated_tokens for call in calls))


def estimate() -> Iterator[str]:
    if not has_tuning_cases():
        yield "From the held-out cases. The documented figures need a checkout's tuning cases."
    cases = Cases("tune" if has_tuning_cases() else "heldout").rows
    pairs = [(row["existing"], row["incoming"]) for row in cases("relation")]
    facts = [q.Candidate(old) for old, _ in pairs] * 2
    scopes = [
        q.MatchScope(new, tuple(facts[at : at + CANDIDATES])) for at, (_, new) in enumerate(pairs)
    ]
    asked: list[tuple[int, Sequence[q.Question[Any]]]] = [
        (1, [q.CheckClaim(row["text"]) for row in cases("claims")]),
        (1, scopes),
        (1, [support_question(row) for row in cases("support")]),
        (2, [q.Relate(old, new) for old, new in pairs]),
        (1, [q.Reword(new, old) for old, new in pairs]),
        (1, [q.Answers(new, old) for old, new in pairs]),
    ]
    sizes = {questions[0].name: (calls, _mean_tokens(questions)) for calls, questions in asked}
    sent = sum(calls * tokens for calls, tokens in sizes.values())
    received = sum(calls for calls, _ in sizes.values()) * ASSUMED_OUTPUT_TOKENS
    for name, (calls, tokens) in sizes.items():
        yield f"{name}: {calls} x {tokens} tokens"
    yield f"{sent} tokens in, and an assumed {received} out"
    for model, price in PRICES.items():
        yield f"{model}: ${cost_usd(model, price, sent, received):.4f}"
