"""Questions: how they open and close, who may answer, and what each choice does."""

import pytest

from rig import quote, said, standing
from token_rig import as_owner
from wikifact.domain.access import Caller
from wikifact.domain.inputs import Keep
from wikifact.errors import InvalidInput, NotFound
from wikifact.store import wikis
from wikifact.store.checks import violations
from wikifact.usecases import facts
from wikifact_cli import conversation

OLD, NEW = "The timeout is 30 s.", "The timeout is 60 s."
LINE_30, LINE_60 = "timeout_seconds = 30", "timeout_seconds = 60"


@pytest.fixture(autouse=True)
def _ends_sound(rig):
    rig.judge_all()
    yield
    with rig.database.connect() as db:
        assert violations(db, wikis.find(db, rig.wiki).id) == []


@pytest.fixture
def unproven(rig):
    rig.judge_all(support=None)
    [fact_id] = rig.submit(OLD, standing(LINE_30), conversation="mine").fact_ids
    rig.judge_all()
    return fact_id


@pytest.fixture
def rivals(rig):
    """Two standing facts that the judge surely sets against each other."""
    rig.judge_all("contradict")
    older = rig.add(OLD, standing(LINE_30))
    return older, rig.add(NEW, standing(LINE_60, "deploy/prod.py:4"), conversation="mine")


@pytest.fixture
def held(rig):
    """A standing fact, and a user's word against it."""
    rig.judge_all("contradict")
    older = rig.add(OLD, standing(LINE_30))
    return older, rig.submit(NEW, said(NEW), corrects=older, conversation="mine").fact_ids[0]


@pytest.fixture
def changed(rig):
    fact_id = rig.add(OLD, standing(LINE_30), conversation="mine")
    rig.look({LINE_30: LINE_60})
    return fact_id


def quotes(rig, fact_id):
    return {ref.text for ref in rig.fact(fact_id).evidence if ref.state == "current"}


def about(rig, older):
    [asked] = [q for q in rig.questions("relation") if q.fact_ids[0] == older]
    return asked.id


# support


def test_a_support_question_shows_the_claim_and_its_evidence(rig, unproven):
    [asked] = rig.questions()
    assert (asked.kind, asked.claim, asked.fact_ids) == ("support", OLD, [unproven])
    assert asked.choices == ["yes", "no", "unclear"]
    assert [piece.text for piece in asked.evidence] == [LINE_30]
    assert LINE_30 in asked.shown


@pytest.mark.parametrize(
    ("choice", "status"), [("yes", "active"), ("no", "retired"), ("unclear", "doubted")]
)
def test_a_support_answer_settles_the_claim_and_names_its_giver(rig, unproven, choice, status):
    rig.context = rig.context.acting_as(Caller("ada", "write"))
    part = rig.answer("support", choice, "theirs")
    assert (rig.statuses([unproven]), rig.questions()) == ([status], [])
    assert (part.actor, part.fact_ids) == ("ada", [unproven])
    [kept] = rig.questions(answered=True)
    assert (kept.claim, kept.choice, kept.answered_by) == (OLD, choice, "ada")
    assert kept.evidence[0].text == LINE_30


def test_an_unclear_claim_is_asked_about_again_only_on_new_evidence(rig, unproven):
    rig.answer("support", "unclear")
    rig.judge_all(support=None)
    rig.submit(OLD, standing(LINE_30))
    rig.finish(facts.rejudge(rig.context, rig.wiki))
    assert rig.questions() == []
    rig.submit(OLD, standing("wait(timeout_seconds)", "client.py:8"))
    assert [len(q.evidence) for q in rig.questions("support")] == [2]


@pytest.mark.parametrize("sender", ["mine", "second"])
def test_no_conversation_that_sent_a_claim_approves_it(rig, unproven, sender):
    rig.judge_all(support=None)
    rig.submit(OLD, standing(LINE_30), conversation="second")
    assert rig.questions(conversation=sender) == []
    part = rig.answer("support", "yes", sender)
    assert (part.outcome, rig.statuses([unproven])) == ("rejected", ["doubted"])
    assert "another reader" in part.reason
    assert rig.answer("support", "no", sender).outcome == "retired"


