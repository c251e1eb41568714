"""Duplicates and contradictions that were not caught as they came in."""

import time

from rig import quote, said
from wikifact.heartbeat import Heartbeat
from wikifact.usecases import facts, wikis
from wikifact_worker.jobs import IDLE_SECONDS, Sweep

KEPT, PARAPHRASE = "The gateway listens on port 7777.", "The gateway's listening port is 7777."


def clean(rig):
    request = rig.finish(facts.cleanup(rig.context, rig.wiki))
    assert request.status == "done"
    return request


def test_a_merge_keeps_references_and_dependents(rig):
    keeper, duplicate, dependent = rig.load(
        {"text": KEPT, "evidence": quote("port = 7777")},
        {"key": "twin", "text": PARAPHRASE, "evidence": said(PARAPHRASE)},
        {"text": "The firewall must let agents through to 7777.", "rests_on": ["twin"]},
    )
    clean(rig)

    assert rig.statuses([keeper, duplicate, dependent]) == ["active", "retired", "active"]
    assert rig.fact(duplicate).replaced_by == keeper
    assert {ref.text for ref in rig.fact(keeper).evidence} == {"port = 7777", PARAPHRASE}
    assert rig.fact(dependent).rests_on == [keeper]

    moved = "The gateway listens on port 9000."
    assert rig.submit(moved, said(moved), corrects=duplicate).fact_ids == [keeper]
    assert rig.fact(dependent).status == "doubted"


def test_newer_evidence_wins_a_contradiction_and_a_tie_is_asked_about(rig):
    ids = rig.load(
        {"text": "The timeout is 60 s.", "evidence": quote("t = 60", observed_at="2026-06-01")},
        {"text": "The timeout is 30 s.", "evidence": quote("t = 30", observed_at="2026-03-01")},
        "The pool has 4 slots.",
        "The pool has 8 slots.",
    )
    clean(rig)
    assert rig.statuses(ids) == ["active", "retired", "active", "active"]
    assert [(q.kind, q.fact_ids) for q in rig.questions()] == [("relation", ids[2:])]


def test_pairs_found_distinct_are_not_asked_about_again(rig):
    rig.load(KEPT, "The console listens on port 8501.", "Billing uses Postgres.")
    clean(rig)
    asked = []
    rig.break_judge(asked.append)
    assert clean(rig).fact_ids == []
    assert asked == []


def test_cleanup_yields_to_a_claim_that_came_later(rig):
    rig.load(KEPT, "Billing uses Postgres.")
    cleanup = facts.cleanup(rig.context, rig.wiki)
    claim = rig.submit("The logo is blue.", said("The logo is blue."))
    assert claim.finished_at < rig.finish(cleanup).finished_at


def test_a_fact_judged_without_its_vector_is_matched_when_the_vector_arrives(rig):
    rig.add("Automobiles are prohibited.")
    rig.without_embedder().add("Cars are forbidden.")
    assert len(rig.texts()) == 2
    rig.work()
    assert rig.texts() == ["Automobiles are prohibited."]


def test_an_idle_worker_cleans_up_unless_told_not_to(rig):
    rig.sql("UPDATE requests SET status = 'failed', finished_at = now() WHERE finished_at IS NULL")
    for other in wikis.list_wikis(rig.context).wikis:
        rig.runner.take_turn(other.name)
    rig.sql("UPDATE facts SET cleaned_version = version, rematch = false")
    rig.sql("DELETE FROM unembedded")
    rig.load(KEPT, PARAPHRASE)

    def idle(cleanup):
        rig.runner.settings = rig.settings.model_copy(update={"cleanup": cleanup})
        sweep = Sweep(rig.runner, Heartbeat(rig.redis, "worker"))
        sweep.once(time.monotonic() + IDLE_SECONDS)
        rig.work()
        return rig.texts()

    assert idle(cleanup=False) == [KEPT, PARAPHRASE]
    assert idle(cleanup=True) == [KEPT]
