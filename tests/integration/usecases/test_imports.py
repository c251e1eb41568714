"""Imports that take several commits, or are made again."""

import json
from io import BytesIO
from itertools import count
from types import SimpleNamespace

import pytest
import typer

from rig import said
from wikifact.domain import imports
from wikifact.domain.inputs import Import, Retraction
from wikifact.store.writer import Writer
from wikifact.usecases import requests
from wikifact.usecases.facts import cleanup, import_facts, rejudge, retract
from wikifact.usecases.requests import undo
from wikifact_cli import imports as fact_files
from wikifact_cli import memories
from wikifact_cli.imports import send

RING = [
    {"key": f"k{n}", "text": f"Dock {n} is open.", "rests_on": [f"k{(n + 3) % 5}"]}
    for n in range(5)
]


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(imports, "FACTS_A_PART", 2)


def work_until(rig, condition):
    with rig.database.connect() as db:
        writer = Writer.take_over(db, rig.wiki)
        while not condition():
            assert rig.runner.step(writer, rig.wiki)


def test_links_hold_across_parts_in_both_directions_and_ids_keep_their_order(rig):
    facts = [rig.fact(fact_id) for fact_id in rig.load(*RING)]

    assert [(fact.text, fact.status) for fact in facts] == [(r["text"], "active") for r in RING]
    assert [fact.rests_on for fact in facts] == [[facts[(n + 3) % 5].id] for n in range(5)]


def test_a_claim_does_not_wait_for_a_large_import(rig):
    large = import_facts(rig.context, rig.wiki, Import(facts=RING))
    claim = rig.file("The logo is blue.", said("The logo is blue."))
    work_until(rig, lambda: rig.context.finished(rig.wiki, claim.id))

    assert rig.texts() == ["The logo is blue."]
    assert rig.finish(large).outcome == "created"


def test_a_premise_corrected_between_parts_leaves_its_later_dependent_doubted(rig):
    rows = [
        {"key": "port", "text": "The API listens on port 8080."},
        {"text": "The logo is blue."},
        {"text": "The firewall must open port 8080 for the API.", "rests_on": ["port"]},
    ]
    large = import_facts(rig.context, rig.wiki, Import(facts=rows))
    work_until(rig, lambda: rig.context.finished(rig.wiki, large.parts[0].id))
    new = "The API listens on port 9090."
    rig.submit(new, said(new), corrects=large.fact_ids[0])

    assert rig.statuses(large.fact_ids) == ["active", "active", "doubted"]


def test_an_import_with_parked_parts_says_which_and_is_whole_after_a_retry(rig):
    large = import_facts(rig.context, rig.wiki, Import(facts=RING))
    rig.sql("UPDATE requests SET attempts = 9 WHERE id = %s", large.parts[1].id)

    finished = rig.finish(large)
    assert finished.outcome == "rejected"
    assert large.parts[1].id in finished.reason

    again = rig.finish(requests.retry(rig.context, rig.wiki, large.id))
    assert (again.outcome, again.reason) == ("created", "imported 5 without judging")
    ids = again.fact_ids
    assert [rig.fact(one).rests_on for one in ids] == [[ids[(n + 3) % 5]] for n in range(5)]


@pytest.mark.parametrize("rows", [RING, ["The logo is blue."], ["A is red."] * 3])
def test_a_second_import_adds_nothing(rig, rows):
    ids = rig.load(*rows)
    states = rig.sql("SELECT count(*) FROM states WHERE fact_id = ANY(%s)", ids)

    assert rig.load(*rows) == ids
    assert len(rig.texts("all")) == len(rows)
    assert rig.sql("SELECT count(*) FROM states WHERE fact_id = ANY(%s)", ids) == states


@pytest.mark.parametrize("first_is_stored", [True, False])
def test_a_grown_and_reordered_file_adds_and_links_only_what_is_new(rig, first_is_stored):
    first = import_facts(rig.context, rig.wiki, Import(facts=RING))
    if first_is_stored:
        rig.work()
    grown = [
        {"key": "new", "text": "The harbour is open.", "rests_on": ["k0"]},
        *reversed(RING[1:]),
        RING[0] | {"rests_on": ["k3", "new"], "evidence": [said("dock 0 is open")]},
    ]
    second = rig.finish(import_facts(rig.context, rig.wiki, Import(facts=grown)))

    new, *old = second.fact_ids
    assert old == first.fact_ids[::-1]
    assert second.reason == "imported 1 without judging; 5 had been imported before"
    assert rig.fact(new).rests_on == [old[-1]]
    assert set(rig.fact(old[-1]).rests_on) == {new, first.fact_ids[3]}
    assert rig.load(*grown) == second.fact_ids
    assert (len(rig.texts("all")), len(rig.fact(old[-1]).evidence)) == (6, 1)