@pytest.mark.parametrize(
    ("sender", "reader", "approves"),
    [
        ("subagent", "shell", False),
        ("shell", "subagent", False),
        ("main", "shell", False),
        ("subagent", "subagent's thread", False),
        ("main", "subagent", True),
        ("subagent", "main", True),
        ("subagent", "sibling", True),
        ("shell", "later session", True),
    ],
)
def test_no_agent_approves_itself_by_way_of_its_shell(rig, monkeypatch, sender, reader, approves):
    ids = {
        "main": conversation.identify("one"),
        "subagent": conversation.identify("one", "a1"),
        "sibling": conversation.identify("one", "a2"),
        "later session": conversation.identify("two"),
    }
    monkeypatch.setenv("CODEX_THREAD_ID", "a1")
    ids["subagent's thread"] = conversation.current()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    ids["shell"] = conversation.current()
    rig.judge_all(support=None)
    claimed = rig.submit(OLD, standing(LINE_30), conversation=ids[sender]).fact_ids
    assert bool(rig.questions(conversation=ids[reader])) == approves
    rig.answer("support", "yes", ids[reader])
    assert rig.statuses(claimed) == ["active" if approves else "doubted"]


def test_a_yes_lets_the_claim_take_the_place_that_its_source_shows(rig, changed):
    rig.judge_all(support=None)
    rig.submit(NEW, standing(LINE_60))
    rig.answer("support", "yes")
    assert (rig.fact(changed).text, rig.texts(), rig.questions()) == (NEW, [NEW], [])


def test_a_yes_replaces_no_fact_that_its_giver_was_not_shown(rig):
    older = rig.add(OLD)
    rig.judge_all("contradict", support=None)
    rig.submit(NEW, said(NEW))
    rig.answer("support", "yes")
    assert (rig.fact(older).text, rig.fact(older).status) == (OLD, "active")
    assert [q.kind for q in rig.questions()] == ["relation"]


def test_a_yes_does_not_outrank_a_standing_fact(rig, held):
    assert rig.answer("support", "yes").outcome == "doubted"
    assert rig.texts() == [OLD]
    assert [q.kind for q in rig.questions()] == ["relation"]


def test_a_no_ends_a_held_claim_and_both_its_questions(rig, held):
    rig.answer("support", "no")
    assert (rig.statuses(held), rig.questions()) == (["active", "retired"], [])
    assert rig.fact(held[0]).reason is None


# relation


def test_a_relation_question_shows_both_sides_and_lowers_neither(rig, rivals):
    [asked] = rig.questions()
    assert (asked.fact_ids, asked.fact, asked.claim) == (list(rivals), OLD, NEW)
    assert (asked.fact_evidence[0].text, asked.evidence[0].text) == (LINE_30, LINE_60)
    assert rig.statuses(rivals) == ["active", "active"]
    assert all("question open" in hit.reason for hit in rig.search("timeout").hits)


@pytest.mark.parametrize(
    ("choice", "texts", "cited"),
    [
        ("replaces", [NEW], {LINE_60}),
        ("refines", [NEW], {LINE_30, LINE_60}),
        ("same", [OLD], {LINE_30, LINE_60}),
        ("both", [OLD, NEW], {LINE_30}),
    ],
)
def test_a_submitter_whose_quote_stands_settles_its_relation(rig, rivals, choice, texts, cited):
    part = rig.answer("relation", choice, "mine")
    assert (rig.texts(), rig.texts("doubted"), rig.questions()) == (texts, [], [])
    assert (rig.fact(rivals[0]).text, quotes(rig, rivals[0])) == (texts[0], cited)
    reworded = [(c.before, c.after) for c in part.changes if c.fact_id == rivals[0]]
    assert reworded == ([(OLD, NEW)] if texts == [NEW] else [])


