"""Each kind of request is taken back, and an undo that would lose a later change is refused."""

from itertools import count

import pytest

from rig import Rig, quote, said, standing
from token_rig import as_owner
from wikifact import render, service
from wikifact.domain.access import Caller
from wikifact.domain.archives import Purge
from wikifact.domain.inputs import Import, Submission
from wikifact.domain.pages import Batch, Reading
from wikifact.domain.questions import Answers
from wikifact.domain.verification import Findings, QuoteListing
from wikifact.errors import Conflict, Forbidden, NotFound
from wikifact.store import wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.checks import violations
from wikifact.store.writer import Writer
from wikifact.usecases import archives, facts, pages, questions, requests, sources
from wikifact.usecases.facts import submit
from wikifact.usecases.sources import verify
from wikifact.usecases.wikis import delete_wiki
from wikifact_worker.judges import questions as q

_names = count()
NINE, TEN = "The mail pool has 9 slots.", "The mail pool has 10 slots."
SHELF = "The top shelf holds 4 boxes."


class PlainJudge:
    """Claims that start with the same three words are about one thing, and contradict."""

    def __init__(self):
        self.doubts = set()
        self.relation = "contradict"

    def ask(self, question):
        given = {"judge": "plain", "sure": type(question) not in self.doubts}
        match question:
            case q.MatchScope(claim, candidates):
                about = [one.text.split()[:3] == claim.split()[:3] for one in candidates]
                return q.ScopeAnswer(matches=tuple(n for n, it in enumerate(about) if it), **given)
            case q.Support():
                return q.SupportAnswer(verdict="supported", score=0.9, **given)
            case q.Relate():
                return q.RelationAnswer(relation=self.relation, **given)
            case q.StillFollows():
                return q.YesNo(yes=False, **given)
            case q.YesNoQuestion():
                return q.YesNo(yes=True, **given)
        return question.unanswered("plain", "")


@pytest.fixture
def wiki(backing, database, tmp_path):
    settings = backing.model_copy(update={"home": tmp_path})
    with service.open_redis(backing) as redis:
        rig = Rig(settings, database, redis, PlainJudge(), f"undo-{next(_names)}")
        yield rig.without_embedder()
    with database.connect() as db:
        assert violations(db, wikis.find(db, rig.wiki).id) == []
    delete_wiki(rig.context, rig.wiki)


def undo(rig, request):
    done = rig.finish(requests.undo(rig.context, rig.wiki, request.id))
    assert (done.status, done.outcome != "rejected") == ("done", True), done.reason
    return done


def slots(rig, number, **more):
    claim = f"The mail pool has {number} slots."
    return rig.submit(claim, quote(f"slots = {number}", "pool.py:3"), **more)


def answer(rig, question, choice):
    given = Answers(answers=[{"question": question.id, "choice": choice}])
    return rig.finish(questions.answer(rig.context, rig.wiki, given))


def quotes(rig):
    return sources.list_quotes(rig.context, rig.wiki, QuoteListing()).quotes


def look(rig, fact, position, found, **more):
    finding = {"fact_id": fact, "position": position, "found": found, **more}
    return rig.finish(sources.verify(rig.context, rig.wiki, Findings(findings=[finding])))


def test_a_created_fact_is_retired_and_the_same_claim_can_be_sent_again(wiki):
    request = slots(wiki, 9)
    done = undo(wiki, request)

    fact = wiki.fact(request.fact_ids[0])
    assert (fact.status, fact.reason) == ("retired", f"undone by {done.id}")
    assert requests.get_request(wiki.context, wiki.wiki, request.id).undone_by == done.id
    assert wiki.found("mail pool") == quotes(wiki) == []
    assert slots(wiki, 9).outcome == "created"
    assert wiki.texts() == [NINE]


def test_a_correction_gives_way_to_a_restored_version_with_its_dependents(wiki):
    [fact] = slots(wiki, 9).fact_ids
    [derived] = wiki.submit("Sending stalls at the tenth mail.", rests_on=[fact]).fact_ids
    confidence = wiki.fact(derived).confidence
    correction = slots(wiki, 10)
    assert wiki.fact(derived).status == "doubted"

    done = undo(wiki, correction)
    assert [(one.before, one.after) for one in done.changes] == [(TEN, NINE)]
    held = wiki.fact(fact)
    assert [one.cause for one in held.versions] == ["created", "corrected", "restored"]
    assert [ref.state for ref in held.evidence] == ["current", "undone"]
    assert (wiki.fact(derived).status, wiki.fact(derived).confidence) == ("active", confidence)
    assert slots(wiki, 10).outcome == "corrected"