def test_what_was_corrected_or_retracted_does_not_come_back(rig):
    rows, new = ["The API listens on port 8080.", "The logo is blue."], "The API listens on 9090."
    port, logo = rig.load(*rows)
    rig.judge_all()
    rig.finish(retract(rig.context, rig.wiki, logo, Retraction(reason="it is not")))
    rig.judge_all("contradicts")
    rig.submit(new, said(new), corrects=port)
    assert rig.texts() == [new]

    assert rig.load(*rows) == rig.load(new, rows[1]) == [port, logo]
    assert rig.texts() == [new]


@pytest.mark.parametrize("undo_is_done", [True, False])
def test_an_import_that_was_undone_can_be_made_again(rig, undo_is_done):
    first = rig.finish(import_facts(rig.context, rig.wiki, Import(facts=RING)))
    undo(rig.context, rig.wiki, first.id)
    if undo_is_done:
        rig.work()
    ids = rig.load(*RING)

    assert rig.statuses(first.fact_ids + ids) == ["retired"] * 5 + ["active"] * 5
    assert [rig.fact(one).rests_on for one in ids] == [[ids[(n + 3) % 5]] for n in range(5)]


def test_another_wikis_import_does_not_count(rig):
    assert rig.beside("-other").load("The logo is blue.") != rig.load("The logo is blue.")
    assert rig.texts() == ["The logo is blue."]


def test_ctrl_c_says_how_far_it_came_and_the_next_run_goes_on(rig, monkeypatch, capsys):
    monkeypatch.setattr(fact_files, "BATCH_FACTS", 2)
    texts = [f"Dock {n} is open." for n in range(6)]
    lines = "\n".join(json.dumps({"text": text}) for text in texts).encode()
    batches = count(1)

    def filed_by_client(wiki, batch, _):
        filed = import_facts(rig.context, wiki, batch)
        if next(batches) == 2:
            raise KeyboardInterrupt
        return rig.finish(filed)

    client = SimpleNamespace(import_facts=filed_by_client)
    with pytest.raises(typer.Exit) as stopped:
        send(client, rig.wiki, BytesIO(lines))
    assert stopped.value.exit_code == 130
    assert "2 of 6 facts, those before line 3, were imported" in capsys.readouterr().err

    added = send(client, rig.wiki, BytesIO(lines))
    assert [rig.fact(one).text for one in added.fact_ids] == rig.texts("all") == texts
    assert added.summary() == f"Imported 2 facts into {rig.wiki}. 4 had been imported before."


def remembered(rig, *texts):
    rows = [{"memory": text, "created_at": "2024-05-01T10:00Z"} for text in texts]
    found = memories.from_export(BytesIO(json.dumps(rows).encode()), "m.json", None)
    batch = Import(facts=list(found.facts.values()))
    return rig.finish(import_facts(rig.context, rig.wiki, batch)).fact_ids


def test_another_tools_memory_displaces_nothing_and_cannot_vouch_for_itself(rig):
    rig.add("The API listens on port 8080.", said("The API listens on port 8080."))
    rig.judge_all("contradict")
    ids = remembered(rig, "The API listens on port 9090.")
    rig.finish(cleanup(rig.context, rig.wiki))
    rig.finish(rejudge(rig.context, rig.wiki))

    assert remembered(rig, "The API listens on port 9090.") == ids
    assert rig.texts() == ["The API listens on port 8080."]
    assert rig.fact(ids[0]).reason == "unverified"
    [question] = rig.questions()
    assert "only repeats it" in question.why


def test_real_evidence_confirms_or_replaces_a_memory(rig):
    [logo] = remembered(rig, "The logo is blue.")
    rig.submit("The logo is blue.", said("Our logo is blue."))
    assert rig.statuses([logo]) == ["active"]

    rig = rig.beside("other")
    remembered(rig, "The API listens on port 9090.")
    rig.judge_all("contradict")
    rig.submit("The API listens on port 8080.", said("The API listens on port 8080."))
    assert (rig.texts(), rig.texts("doubted")) == (["The API listens on port 8080."], [])