@pytest.mark.parametrize(
    ("choice", "texts"),
    [("replaces", [NEW]), ("refines", [NEW]), ("same", [OLD]), ("both", [OLD, NEW])],
)
def test_only_another_reader_settles_a_held_claim(rig, held, choice, texts):
    assert rig.answer("relation", choice, "mine").outcome == "rejected"
    assert rig.statuses(held) == ["active", "doubted"]
    rig.answer("relation", choice, "theirs")
    assert (rig.texts(), rig.texts("doubted"), rig.questions()) == (texts, [], [])


@pytest.mark.parametrize("pair", ["rivals", "held"])
def test_a_pair_of_versions_is_asked_about_once(rig, request, pair):
    older, _ = request.getfixturevalue(pair)
    rig.answer("relation", "both")
    rig.submit(NEW, said(NEW, ref="chat, turn 9"))
    rig.submit(NEW, said(NEW), corrects=older)
    rig.submit(OLD, standing(LINE_30))
    rig.finish(facts.cleanup(rig.context, rig.wiki))
    rig.finish(facts.rejudge(rig.context, rig.wiki))
    assert (rig.texts(), rig.questions()) == ([OLD, NEW], [])


def test_a_question_follows_its_newer_fact_to_a_new_version(rig):
    older = rig.add(OLD)
    rig.judge_all("contradict", sure=False)
    rig.add(NEW)
    [first] = rig.questions()
    finer = "The timeout is 60 s for uploads."
    stubborn = rig.runner.judge

    def refines_the_newer(question):
        stubborn.relation = "refine" if getattr(question, "existing", "") == NEW else "unrelated"
        stubborn.sure = stubborn.relation == "refine"
        return stubborn.ask(question)

    rig.break_judge(refines_the_newer)
    assert rig.submit(finer, said(finer)).outcome == "refined"
    [second] = rig.questions()
    assert (second.fact_ids[0], second.claim) == (older, finer)
    assert second.id != first.id


@pytest.mark.parametrize("choice", ["replaces", "refines", "same", "both"])
def test_an_answer_about_a_fact_of_ones_own_is_no_way_past_a_standing_one(rig, choice):
    decoys = [rig.add(f"Decoy {n} waits a while.", conversation="mine") for n in range(3)]
    rig.add(OLD, standing(LINE_30))
    rig.judge_all("contradict")
    rig.submit(NEW, said(NEW), conversation="mine")
    for _ in decoys:
        for asked in rig.questions(conversation="mine")[:1]:
            rig.answer_all({"question": asked.id, "choice": choice}, conversation="mine")
    assert OLD in rig.texts()
    assert NEW not in rig.texts()


@pytest.mark.parametrize("settle", ["answer", "keep"])
def test_an_answer_about_a_relation_proves_no_unproven_claim(rig, unproven, settle):
    rig.judge_all("contradict")
    rival = rig.submit(NEW, said(NEW), corrects=unproven).fact_ids[0]
    if settle == "answer":
        rig.answer("relation", "both")
    else:
        rig.finish(facts.keep(rig.context, rig.wiki, rival, Keep(keep="both")))
    assert rig.statuses([unproven, rival]) == ["doubted", "active"]
    assert [q.fact_ids for q in rig.questions("support")] == [[unproven]]


def test_a_replacement_on_a_readers_word_is_undone_if_its_quote_was_invented(rig):
    rig.judge_all("contradict")
    rig.add(OLD, standing(LINE_30))
    rig.submit(NEW, quote(LINE_60))
    rig.answer("relation", "replaces")
    assert rig.texts() == [NEW]
    rig.look({LINE_60: "unanchored"})
    assert (rig.texts(), rig.questions()) == ([OLD], [])


# changed


def test_a_changed_question_shows_the_diff(rig, changed):
    [asked] = rig.questions(conversation="mine")
    assert (asked.kind, asked.claim, asked.fact_ids) == ("changed", OLD, [changed])
    assert asked.diff.split("\n")[-2:] == [f"-{LINE_30}", f"+{LINE_60}"]
    assert rig.fact(changed).reason.startswith("source changed")


