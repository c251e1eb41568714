"""The cost estimate in docs/figures.md. Run with -s to print it."""

import json
from importlib.resources import files
from statistics import fmean

from wikifact.domain.evidence import Evidence
from wikifact_worker.judges import questions as q
from wikifact_worker.judges.remote import LADDER
from wikifact_worker.judges.remote.catalogue import PRICES, cost_usd
from wikifact_worker.judges.remote.forms import form_for
from wikifact_worker.judges.remote.judge import instructions
from wikifact_worker.judges.remote.quoting import quote
from wikifact_worker.judges.remote.transport import Call
from wikifact_worker.pipeline.scope_match import CANDIDATES

ASSUMED_OUTPUT_TOKENS = 300


def cases(kind):
    folder = files("wikifact_evals") / "cases" / "tune"
    paths = sorted(path for path in folder.iterdir() if path.name.startswith(kind))
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def support(row):
    pieces = row["evidence"] if isinstance(row["evidence"], list) else [row["evidence"]]
    return q.Support(row["claim"], tuple(Evidence(**piece) for piece in pieces))


def mean_tokens(questions):
    name = questions[0].name
    schema = form_for(questions[0]).shape.schema_named(name)
    prompts = (quote(form_for(question).blocks) for question in questions)
    calls = (Call(name, LADDER[0], instructions(name), prompt, schema) for prompt in prompts)
    return round(fmean(call.estimated_tokens for call in calls))


def test_a_correction_is_estimated_at_under_half_a_cent_on_the_default_model():
    pairs = [(row["existing"], row["incoming"]) for row in cases("relation")]
    facts = [q.Candidate(old) for old, _ in pairs] * 2
    scopes = [
        q.MatchScope(new, tuple(facts[at : at + CANDIDATES])) for at, (_, new) in enumerate(pairs)
    ]
    asked = [
        (1, [q.CheckClaim(row["text"]) for row in cases("claims")]),
        (1, scopes),
        (1, [support(row) for row in cases("support")]),
        (2, [q.Relate(old, new) for old, new in pairs]),
        (1, [q.Draft(new, old) for old, new in pairs]),
        (1, [q.Answers(new, old) for old, new in pairs]),
    ]
    sizes = {questions[0].name: (calls, mean_tokens(questions)) for calls, questions in asked}
    sent = sum(calls * tokens for calls, tokens in sizes.values())
    received = sum(calls for calls, _ in sizes.values()) * ASSUMED_OUTPUT_TOKENS
    costs = {model: cost_usd(model, price, sent, received) for model, price in PRICES.items()}
    print(sizes, f"{sent} in, {received} out", costs, sep="\n")
    assert costs[LADDER[0].model] <= 0.005