def test_a_confirmation_takes_its_evidence_and_its_alias_with_it(wiki):
    [fact] = slots(wiki, 9).fact_ids
    before = wiki.fact(fact)
    request = wiki.submit(NINE, said("Nine of them."), query="postal capacity")
    assert wiki.found("postal capacity") == [NINE]
    undo(wiki, request)
    assert wiki.found("postal capacity") == []
    assert wiki.fact(fact).model_dump(exclude={"evidence"}) == before.model_dump(
        exclude={"evidence"}
    )


@pytest.mark.parametrize("choice", ["yes", "no", "unclear"])
def test_an_undone_answer_reopens_its_question_under_the_same_id(wiki, choice):
    wiki.real_judge.doubts.add(q.Support)
    slots(wiki, 9)
    [question] = wiki.questions()
    back = undo(wiki, answer(wiki, question, choice))
    assert wiki.questions() == [question]
    undo(wiki, back)
    assert wiki.questions() == []


def test_a_relation_question_comes_back_the_same_way_round(wiki):
    wiki.submit(NINE, said(NINE))
    wiki.real_judge.doubts.add(q.Relate)
    wiki.submit(TEN, said(TEN))
    [question] = wiki.questions()
    replaced = answer(wiki, question, "replaces")
    assert wiki.texts() == [TEN]
    undo(wiki, replaced)
    assert wiki.questions() == [question]


def test_a_question_follows_its_newer_fact_through_a_new_version_and_back(wiki):
    wiki.submit(NINE, said(NINE))
    wiki.real_judge.doubts.add(q.Relate)
    wiki.submit(TEN, said(TEN))
    [question] = wiki.questions()
    request = wiki.submit(SHELF, said(SHELF))
    with wiki.database.connect() as db:
        changes = ChangeSet(db, wikis.find(db, wiki.wiki))
        changes[question.fact_ids[1]].add_version(f"{TEN} All are busy.", "refined", request.id)
        changes.save(request.id)
        assert violations(db, changes.wiki.id) == []
    undo(wiki, request)
    assert [(one.fact, one.claim) for one in wiki.questions()] == [(NINE, TEN)]


def test_an_undone_document_is_judged_anew_and_one_statement_can_go_alone(wiki):
    text = f"{NINE}\n\n{SHELF}\n"
    first = wiki.ingest(text)
    undo(wiki, first.parts[1])
    assert wiki.texts() == [NINE]
    undo(wiki, first)
    assert wiki.texts() == []
    assert len(wiki.ingest(text).parts) == 2
    assert wiki.texts() == [NINE, SHELF]


def test_a_document_that_dropped_a_statement_drops_it_again_after_an_undo(wiki):
    wiki.ingest(f"{NINE}\n\n{SHELF}\n")
    undo(wiki, wiki.ingest(shorter := f"{NINE}\n"))
    assert wiki.texts() == [NINE, SHELF]
    wiki.ingest(shorter)
    assert wiki.texts("doubted") == [SHELF]


def test_cleanup_does_not_merge_again_what_an_undo_took_apart(wiki):
    wiki.real_judge.relation = "repeat"
    wiki.load(NINE, NINE, NINE)
    merging = wiki.finish(facts.cleanup(wiki.context, wiki.wiki))
    assert wiki.texts() == [NINE]
    undo(wiki, merging)
    wiki.finish(facts.cleanup(wiki.context, wiki.wiki))
    assert wiki.texts() == [NINE] * 3


def test_a_page_edit_is_undone_unless_the_page_has_changed_since(wiki):
    def edit(**step):
        batch = Batch(summary="Edit", changes=[{"slug": "pools", **step}], lenient=True)
        return wiki.finish(pages.edit(wiki.context, wiki.wiki, batch).request)

    created = edit(content="# Pools\n\nNine.\n")
    edited = edit(edits=[{"find": "Nine", "replace": "Ten"}])
    with pytest.raises(Conflict, match=f"{edited.id} changed the page pools"):
        undo(wiki, created)
    undo(wiki, edited)
    deleted = undo(wiki, created)
    with pytest.raises(NotFound):
        pages.read(wiki.context, wiki.wiki, Reading(page="pools"))
    undo(wiki, deleted)
    assert pages.read(wiki.context, wiki.wiki, Reading(page="pools")).source == "# Pools\n\nNine.\n"


LATER = {
    "reworded": lambda rig, _: slots(rig, 10),
    "confirmed": lambda rig, _: rig.submit(NINE, said("Nine of them.")),
    "retired": lambda rig, fact: rig.submit("It is gone.", said("It is gone."), retracts=fact),
    "rested": lambda rig, fact: rig.submit("Sending stalls at the tenth mail.", rests_on=[fact]),
}


