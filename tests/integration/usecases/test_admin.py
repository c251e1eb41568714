from datetime import timedelta

import pytest

from console_rig import changed_source, rival_claim, unverified
from rig import quote, said
from token_rig import as_owner
from wikifact.domain.access import Caller
from wikifact.domain.fields import now
from wikifact.domain.inputs import Browsing, Keep, Retraction, Reversion
from wikifact.domain.questions import Answers
from wikifact.domain.requests import RequestListing
from wikifact.errors import Conflict, Forbidden, NotFound
from wikifact.usecases import facts, overview, questions, requests

THIRTY = "The payment gateway timeout is 30 seconds."
SIXTY = "The payment gateway timeout is 60 seconds."
LINE_30, LINE_60 = quote("GATEWAY_TIMEOUT_SECONDS = 30"), quote("GATEWAY_TIMEOUT_SECONDS = 60")
TIMEOUT = {"text": THIRTY, "key": "timeout", "evidence": [LINE_30]}
DERIVED = {"text": "A checkout waits 30 seconds for payment.", "rests_on": ["timeout"]}


def retract(rig, fact, reason="It is gone.", **more):
    admin = rig.context.acting_as(Caller("ops", "admin"))
    return rig.finish(facts.retract(admin, rig.wiki, fact, Retraction(reason=reason, **more)))


def revert(rig, fact, version=None):
    admin = rig.context.acting_as(Caller("ops", "admin"))
    return rig.finish(facts.revert(admin, rig.wiki, fact, Reversion(version=version)))


def corrected(rig, *others):
    ids = rig.load(TIMEOUT, *others)
    assert rig.submit(SIXTY, LINE_60, corrects=ids[0]).outcome == "corrected"
    return ids


def park(rig, request_id):
    rig.sql("UPDATE requests SET attempts = 9 WHERE id = %s", request_id)


def listed(rig, **asked):
    return requests.list_requests(rig.context, rig.wiki, RequestListing(**asked))


def test_a_retraction_and_its_undoing_ask_no_judge_and_reach_the_dependents(rig):
    ids = fact, _ = rig.load(TIMEOUT, DERIVED)
    rig.break_judge(lambda question: pytest.fail(f"the judge was asked {question}"))
    request = retract(rig, fact)
    assert (request.outcome, request.actor) == ("retired", "ops")
    assert rig.fact(fact).reason == "retracted by ops: It is gone."
    assert rig.statuses(ids) == ["retired", "doubted"]
    assert THIRTY not in rig.found("gateway timeout")

    assert revert(rig, fact).outcome == "created"
    assert rig.statuses(ids) == ["active", "active"]
    assert rig.found("gateway timeout")[0] == THIRTY
    history = facts.history(rig.context, rig.wiki, fact)
    assert [(change.cause or change.status, change.actor) for change in history] == [
        ("restored", "ops"),
        ("retired", "ops"),
        ("imported", "local"),
    ]


def test_nothing_seen_before_a_retraction_undoes_it(rig):
    [fact] = rig.load(TIMEOUT)
    retract(rig, fact)
    for evidence in (LINE_30, said(THIRTY, observed_at=now() - timedelta(hours=1))):
        assert rig.submit(THIRTY, evidence).outcome == "rejected"
    assert rig.submit(THIRTY, said(THIRTY)).fact_ids == [fact]
    assert rig.statuses([fact]) == ["active"]


def test_a_retraction_of_a_version_that_has_since_changed_is_refused(rig):
    [fact] = corrected(rig)
    assert "is at version 2" in retract(rig, fact, if_version=1).reason
    assert rig.texts() == [SIXTY]


def test_a_revert_brings_back_the_old_evidence_and_dependents_and_can_be_reverted(rig):
    ids = fact, _ = corrected(rig, DERIVED)
    assert rig.statuses(ids) == ["active", "doubted"]
    assert revert(rig, fact).outcome == "corrected"
    assert rig.texts() == [THIRTY, DERIVED["text"]]
    assert rig.submit(SIXTY, LINE_60).outcome == "rejected"

    for version, text, line in ((2, SIXTY, LINE_60), (3, THIRTY, LINE_30)):
        revert(rig, fact, version)
        held = rig.fact(fact)
        assert held.text == text
        assert {ref.text for ref in held.evidence if ref.state == "current"} == {text, line["text"]}
    assert held.version == 5


@pytest.mark.parametrize(
    ("version", "why"), [(None, "no earlier version"), (1, "already says"), (7, "no version 7")]
)
def test_a_revert_to_nowhere_says_why(rig, version, why):
    [fact] = rig.load(TIMEOUT)
    request = revert(rig, fact, version)
    assert request.outcome == "rejected"
    assert why in request.reason