def test_a_fact_that_holds_rests_on_the_new_lines(rig, changed):
    rig.answer("changed", "holds", "mine")
    assert (rig.texts(), quotes(rig, changed)) == ([OLD], {LINE_60})
    rig.look({})
    assert (rig.texts(), rig.questions()) == ([OLD], [])


def test_a_fact_that_holds_without_its_lines_rests_on_the_reader(rig):
    fact_id = rig.add(OLD, standing(LINE_30))
    rig.look({LINE_30: "vanished"})
    rig.answer("changed", "holds")
    rig.look({LINE_30: "vanished"})
    assert (rig.texts(), rig.fact(fact_id).source) == ([OLD], "confirmed by local")


def test_a_false_fact_is_retired_and_its_dependent_is_asked_about_next(rig):
    root = rig.add(OLD, standing(LINE_30))
    [inferred] = rig.submit("Calls end within a minute.", rests_on=[root]).fact_ids
    rig.look({LINE_30: LINE_60})
    rig.answer("changed", "false")
    assert rig.statuses([root, inferred]) == ["retired", "doubted"]
    assert f"-{OLD}" in rig.questions("changed")[0].diff
    rig.answer("changed", "holds")
    assert (rig.statuses([inferred]), rig.fact(inferred).rests_on) == (["active"], [])


@pytest.mark.parametrize(
    ("support", "text", "status", "asked"),
    [
        ("supported", NEW, "active", []),
        (None, NEW, "doubted", ["support"]),
        ("refuted", OLD, "doubted", ["changed"]),
    ],
)
def test_a_rewording_is_judged_as_a_correction(rig, changed, support, text, status, asked):
    rig.judge_all(support=support)
    rig.answer("changed", "reword", "theirs", text=NEW)
    assert (rig.fact(changed).text, rig.fact(changed).status) == (text, status)
    assert [q.kind for q in rig.questions()] == asked
    assert rig.questions("support", conversation="theirs") == []


def test_a_rewording_with_no_lines_left_says_what_to_send(rig):
    fact_id = rig.add(OLD, standing(LINE_30))
    rig.look({LINE_30: "vanished"})
    assert f"corrects={fact_id}" in rig.answer("changed", "reword", text=NEW).reason
    assert rig.texts("doubted") == [OLD]


def test_whoever_invented_a_quote_does_not_vouch_for_it(rig):
    rig.add(OLD, quote(LINE_30), conversation="mine")
    rig.look({LINE_30: "unanchored"})
    assert rig.questions(conversation="mine") == []
    assert rig.answer("changed", "holds", "mine").outcome == "rejected"


def test_an_answer_about_earlier_lines_does_not_vouch_for_later_ones(rig, changed):
    [shown] = rig.questions()
    rig.look({LINE_30: LINE_60})
    assert rig.questions() == [shown]
    rig.look({LINE_30: "timeout_seconds = 5"})
    [part] = rig.answer_all({"question": shown.id, "choice": "holds"}).parts
    assert (part.outcome, rig.statuses([changed])) == ("rejected", ["doubted"])
    assert "+timeout_seconds = 5" in rig.questions("changed")[0].diff


# All kinds.


def test_a_question_closes_by_itself_when_its_fact_changes(rig, changed):
    rig.look({})
    assert rig.questions() == rig.questions(answered=True) == []


def test_an_answer_to_a_closed_question_is_skipped_and_the_rest_apply(rig, held):
    rig.judge_all(support=None)
    rig.submit("The logo is blue.", quote("color = 1", "logo.css:1"))
    relation, [first, second] = about(rig, held[0]), rig.questions("support")
    request = rig.answer_all(
        {"question": first.id, "choice": "no"},
        {"question": relation, "choice": "replaces"},
        {"question": first.id, "choice": "yes"},
        {"question": second.id, "choice": "yes"},
    )
    outcomes = [part.outcome for part in request.parts]
    assert outcomes == ["retired", "rejected", "rejected", "confirmed"]
    assert "closed" in request.parts[1].reason
    assert rig.texts() == [OLD, "The logo is blue."]


