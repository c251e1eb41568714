"""What one correction would cost at list prices, from the real prompts over the tuning cases."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from wikifact.domain.evidence import Evidence
from wikifact_evals.accuracy.cases import Cases, Row
from wikifact_worker.judges import questions as q
from wikifact_worker.judges.remote.catalogue import LADDER, PRICES, cost_usd
from wikifact_worker.judges.remote.forms import form_for, quote
from wikifact_worker.judges.remote.judge import instructions
from wikifact_worker.judges.remote.transport import Call
from wikifact_worker.pipeline.scope_match import CANDIDATES

ASSUMED_OUTPUT_TOKENS = 300


def _support(row: Row) -> q.Support:
    pieces = row["evidence"] if isinstance(row["evidence"], list) else [row["evidence"]]
    return q.Support(row["claim"], tuple(Evidence(**piece) for piece in pieces))


def _mean_tokens(questions: Sequence[q.Question[Any]]) -> int:
    name = questions[0].name
    schema = form_for(questions[0]).shape.schema_named(name)
    prompts = (quote(form_for(question).blocks) for question in questions)
    calls = (Call(name, LADDER[0], instructions(name), prompt, schema) for prompt in prompts)
    return round(fmean(call.estimated_tokens for call in calls))


def estimate() -> Iterator[str]:
    cases = Cases("tune").rows
    pairs = [(row["existing"], row["incoming"]) for row in cases("relation")]
    facts = [q.Candidate(old) for old, _ in pairs] * 2
    scopes = [
        q.MatchScope(new, tuple(facts[at : at + CANDIDATES])) for at, (_, new) in enumerate(pairs)
    ]
    asked: list[tuple[int, Sequence[q.Question[Any]]]] = [
        (1, [q.CheckClaim(row["text"]) for row in cases("claims")]),
        (1, scopes),
        (1, [_support(row) for row in cases("support")]),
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