@pytest.mark.parametrize("deed", LATER)
def test_a_later_change_that_rests_on_it_is_named_until_that_is_undone(wiki, deed):
    request = slots(wiki, 9)
    later = LATER[deed](wiki, request.fact_ids[0])
    with pytest.raises(Conflict, match=f"{later.id} {deed}"):
        undo(wiki, request)
    undo(wiki, later)
    undo(wiki, request)
    assert wiki.texts() == []


def test_a_later_answer_rests_on_it_even_if_that_changed_no_fact(wiki):
    wiki.real_judge.doubts.add(q.Support)
    request = slots(wiki, 9)
    answers = answer(wiki, wiki.questions()[0], "unclear")
    with pytest.raises(Conflict, match=f": {answers.id} answered .*; undo that first$"):
        undo(wiki, request)
    undo(wiki, answers)
    undo(wiki, request)


def test_a_refusal_names_the_listed_request_and_the_one_part_that_is_in_the_way(wiki):
    wiki.real_judge.doubts.add(q.Support)
    request = slots(wiki, 9)
    wiki.submit(SHELF, said(SHELF))
    answers = wiki.answer_all(*({"question": one.id, "choice": "no"} for one in wiki.questions()))
    part = answers.parts[0].id
    with pytest.raises(Conflict, match=f": {answers.id} .* or only its part {part}$"):
        undo(wiki, request)
    assert f"answers {answers.id} by local, part {part})" in history(wiki, request.fact_ids[0])[0]


def history(rig, fact):
    lines = render.fact_with_history(rig.fact(fact)).split("history, newest first:\n")[1]
    return [line.split("Z ")[-1].strip() for line in lines.splitlines()]


def test_an_undo_says_what_became_of_each_fact(wiki):
    [fact] = wiki.submit(NINE, standing("slots = 9")).fact_ids
    claim, _ = wiki.submit(TEN, said(TEN)).fact_ids
    answers = wiki.answer_all({"question": wiki.questions("support")[0].id, "choice": "no"})

    back = undo(wiki, answers)
    assert render.request(back) == (
        f"[{back.id}] done: undid {answers.id}; brought back as doubted: {claim};"
        f" still active: {fact}"
    )
    gone = undo(wiki, back)
    assert render.request(gone).splitlines()[0] == (
        f"[{gone.id}] done: undid {back.id}; now retired: {claim}; still active: {fact}"
    )
    refuted = "retired: local answered that its evidence shows otherwise"
    assert history(wiki, claim)[:3] == [
        f"{refuted} (undo {gone.id} by local)",
        f"unverified: it may conflict with a fact; question open with {fact}"
        f" (undo {back.id} by local, undone by {gone.id})",
        f"{refuted} (answers {answers.id} by local)",
    ]
    assert gone.id not in render.fact_detail(wiki.fact(claim))


def test_a_history_has_each_wording_with_the_request_that_brought_it(wiki):
    first, second = slots(wiki, 9), slots(wiki, 10)
    [fact] = first.fact_ids
    done = undo(wiki, second)
    assert done.reason == f"undid {second.id}; active in its earlier wording: {fact}"
    assert history(wiki, fact) == [
        f"restored, active (undo {done.id} by local)",
        f"was: {TEN}",
        f"corrected, active (claim {second.id} by local, undone by {done.id})",
        f"was: {NINE}",
        f"created, active (claim {first.id} by local)",
    ]


def test_the_worker_finds_a_conflict_that_was_still_in_line(wiki):
    request = slots(wiki, 9)
    later = wiki.file(TEN, quote("slots = 10", "pool.py:3"))
    refused = wiki.finish(requests.undo(wiki.context, wiki.wiki, request.id))
    assert (refused.outcome, later.id in refused.reason) == ("rejected", True)
    assert wiki.texts() == [TEN]


def test_what_a_later_look_found_survives(wiki):
    [fact] = slots(wiki, 9).fact_ids
    confirmation = wiki.submit(NINE, quote("Nine slots.", "README.md:1"))
    look(wiki, fact, 0, "present", ref="pool.py:8")
    look(wiki, fact, 0, "vanished")
    assert wiki.fact(fact).status == "active"
    undo(wiki, confirmation)
    held = wiki.fact(fact)
    assert (held.status, held.source, held.evidence[0].state) == (
        "doubted",
        "pool.py:8",
        "vanished",
    )


def test_a_doubt_goes_with_the_undone_quote_that_it_was_about(wiki):
    [fact] = slots(wiki, 9).fact_ids
    correction = slots(wiki, 10)
    look(wiki, fact, 1, "vanished")
    undo(wiki, correction)
    assert (wiki.texts(), wiki.questions()) == ([NINE], [])


