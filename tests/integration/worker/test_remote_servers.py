"""The ways of particular servers and models, on stand-ins that act as their sources say."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model_server import (
    Fail,
    ListedCosts,
    ModelServer,
    Say,
    cautious,
    claude_4_5,
    ollama,
    openai_reasoning,
    vllm,
)
from rig import quote
from wikifact.domain.evidence import Evidence
from wikifact.settings import Settings
from wikifact_worker.judges import questions as q
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.remote.caller import BROKEN_IN_A_ROW
from wikifact_worker.judges.settings import JudgeSettings

SERVED = {"judge_api_key": None, "judge_model": "own"}
PROSE = "The mailer retries a failed message until the queue is empty. "
CODE = "x[i] = f(17, y);\n"


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


def judge_on(server, provider="openai", costs=None, **changes):
    chosen = JudgeSettings(**server.settings(provider, **changes))
    return build_judge(Settings(), chosen, costs or ListedCosts())


def pieces(unit, chars):
    text = (unit * chars)[:chars]
    return [quote(text[at : at + 11_000], f"mail.py:{at + 1}") for at in range(0, chars, 11_000)]


def support(unit=PROSE, chars=60):
    return q.Support("The mailer retries.", tuple(Evidence(**p) for p in pieces(unit, chars)))


@settings(max_examples=40)
@given(
    context=st.sampled_from([2_048, 4_096, 8_192]),
    halves=st.booleans(),
    unit=st.sampled_from([PROSE, CODE, " " * 30 + "return value\n", "Сервис читает очередь. "]),
    chars=st.integers(100, 33_000),
    served=st.booleans(),
)
def test_a_verdict_is_taken_if_and_only_if_the_prompt_was_read_whole(
    context, halves, unit, chars, served
):
    with ModelServer(ollama(context, halves=halves)) as server:
        answer = judge_on(server, **(SERVED if served else {})).ask(
            support(unit.replace("\n", "\n."), chars + (chars % 11_000 < 40) * 40)
        )
    tokens = server.received[0].tokens
    if tokens >= context:
        assert (answer.sure, "context size" in answer.reason) == (False, True)
    elif tokens + 40 < context:
        assert answer.sure


def test_a_served_model_is_caught_at_any_context_size(server):
    server.default = ollama(3_333, halves=False)
    assert not judge_on(server, **SERVED).ask(support(CODE, 4_500)).sure
    assert 3_333 < server.received[0].tokens < 4_500


def test_thinking_that_pushes_the_prompt_out_of_the_context_gives_no_verdict(server):
    server.default = ollama(4_096, thinks=3_000)
    judge = judge_on(server, **SERVED)
    assert [judge.ask(support(PROSE, chars)).sure for chars in (60, 9_000)] == [True, False]


def test_a_cut_prompt_leaves_a_claim_unverified_and_names_the_context_size(rig, server):
    server.default = ollama(4_096)
    rig.runner.judge = judge_on(server, costs=rig.runner.costs)
    request = rig.submit("The mailer retries.", *pieces(PROSE, 22_000))
    assert request.outcome == "doubted"
    assert all(told in request.reason for told in ("2,050", "context size", "OLLAMA_CONTEXT"))
    assert len(request.model_calls) == len(server.received)


@pytest.mark.parametrize("effort", [None, "none", "high"])
def test_a_served_model_is_capped_at_every_effort(server, effort):
    judge_on(server, **SERVED, judge_effort=effort).ask(support())
    [request] = server.received
    assert (request.body.get("reasoning_effort"), request.body["max_tokens"] > 0) == (effort, True)


def test_a_model_that_only_thinks_is_told_apart_and_can_be_stopped(server):
    server.default = ollama(32_768, thinks=20_000)
    assert "WIKIFACT_JUDGE_EFFORT=none" in judge_on(server, **SERVED).ask(support()).reason
    assert judge_on(server, **SERVED, judge_effort="none").ask(support()).sure


@pytest.mark.parametrize("effort", [None, "max"])
@pytest.mark.parametrize("context", [2_048, 8_192])
def test_the_allowance_shrinks_to_what_the_context_leaves(server, context, effort):
    server.default = vllm(context)
    judge = judge_on(server, **SERVED, judge_effort=effort)
    assert judge.ask(support()).sure
    assert judge.ask(q.ListClaims("README.md", "The port is 80.")).sure


@pytest.mark.parametrize(("context", "chars"), [(8_192, 44_000), (512, 60)])
def test_a_prompt_that_can_never_fit_gets_no_verdict_and_no_wait(server, context, chars):
    server.default = vllm(context)
    answer = judge_on(server, **SERVED).ask(support(PROSE, chars))
    assert (answer.sure, f"context length is {context}" in answer.reason) == (False, True)


def test_a_model_with_a_small_context_recovers_from_a_run_of_broken_answers(server):
    judge = judge_on(server, **SERVED, judge_effort="high")
    server.default = vllm(8_192, lambda _: Say("Yes."))
    for _ in range(BROKEN_IN_A_ROW):
        judge.ask(support())
    server.default = vllm(8_192)
    assert judge.ask(support()).sure


@pytest.mark.parametrize("context", [8_192, 512])
def test_a_one_line_document_is_ingested_on_a_small_context(rig, server, context):
    line = "Heron stores logs in bucket 7."
    listed = Say({"claims": [{"quote": line, "claim": line}], "sure": True})
    server.default = vllm(context, lambda r: listed if "text" in r.blocks else cautious(r))
    rig.runner.judge, rig.runner.reads_documents = judge_on(server, **SERVED), True
    assert rig.ingest(line).status == "done"
    assert [line in text for text in rig.texts()] == [True]


@pytest.mark.parametrize("effort", [None, "none", "low"])
def test_a_reasoning_model_is_sent_what_it_takes_and_refuses_only_at_first(server, effort):
    server.default = openai_reasoning
    judge = judge_on(server, judge_effort=effort)
    assert judge.ask(support()).sure
    server.received.clear()
    assert judge.ask(q.CheckClaim("The port is 80.")).sure
    [request] = server.received
    assert request.body["max_completion_tokens"] > 0


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("credit_balance_exhausted", "credit is spent"),
        ("insufficient_quota", "credit or quota is spent"),
        (None, "credit or quota is spent"),
        ("project_spend_limit_exceeded", "spend limit"),
        ("organization_usage_limit_exceeded", "usage limit"),
    ],
)
def test_spent_credit_is_not_called_a_rate_limit(server, code, told):
    server.default = Fail(429, code=code, type="insufficient_quota")
    with pytest.raises(q.JudgeUnavailable, match=told) as raised:
        judge_on(server).ask(support())
    assert ("by itself" in str(raised.value), raised.value.retry_seconds) == (False, 300)


@pytest.mark.parametrize(
    ("model", "refusals"), [("claude-haiku-4-5", 0), ("claude-sonnet-4-5-20250929", 0), ("fast", 1)]
)
def test_a_claude_that_takes_no_effort_is_sent_none(server, model, refusals):
    server.default = claude_4_5
    judge = judge_on(server, "anthropic", judge_model=model, judge_prices=f"{model}=1/5")
    assert [judge.ask(support()).sure for _ in range(2)] == [True, True]
    assert len(server.received) == 2 + refusals
