"""Calls made ahead for waiting claims. The model is a stand-in that answers by rule."""

import threading

import pytest

from model_server import Fail, ModelServer, Say, cautious
from rig import quote, said
from wikifact.domain.questions import QuestionListing
from wikifact.usecases import facts, questions
from wikifact.usecases.requests import get_request
from wikifact_evals.bench.slow_model import reply, stream
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.settings import JudgeSettings
from wikifact_worker.prefetch import Prefetcher


def by_rule(request):
    return Say(reply(request.question, request.blocks))


@pytest.fixture
def server():
    with ModelServer(default=by_rule) as running:
        yield running


def judged_by(rig, server, at_once):
    runner = rig.runner
    runner.judge = build_judge(rig.settings, JudgeSettings(**server.settings()), runner.costs)
    if at_once > 1:
        runner.prefetcher = Prefetcher(
            rig.settings, rig.database, runner.embedder, runner.judge, runner.costs, at_once
        )
    return rig


def play(rig, claims):
    filed = [facts.submit(rig.context, rig.wiki, claim) for claim in claims]
    requests = [one for done in map(rig.finish, filed) for one in (done, *done.parts)]
    return requests, [(rig.texts(status)) for status in ("active", "doubted", "retired")]


@pytest.mark.parametrize("seed", [1, 2])
def test_the_wiki_comes_out_as_it_does_one_call_at_a_time(rig, server, seed):
    claims = stream(24, seed)
    serial, serial_wiki = play(judged_by(rig, server, 1), claims)
    ahead, ahead_wiki = play(judged_by(rig.beside("-ahead"), server, 4), claims)

    assert {"created", "corrected", "split"} <= {request.outcome for request in serial}
    assert [request.outcome for request in ahead] == [request.outcome for request in serial]
    assert ahead_wiki == serial_wiki
    assert sum(len(request.model_calls) for request in serial + ahead) == len(server.received)


def test_standing_and_edited_quotes_decide_alike_with_calls_made_ahead(rig, server):
    def run(rig):
        filed = []
        for service, path, value, checked in [
            ("billing", "billing.toml", 30, True),
            ("billing", "billing.toml", 60, False),
            ("search", "search.toml", 5, False),
            ("search", "search.toml", 7, False),
            ("billing", "deploy.toml", 90, True),
        ]:
            line = quote(f"pool_size = {value}", f"{path}:3", checked=checked)
            filed.append(rig.file(f"The {service} service's pool size is {value}.", line))
        rig.work()
        asked = questions.list_questions(rig.context, rig.wiki, QuestionListing()).questions
        outcomes = [rig.finish(request).outcome for request in filed]
        return outcomes, rig.texts(), [(one.kind, one.claim, one.fact) for one in asked]

    server.default = lambda r: cautious(r) if r.question == "support" else by_rule(r)
    serial = run(judged_by(rig, server, 1))
    assert serial[0] == ["created", "doubted", "created", "corrected", "corrected"]
    ahead, in_turn = judged_by(rig.beside("-ahead"), server, 4), []
    model = ahead.runner.judge
    ahead.break_judge(lambda question: in_turn.append(question) or model.ask(question))
    assert run(ahead) == serial
    assert in_turn == []


def test_calls_for_waiting_claims_overlap_up_to_the_limit(rig, server):
    together, lock, open_calls, seen = threading.Barrier(3, timeout=30), threading.Lock(), [], []

    def meeting(request):
        with lock:
            open_calls.append(request)
            seen.append(len(open_calls))
            first_wave = len(seen) <= 3
        if first_wave:
            together.wait()
        with lock:
            open_calls.remove(request)
        return by_rule(request)

    server.default = meeting
    requests, _ = play(judged_by(rig, server, 3), stream(5))

    assert {request.status for request in requests} == {"done"}
    # The claim whose turn it is may make one call of its own.
    assert max(seen) in (3, 4)


def test_a_correction_of_a_claim_still_in_line_needs_no_call_in_its_own_turn(rig, server):
    judged_by(rig, server, 4)
    in_turn = []
    model = rig.runner.judge
    rig.break_judge(lambda question: in_turn.append(question) or model.ask(question))
    for value in (30, 60):
        text = f"The billing service's pool size is {value}."
        last = rig.file(text, said(text))

    assert rig.finish(last).outcome == "corrected"
    assert in_turn == []


def test_a_rate_limit_stops_the_calls_ahead_and_loses_no_claim(rig, server):
    server.default = lambda _: Fail(429, headers={"retry-after": "60"})
    judged_by(rig, server, 2)
    filed = [facts.submit(rig.context, rig.wiki, claim) for claim in stream(8)]
    rig.work()
    assert len(server.received) <= 3
    assert {get_request(rig.context, rig.wiki, request.id).status for request in filed} == {
        "queued"
    }

    server.default = by_rule
    rig.runner.pauses.clear()
    assert {rig.finish(request).status for request in filed} == {"done"}
