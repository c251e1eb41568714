"""A configured model answers open questions. The model is a scripted stand-in."""

import re
import threading
from datetime import timedelta

import pytest

from model_server import Fail, ModelServer, Say, cautious
from rig import quote, said, wait_until
from wikifact.domain.inputs import Submission
from wikifact.domain.questions import Answers, QuestionListing
from wikifact.domain.verification import Findings
from wikifact.heartbeat import Heartbeat
from wikifact.usecases import questions, requests, sources
from wikifact_evals.scratch import scratch_stack
from wikifact_worker.jobs import Sweep
from wikifact_worker.judges import questions as q
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.settings import JudgeSettings
from wikifact_worker.model_reader import build_reader

HAIKU = "claude-haiku-5-5"
OLD, NEW = "The mailer listens on port 2525.", "The mailer listens on port 4650."
OLD_LINE = quote("PORT = 2525", "mailer.py:3", checked=True)
NEW_LINE = quote("port: 4650", "deploy.yml:8", checked=True, symbol="mail.port", context="mail:")


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def reader(rig, server):
    judging(rig)
    return start_reader(rig, server)


def start_reader(rig, server, **changes):
    chosen = JudgeSettings(**server.settings(**{"judge": "escalate"} | changes))
    rig.runner.reader = build_reader(rig.settings, chosen, rig.database, rig.redis)
    rig.runner.reader.head_start = timedelta()
    return rig.runner.reader


def judging(rig, sure=True):
    """The first judge finds every claim supported, and in conflict with every other."""

    def answer(question):
        if isinstance(question, q.Support):
            return q.SupportAnswer(verdict="supported", score=0.9, judge="local", sure=sure)
        if isinstance(question, q.MatchScope):
            return q.ScopeAnswer(matches=tuple(range(len(question.candidates))), judge="local")
        if isinstance(question, q.Relate):
            return q.RelationAnswer(relation="contradict", judge="local")
        return None

    rig.break_judge(answer)


def choosing(choice, sure=True, text=""):
    return Say({"reason": "Scripted.", "choice": choice, "text": text, "sure": sure})


def read(rig):
    """Put one question to the model, and return the finished request, if there was one."""
    request_id = rig.runner.reader.ask_next(rig.wiki)
    rig.work()
    return request_id and requests.get_request(rig.context, rig.wiki, request_id)


def unverified(rig):
    judging(rig, sure=False)
    [fact_id] = rig.submit(OLD, OLD_LINE).fact_ids
    judging(rig)
    return fact_id


def rivals(rig, line=NEW_LINE):
    return rig.add(OLD, OLD_LINE), rig.submit(NEW, line).fact_ids[0]


def look(rig, fact_id, found, **more):
    finding = {"fact_id": fact_id, "position": 0, "found": found, **more}
    assert (
        rig.finish(sources.verify(rig.context, rig.wiki, Findings(findings=[finding]))).status
        == "done"
    )


def test_the_local_judge_has_no_reader_whatever_else_is_set(rig, server):
    chosen = JudgeSettings(**server.settings(judge="local"))
    assert build_reader(rig.settings, chosen, rig.database, rig.redis) is None


def test_a_sure_answer_is_applied_attributed_charged_and_traced(rig, server, reader):
    old, new = rivals(rig)
    server.script(choosing("replaces"))
    request = read(rig)

    assert (request.kind, request.actor, request.outcome) == ("model_answer", HAIKU, "corrected")
    assert (rig.fact(old).text, rig.fact(new).status) == (NEW, "retired")
    assert [call.question for call in request.model_calls] == ["open_question"]
    assert request.cost_usd > 0
    assert (request.trace[0].judge, request.trace[0].answer["choice"]) == (HAIKU, "replaces")
    listing = QuestionListing(answered=True)
    [answered] = questions.list_questions(rig.context, rig.wiki, listing).questions
    assert (answered.choice, answered.answered_by) == ("replaces", HAIKU)
    [sent] = server.received
    shown = {"fact": OLD, "fact_file_1": "PORT = 2525", "claim": NEW, "context_1": "mail:"}
    assert shown.items() <= sent.blocks.items()
    assert sent.blocks["fact_still_in_source"] == "mailer.py:3"
    assert not re.search(r"\b[fqr]_\w{12}\b", sent.user)