def test_an_unknown_question_or_a_choice_of_another_kind_stores_nothing(rig, unproven):
    [asked] = rig.questions()
    good = {"question": asked.id, "choice": "yes"}
    with pytest.raises(InvalidInput, match="yes, no, unclear"):
        rig.answer_all(good, good | {"choice": "replaces"})
    with pytest.raises(NotFound, match="nothing was stored"):
        rig.answer_all(good, good | {"question": "q_000000000000"})
    rig.work()
    assert rig.questions() == [asked]


def test_a_reply_carries_three_questions_at_most_and_all_its_own(rig):
    for n in range(5):
        rig.add(f"Shelf {n} is full.", standing(f"fill({n})", f"shelf{n}.py:1"))
    rig.judge_all("contradict")
    request = rig.submit("No shelf is full.", standing("empty_all()", "reset.py:1"))
    assert [q.fact_ids[1] for q in request.questions] == request.fact_ids[:1] * 3


@pytest.mark.parametrize("support", ["supported", None, "refuted"])
def test_a_reply_names_the_nearest_facts_whatever_the_verdict(rig, support):
    fact_id = rig.add(OLD, standing(LINE_30))
    rig.judge_all(support=support)
    assert rig.submit(NEW, said(NEW)).nearest == [fact_id]
    assert fact_id in rig.submit(NEW).nearest


def test_a_reply_shows_only_changes_of_wording(rig):
    created = rig.submit(OLD, standing(LINE_30))
    assert [(c.before, c.after) for c in created.changes] == [(None, OLD)]
    assert rig.submit(OLD, said(OLD)).changes == rig.look({LINE_30: "vanished"}).changes == []
    retired = rig.submit("It was removed.", said("It was removed."), retracts=created.fact_ids[0])
    assert [(c.before, c.after) for c in retired.changes] == [(OLD, None)]


def test_a_whole_claim_is_not_split(rig):
    both = "The console listens on port 8501. The gateway listens on port 9000."
    rig.runner.judge = rig.real_judge
    assert rig.submit(both, said(both), whole=True).parts == []
    assert rig.texts("all") == [both]


@pytest.fixture
def http(rig, monkeypatch):
    rig.work_when_notified(monkeypatch)
    base = f"http://127.0.0.1:7777/api/v1/wikis/{rig.wiki}/"
    with as_owner(rig.context, base_url=base) as client:
        yield client


def test_questions_are_filtered_paged_and_answered_over_rest(rig, http):
    rig.judge_all(support=None)
    refs = ["src/app.py:3", "./src/db/pool.py#L4-L9", "src2/app.py:3", "src\\win.py:1-2"]
    for n, ref in enumerate(refs):
        body = {"claim": f"Shelf {n} is full.", "evidence": [quote(f"fill({n})", ref)]}
        http.post("requests?wait=5", json=body | {"conversation": f"talk-{n % 2}"})

    def listed(**params):
        return [
            int(q["claim"][6]) for q in http.get("questions", params=params).json()["questions"]
        ]

    assert listed(path="src") == listed(path="./src/") == [0, 1, 3]
    assert listed(path=["src/db/pool.py", "src2"]) == [1, 2]
    assert listed(path=".") == listed(kind="support") == [0, 1, 2, 3]
    assert listed(path="src/app") == listed(path="sr%") == listed(kind="changed") == []
    assert listed(conversation="talk-0") == [1, 3]
    assert http.get("questions?limit=201").status_code in (400, 422)

    first = http.get("questions?limit=3").json()
    assert (len(first["questions"]), first["open"]) == (3, 4)
    answers = [{"question": q["id"], "choice": "Yes"} for q in first["questions"]]
    done = http.post("answers?wait=5", json={"answers": answers, "conversation": "talk-1"}).json()
    assert [part["outcome"] for part in done["parts"]] == ["confirmed", "rejected", "confirmed"]
    assert listed(cursor=first["next"]) == [3]
    assert (listed(), listed(answered=True)) == ([1, 3], [0, 2])