def test_what_cannot_be_undone_is_refused_with_the_cause(wiki):
    request = slots(wiki, 9)
    idle = wiki.finish(facts.cleanup(wiki.context, wiki.wiki))
    purge = wiki.finish(archives.purge(wiki.context, wiki.wiki, Purge(text="mail")).request)
    done = undo(wiki, request)
    waiting = wiki.file(SHELF, said(SHELF))
    with as_owner(wiki.context, base_url="http://localhost/api/v1/wikis/") as http:
        for one, cause in (
            (idle, "changed nothing"),
            (purge, "is a purge"),
            (request, f"already undone, by {done.id}"),
            (waiting, "has not finished"),
        ):
            reply = http.post(f"{wiki.wiki}/requests/{one.id}/undo")
            assert (reply.status_code, cause in reply.text) == (409, True)
        assert http.post(f"elsewhere/requests/{done.id}/undo").status_code == 404
        assert http.post(f"{wiki.wiki}/requests/{done.id}/undo?wait=0").json()["kind"] == "undo"


def test_an_undo_brings_no_purged_text_back(wiki):
    [fact] = wiki.submit(NINE, quote("slots = 9  # Quill", "pool.py:3", symbol="quill")).fact_ids
    moved = look(wiki, fact, 0, "changed", ref="pool.py:4", lines="slots = 10", symbol="pool")
    archives.purge(wiki.context, wiki.wiki, Purge(text="quill"))
    undo(wiki, moved)
    [piece] = wiki.fact(fact).evidence
    assert (piece.state, piece.symbol) == ("current", "[secret]")


def test_a_writer_undoes_only_its_own_claims(wiki):
    ada, bob = (wiki.context.acting_as(Caller(name, "write")) for name in ("ada", "bob"))
    claim = Submission(claim=NINE, evidence=[quote("slots = 9")])
    request = wiki.finish(submit(ada, wiki.wiki, claim))
    finding = {"fact_id": request.fact_ids[0], "position": 0, "found": "vanished"}
    report = wiki.finish(verify(ada, wiki.wiki, Findings(findings=[finding])))
    reader = wiki.context.acting_as(Caller("ada", "read"))
    for context, one in ((bob, request), (reader, request), (ada, report)):
        with pytest.raises(Forbidden):
            requests.undo(context, wiki.wiki, one.id)
    assert wiki.finish(requests.undo(ada, wiki.wiki, request.id)).outcome == "retired"


@pytest.fixture
def large_import(wiki, monkeypatch):
    monkeypatch.setattr("wikifact.domain.imports.FACTS_A_PART", 4)
    monkeypatch.setattr("wikifact.store.undo.CHANGES_A_COMMIT", 4)
    rows = [
        {"key": f"{n}", "text": f"Shelf {n} is blue.", "rests_on": [f"{(n + 5) % 12}"] * (n < 9)}
        for n in range(12)
    ]
    return wiki.finish(facts.import_facts(wiki.context, wiki.wiki, Import(facts=rows)))


def test_a_large_import_goes_part_by_part_behind_claims_and_comes_back(wiki, large_import):
    links = [wiki.fact(fact).rests_on for fact in large_import.fact_ids]
    filed = requests.undo(wiki.context, wiki.wiki, large_import.id)
    claim = slots(wiki, 9)
    done = wiki.finish(filed)
    assert claim.finished_at < done.parts[0].finished_at
    assert (done.outcome, len(done.parts), wiki.texts()) == ("corrected", 4, [NINE])
    with pytest.raises(Conflict, match=f"already undone, by {done.id};"):
        undo(wiki, large_import)
    undo(wiki, done)
    assert len(wiki.texts()) == 13
    assert [wiki.fact(fact).rests_on for fact in large_import.fact_ids] == links


def test_a_claim_that_comes_between_the_parts_keeps_its_premise(wiki, large_import):
    filed = requests.undo(wiki.context, wiki.wiki, large_import.id)
    with wiki.database.connect() as db:
        wiki.runner.step(Writer.take_over(db, wiki.wiki), wiki.wiki)
    premise = large_import.fact_ids[9]
    claim = wiki.submit("Blue paint was used.", rests_on=[premise])
    partly = wiki.finish(filed)
    assert ("only partly undone" in partly.reason, claim.id in partly.reason) == (True, True)
    assert wiki.statuses([premise, *claim.fact_ids]) == ["active"] * 2
    undo(wiki, claim)
    undo(wiki, large_import)
    assert wiki.texts("retired") == wiki.texts("all")
