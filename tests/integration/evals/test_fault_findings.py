"""Orders that a long fault run met by chance, played on purpose under the run's own checker."""

import pytest

from fault_rig import AuditedWiki, audited_workers
from rig import quote
from wikifact.domain.commands import Cleanup
from wikifact.embedding import Embedder
from wikifact.store import requests, wikis
from wikifact.usecases import facts
from wikifact_evals.faults.checker import Checker
from wikifact_evals.faults.claims import Statement, service_name

TEN, SIXTY = "The service kavox runs 10 replicas.", "There are 60 replicas of kavox."


@pytest.fixture(scope="module")
def workers(backing, database):
    with audited_workers(backing) as made:
        yield made


@pytest.fixture
def wiki(workers):
    made = AuditedWiki(workers)
    yield made
    made.delete()


@pytest.fixture
def overwritten(wiki):
    """A fact, and an unverified claim that quotes its line with another value."""
    first = wiki.send("value", "timeout", 10)
    wiki.send("unclear", "timeout", 30)
    wiki.finish()
    return first.ending.fact_ids[0]


def test_a_yes_that_corrects_another_fact_says_so_and_names_it(wiki, overwritten):
    part = wiki.one.answer("support", "yes")
    assert wiki.broken() == {}
    assert wiki.one.fact(overwritten).text == "The timeout of kavox is 30 s."
    assert (part.outcome, part.fact_ids[1:]) == ("corrected", [overwritten])


def test_a_review_that_corrects_another_fact_names_it(wiki, overwritten):
    wiki.one.judge_all("contradict")
    review = wiki.one.finish(facts.rejudge(wiki.one.context, wiki.one.wiki))
    assert wiki.broken() == {}
    assert wiki.one.fact(overwritten).text == "The timeout of kavox is 30 s."
    assert overwritten in review.fact_ids


@pytest.fixture(params=["with vectors", "by keywords"])
def crowded(request, wiki, rig):
    """Twelve facts are more like TEN than SIXTY is. Returns the rig of that wiki."""
    if request.param == "with vectors":
        wiki.one.runner.embedder = Embedder(rig.redis)
    alike = [Statement(service_name(n), "replicas", 10).worded(0) for n in range(12)]
    wiki.one.load(*alike, *(f"Shelf {service_name(n)} is full." for n in range(50, 110)))
    wiki.send("document", "replicas", 60, wording=1)
    wiki.finish()
    return wiki.one


def test_look_alikes_do_not_hide_the_fact_that_a_claim_contradicts(wiki, crowded):
    sent = wiki.send("value", "replicas", 10)
    wiki.finish()
    assert [text for text in crowded.texts() if "kavox" in text] == [TEN]
    assert sent.ending.outcome == "corrected"


def test_look_alikes_do_not_hide_a_contradiction_from_cleanup(crowded):
    imported = crowded.load({"text": TEN, "evidence": [quote("kavox.replicas = 10")]})
    with crowded.database.connect() as db:
        requests.file(db, wikis.find(db, crowded.wiki).id, Cleanup(facts=imported))
    crowded.work()
    assert SIXTY not in crowded.texts() or [q.claim for q in crowded.questions()] == [TEN]


def test_a_problems_history_has_its_requests_traces_and_versions(wiki, overwritten):
    part = wiki.one.answer("support", "yes")
    with wiki.one.database.connect() as db:
        checker = Checker(db, wiki.records)
        history = "\n".join(checker.history(f"version 2 of {overwritten} is amiss"))
        assert checker.history("the entry count is off") == []
    in_order = [
        f"{wiki.records.sent[0].ids[0]} claim",
        "kavox.timeout = 10",
        '"question": "support"',
        f"wrote {overwritten} v1 active: The timeout of kavox is 10 s.",
        f"{part.id} answer",
        f"wrote {overwritten} v2 active: The timeout of kavox is 30 s.",
    ]
    places = [history.index(words) for words in in_order]
    assert places == sorted(places)


def test_an_answer_that_rewords_a_fact_keeps_its_other_questions(wiki):
    for kind, value in (("value", 20), ("document", 60), ("hard", 10)):
        wiki.send(kind, "timeout", value)
    wiki.finish()
    wiki.answer_questions()
    wiki.finish()
    assert wiki.broken() == {}
    [asked] = wiki.one.questions()
    assert {asked.fact, asked.claim} == set(wiki.one.texts())