def test_an_undone_answer_is_not_given_again(rig, server, reader):
    old, new = rivals(rig)
    server.default = choosing("replaces")
    rig.finish(requests.undo(rig.context, rig.wiki, read(rig).id))
    assert ([rig.fact(old).text, rig.fact(new).text], len(rig.questions())) == ([OLD, NEW], 1)

    start_reader(rig, server)
    assert read(rig) is None


def test_a_running_worker_asks_by_itself(server):
    def reply(request):
        if request.question == "support":
            return Say({"reason": "Hard.", "verdict": "insufficient", "sure": False})
        return choosing("yes") if request.question == "open_question" else cautious(request)

    server.default = reply
    stronger = {"WIKIFACT_JUDGE_MODEL_FOR": "open_question=claude-sonnet-5-6"}
    with scratch_stack(server.env() | stronger) as client:
        request = client.submit("mail", Submission(claim=OLD, evidence=[OLD_LINE]), wait=60)
        assert request.outcome == "doubted"
        wait_until(lambda: client.fact("mail", request.fact_ids[0]).status == "active")


@pytest.mark.parametrize(
    ("choice", "status"), [("yes", "active"), ("no", "retired"), ("unclear", "doubted")]
)
def test_a_support_question_is_settled(rig, server, reader, choice, status):
    fact_id = unverified(rig)
    server.script(choosing(choice))
    read(rig)
    assert (rig.fact(fact_id).status, rig.questions()) == (status, [])


@pytest.mark.parametrize("reply", [choosing("no", sure=False), choosing("false"), Say("No.")])
def test_any_other_answer_changes_nothing_and_is_not_asked_for_again(rig, server, reader, reply):
    fact_id = unverified(rig)
    server.default = reply
    assert "left for a reader" in read(rig).reason
    assert (rig.fact(fact_id).status, len(rig.questions())) == ("doubted", 1)
    start_reader(rig, server)
    assert read(rig) is None


def test_a_changed_fact_is_reworded_from_the_diff(rig, server, reader):
    fact_id = rig.add(OLD, OLD_LINE)
    judging(rig, sure=False)
    look(rig, fact_id, "changed", lines="PORT = 4650", ref="mailer.py:3")
    server.script(choosing("reword", text=NEW))
    read(rig)
    assert "-PORT = 2525\n+PORT = 4650" in server.received[0].blocks["diff"]
    assert rig.texts() == [NEW]


def test_a_models_word_does_not_stand_in_for_lines_that_are_gone(rig, server, reader):
    fact_id = rig.add(OLD, OLD_LINE)
    look(rig, fact_id, "vanished")
    server.script(choosing("holds"))
    assert "no lines stand" in read(rig).reason
    assert rig.fact(fact_id).status == "doubted"


def test_a_changed_premise_is_shown_without_its_id(rig, server, reader):
    premise = rig.add(OLD, said(OLD))
    rig.break_judge(
        lambda question: (
            q.SupportAnswer(verdict="supported", score=0.9, judge="local")
            if isinstance(question, q.Support)
            else None
            if isinstance(question, q.CheckClaim)
            else question.unanswered("local", "")
        )
    )
    rig.submit("The firewall must let 2525 through.", rests_on=[premise])
    rig.submit(NEW, said(NEW), corrects=premise)
    read(rig)
    [sent] = server.received
    assert (f"-{OLD}\n+{NEW}" in sent.blocks["diff"], premise in sent.user) == (True, False)


def test_an_unchecked_claim_against_a_standing_quote_is_left_to_readers(rig, server, reader):
    rivals(rig, NEW_LINE | {"checked": False})
    assert {question.kind for question in rig.questions()} == {"support", "relation"}
    assert (read(rig), server.received) == (None, [])


def test_an_invented_quote_is_left_to_readers(rig, server, reader):
    look(rig, rig.add(OLD, OLD_LINE | {"checked": False}), "unanchored")
    assert rig.questions()
    assert (read(rig), server.received) == (None, [])


def test_a_model_does_not_let_a_branch_replace_a_shared_fact(rig, server, reader):
    old = rig.add(OLD, OLD_LINE | {"checked": False})
    rig.submit(NEW, NEW_LINE | {"kind": "command", "branch": "feature"})
    server.default = lambda r: choosing("replaces" if "fact" in r.blocks else "yes")
    reasons = [request.reason for request in iter(lambda: read(rig), None)]
    assert any("from a branch" in reason for reason in reasons)
    assert (rig.fact(old).text, rig.fact(old).status) == (OLD, "active")


