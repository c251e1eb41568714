"""Imports that take several commits."""

import pytest

from rig import said
from wikifact.domain import importing
from wikifact.domain.inputs import Import
from wikifact.oversight import decisions
from wikifact.store.writer import Writer

RING = [
    {"key": f"k{n}", "text": f"Dock {n} is open.", "rests_on": [f"k{(n + 3) % 5}"]}
    for n in range(5)
]


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(importing, "FACTS_A_PART", 2)


def work_until(rig, condition):
    with rig.database.connect() as db:
        writer = Writer.take_over(db, rig.wiki)
        while not condition():
            assert rig.clerk.step(writer, rig.wiki)


def test_links_hold_across_parts_in_both_directions_and_ids_keep_their_order(rig):
    facts = [rig.fact(fact_id) for fact_id in rig.load(*RING)]

    assert [(fact.text, fact.status) for fact in facts] == [(r["text"], "active") for r in RING]
    assert [fact.rests_on for fact in facts] == [[facts[(n + 3) % 5].id] for n in range(5)]


def test_a_claim_does_not_wait_for_a_large_import(rig):
    large = rig.app.import_facts(rig.wiki, Import(facts=RING))
    claim = rig.file("The logo is blue.", said("The logo is blue."))
    work_until(rig, lambda: rig.app.finished(rig.wiki, claim.id))

    assert rig.texts() == ["The logo is blue."]
    assert rig.finish(large).outcome == "created"


def test_a_premise_corrected_between_parts_leaves_its_later_dependent_doubted(rig):
    rows = [
        {"key": "port", "text": "The API listens on port 8080."},
        {"text": "The logo is blue."},
        {"text": "The firewall must open port 8080 for the API.", "rests_on": ["port"]},
    ]
    large = rig.app.import_facts(rig.wiki, Import(facts=rows))
    work_until(rig, lambda: rig.app.finished(rig.wiki, large.parts[0].id))
    new = "The API listens on port 9090."
    rig.submit(new, said(new), corrects=large.fact_ids[0])

    assert rig.statuses(large.fact_ids) == ["active", "active", "doubted"]


def test_an_import_with_parked_parts_says_which_and_is_whole_after_a_retry(rig):
    large = rig.app.import_facts(rig.wiki, Import(facts=RING))
    rig.sql("UPDATE requests SET attempts = 9 WHERE id = %s", large.parts[1].id)

    finished = rig.finish(large)
    assert finished.outcome == "rejected"
    assert large.parts[1].id in finished.reason

    again = rig.finish(decisions.retry(rig.app, rig.wiki, large.id))
    assert (again.outcome, again.reason) == ("created", "imported 5 without judging")
    ids = again.fact_ids
    assert [rig.fact(one).rests_on for one in ids] == [[ids[(n + 3) % 5]] for n in range(5)]