def test_restoring_a_fact_that_was_shown_wrong_disputes_its_heir(rig):
    fact, rival = rival_claim(rig, THIRTY, LINE_30, SIXTY)
    rig.finish(facts.keep(rig.context, rig.wiki, rival, Keep(keep="this")))
    assert revert(rig, fact).fact_ids == [fact, rival]
    assert rig.statuses([fact, rival]) == ["active", "doubted"]
    assert overview.counts(rig.context, rig.wiki).marked == {"disputed": 1}
    [asked] = questions.questions_about(rig.context, rig.wiki, [fact], 9)
    assert (asked.kind, set(asked.fact_ids)) == ("relation", {fact, rival})


def test_each_mark_is_counted_and_found_apart_from_the_others(rig):
    marked = {
        "premise changed": corrected(rig, DERIVED)[1],
        "unverified": unverified(rig, "Pickup codes have 6 digits.", quote("n = 6", "codes.py:1")),
        "source changed": changed_source(rig, "Lockers are red.", quote("RED", "paint.py:1"), None),
    }
    counts = overview.counts(rig.context, rig.wiki)
    assert counts.marked == dict.fromkeys(marked, 1)
    assert (counts.questions, counts.unclear) == ({"support": 1, "changed": 2}, 0)
    for mark, fact in marked.items():
        for more in ({}, {"as_of": now()}, {"q": rig.fact(fact).text}):
            found = facts.browse(rig.context, rig.wiki, Browsing(status=mark, **more))
            assert [one.id for one in found.facts] == [fact]


def test_a_claim_left_unclear_is_listed_and_its_answer_is_named_by_it(rig):
    fact = unverified(rig, THIRTY, LINE_30)
    [asked] = questions.questions_about(rig.context, rig.wiki, [fact], 9)
    assert facts.unclear(rig.context, rig.wiki, 0, 9) == []
    given = Answers(answers=[{"question": asked.id, "choice": "unclear"}])
    [part] = rig.finish(questions.answer(rig.context, rig.wiki, given)).parts
    assert [one.id for one in facts.unclear(rig.context, rig.wiki, 0, 9)] == [fact]
    assert overview.counts(rig.context, rig.wiki).unclear == 1
    assert listed(rig).requests[0].subject == THIRTY
    assert requests.subjects(rig.context, rig.wiki, [part.id]) == {part.id: THIRTY}


def test_a_request_is_found_once_by_the_outcome_of_any_part(rig):
    rig.ingest("Releases are cut every Tuesday.\n", name="releases.md")
    text = "Releases are cut every Tuesday.\n\nThe API runs 4 replicas.\n\nLockers are red.\n"
    request = rig.ingest(text)
    assert [part.outcome for part in request.parts] == ["confirmed", "created", "created"]

    def found(outcome):
        return [one.id for one in listed(rig, outcome=outcome).requests]

    assert found("confirmed") == [request.id]
    assert found("created").count(request.id) == 1
    assert found("retired") == []


def test_a_merge_that_is_undone_is_not_made_again(rig):
    keeper, merged = rig.load(THIRTY, THIRTY)
    rig.finish(facts.cleanup(rig.context, rig.wiki))
    assert f"merged into {keeper}" in retract(rig, merged).reason
    revert(rig, merged)
    rig.finish(facts.cleanup(rig.context, rig.wiki))
    assert rig.statuses([keeper, merged]) == ["active", "active"]


def test_a_retried_claim_keeps_its_age_and_cannot_undo_what_came_since(rig):
    old = rig.file(THIRTY, LINE_30)
    park(rig, old.id)
    assert rig.finish(old).status == "failed"
    rig.add(SIXTY, LINE_60)
    again = rig.finish(requests.retry(rig.context, rig.wiki, old.id))
    assert (again.id, again.status, again.outcome) == (old.id, "done", "rejected")
    assert (again.trace[0].step, again.trace[0].answer["by"]) == ("retry", "local")
    assert rig.texts() == [SIXTY]
    with pytest.raises(Conflict, match="only what failed"):
        requests.retry(rig.context, rig.wiki, old.id)


def test_a_failed_part_is_found_and_retried_through_its_request(rig):
    rig.break_judge(lambda question: 1 / 0 if "Tuesday" in str(question) else None)
    request = rig.ingest("Releases are cut every Tuesday.\n\nThe API runs 4 replicas.\n")
    [summary] = listed(rig, status="failed").requests
    assert (summary.id, summary.parts, summary.failed_parts) == (request.id, 2, 1)
    rig.break_judge(lambda _: None)
    assert len(rig.finish(requests.retry(rig.context, rig.wiki, request.id)).fact_ids) == 2
    assert listed(rig, status="failed").requests == []