def test_only_another_model_is_asked_what_one_could_not_settle(rig, server):
    unsure = Say({"reason": "Hard.", "verdict": "insufficient", "sure": False})
    server.default = lambda request: unsure if request.question == "support" else cautious(request)
    rig.runner.judge = build_judge(
        rig.settings, JudgeSettings(**server.settings()), rig.runner.costs
    )
    assert rig.submit(OLD, OLD_LINE).outcome == "doubted"

    start_reader(rig, server)
    assert read(rig) is None
    start_reader(rig, server, judge_model_for="open_question=claude-sonnet-5-6")
    assert read(rig).actor == "claude-sonnet-5-6"


def test_waiting_requests_and_the_submitter_go_first(rig, server, reader):
    unverified(rig)
    reader.head_start = timedelta(hours=1)
    assert read(rig) is None
    reader.head_start = timedelta()
    rig.file(NEW, NEW_LINE)
    assert (reader.ask_next(rig.wiki), server.received) == (None, [])


def test_an_outage_holds_no_claim_and_does_not_use_up_the_asking(rig, server, reader):
    now = [0.0]
    reader.clock = lambda: now[0]
    fact_id = unverified(rig)
    server.script(Fail(429, headers={"retry-after": "60"}), choosing("yes"))
    assert (read(rig), read(rig), len(server.received)) == (None, None, 1)
    Sweep(rig.runner, Heartbeat(rig.redis, "worker")).once(0)
    status = rig.context.health().services["worker"]
    assert (status.ok, "rate limit" in status.detail) == (True, True)
    rig.runner.judge = rig.real_judge
    rig.add("The logo is blue.")

    now[0] = 60
    read(rig)
    assert (rig.fact(fact_id).status, reader.outage) == ("active", None)


def test_questions_leave_half_of_the_cap_to_claims(rig, server, reader):
    rivals(rig)
    read(rig)
    judging(rig, sure=False)
    rig.submit("The logo is blue.", quote("logo = blue"))
    cap = {"daily_cap_usd": 1.5 * rig.runner.costs.spent_today()}
    capped = start_reader(rig, server, **cap)
    assert (read(rig), "kept for claims" in capped.outage) == (None, True)
    judge = build_judge(rig.settings, JudgeSettings(**server.settings(**cap)), rig.runner.costs)
    assert judge.ask(q.CheckClaim(OLD)).sure

    start_reader(rig, server)
    assert read(rig)


def test_requests_are_decided_while_the_model_thinks_and_a_stale_answer_is_skipped(
    rig, server, reader
):
    fact_id = unverified(rig)
    go_on, filed = threading.Event(), []
    server.script(lambda _: go_on.wait(60) and choosing("no"))
    asking = threading.Thread(target=lambda: filed.append(reader.ask_next(rig.wiki)))
    asking.start()
    wait_until(lambda: server.received)
    answers = Answers(answers=[{"question": rig.questions()[0].id, "choice": "yes"}])
    assert rig.finish(questions.answer(rig.context, rig.wiki, answers)).outcome == "confirmed"
    go_on.set()
    asking.join()
    rig.work()

    assert "skipped" in requests.get_request(rig.context, rig.wiki, filed[0]).reason
    assert rig.fact(fact_id).status == "active"


def test_an_answer_about_other_evidence_is_skipped_and_asked_for_again(rig, server, reader):
    fact_id = unverified(rig)
    server.script(choosing("no"), choosing("yes"))
    stale = reader.ask_next(rig.wiki)
    judging(rig, sure=False)
    rig.submit(OLD, quote("listen(2525)", "serve.py:9"))
    assert "changed while" in requests.get_request(rig.context, rig.wiki, stale).reason

    start_reader(rig, server)
    read(rig)
    assert rig.fact(fact_id).status == "active"


def test_a_claim_goes_ahead_of_an_answer_that_waits_for_the_judge(rig, server, reader):
    rig.load("The mailer is written in Go.")
    unverified(rig)

    def down_for_it(question):
        if isinstance(question, q.MatchScope) and question.claim == OLD:
            raise q.JudgeUnavailable("down", 300)

    rig.break_judge(down_for_it)
    server.script(choosing("yes"))
    assert read(rig).status == "queued"
    rig.add("The logo is blue.")