def test_only_an_admin_of_the_wiki_decides(rig):
    [fact] = rig.load(TIMEOUT)
    [request] = listed(rig).requests
    writer = rig.context.acting_as(Caller("agent", "write"))
    stranger = rig.context.acting_as(Caller("other", "admin", frozenset({"elsewhere"})))
    for context in (writer, stranger):
        with pytest.raises(Forbidden):
            facts.retract(context, rig.wiki, fact, Retraction(reason="No."))
        with pytest.raises(Forbidden):
            facts.revert(context, rig.wiki, fact, Reversion())
        with pytest.raises(Forbidden):
            requests.retry(context, rig.wiki, request.id)
    for read, item in (
        (facts.history, fact),
        (facts.graph, fact),
        (requests.as_sent, request.id),
    ):
        with pytest.raises(NotFound):
            read(stranger, "elsewhere", item)


def test_the_routes_decide_and_page_through_requests(rig):
    [fact] = rig.load(TIMEOUT)
    token = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY3zC5"
    with as_owner(rig.context, f"http://localhost/api/v1/wikis/{rig.wiki}") as http:
        assert "reason is required" in http.post(f"/facts/{fact}/retract", json={}).text
        gone = http.post(f"/facts/{fact}/retract", json={"reason": f"It leaked {token}."}).json()
        back = http.post(f"/facts/{fact}/revert").json()
        assert len(http.get("/requests?status=open").json()["requests"]) == 2
        rig.work()
        first = http.get("/requests?limit=2").json()
        rest = http.get(f"/requests?limit=2&cursor={first['next']}").json()
        assert http.post(f"/requests/{back['id']}/retry").status_code == 409
    assert [request["id"] for request in first["requests"]] == [back["id"], gone["id"]]
    assert first["requests"][1]["subject"] == THIRTY
    assert ([request["kind"] for request in rest["requests"]], rest["next"]) == (["import"], None)
    assert token not in str(first) + rig.fact(fact).model_dump_json()


def test_browsing_pages_filters_and_goes_back_in_time(rig):
    ids = rig.load(TIMEOUT, *(f"Locker {n} has {n} doors." for n in range(facts.PAGE)))
    before = now()
    retract(rig, ids[0])

    def found(**asked):
        return [fact.id for fact in facts.browse(rig.context, rig.wiki, Browsing(**asked)).facts]

    assert found(status="all") + found(status="all", page=2) == ids[::-1]
    assert found(source="CONFIG/") == []
    assert found(source="CONFIG/", as_of=before) == found(status="retired") == ids[:1]
    assert found(q="gateway timeout", status="retired") == ids[:1]
    assert found(as_of=before - timedelta(days=1)) == []


def test_a_filtered_search_says_when_it_saw_only_the_best_hits(rig, monkeypatch):
    rig.load(TIMEOUT, "Locker 1 is red.", "Locker 2 is blue.")
    asked = Browsing(q="locker", source="config/")
    assert "were filtered" not in (facts.browse(rig.context, rig.wiki, asked).notice or "")
    monkeypatch.setattr(facts.limits, "SEARCH_HITS", 2)
    found = facts.browse(rig.context, rig.wiki, asked)
    assert found.facts == []
    assert "Only the best 2 hits were filtered" in found.notice


def test_the_overview_counts_outcomes_cost_and_changes(rig):
    corrected(rig, DERIVED)
    rig.sql(
        "INSERT INTO model_calls (request_id, model, question, input_tokens, output_tokens,"
        " cost_usd, called_at) VALUES (%s, 'm', 'support', 1, 1, 0.25, now() - interval '2 days')",
        listed(rig).requests[0].id,
    )
    activity = overview.activity(rig.context, rig.wiki, 7)
    assert {name: sum(days) for name, days in activity.outcomes.items()} == {
        "created": 1,
        "corrected": 1,
    }
    assert (sum(activity.cost_usd), activity.cost_usd[-1]) == (0.25, 0)
    assert listed(rig).requests[0].cost_usd == 0.25
    counts = overview.counts(rig.context, rig.wiki)
    assert (counts.active, sum(counts.marked.values()), counts.open_requests) == (1, 1, 0)
    latest = overview.latest_changes(rig.context, rig.wiki, 2)
    assert {(change.status, change.text_before) for change in latest} == {
        ("active", THIRTY),
        ("doubted", None),
    }


def test_the_graph_ends_on_a_cycle_and_says_when_it_is_cut(rig):
    ring = [{"text": f"Step {n}.", "key": f"{n}", "rests_on": [f"{(n + 1) % 3}"]} for n in range(3)]
    fan = [{"text": f"Leaf {n}.", "rests_on": ["timeout"]} for n in range(40)]
    ids = rig.load(*ring, TIMEOUT, *fan)
    cycle, hub = (facts.graph(rig.context, rig.wiki, ids[n]) for n in (0, 3))
    assert (len(cycle.facts), len(cycle.links), cycle.cut) == (3, 3, False)
    assert (len(hub.facts), hub.cut) == (facts.GRAPH_FACTS, True)
