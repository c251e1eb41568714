"""A change reaches every fact that rested on it."""

import pytest

from rig import quote, said, standing
from wikifact.store.writer import Writer
from wikifact.usecases import requests
from wikifact_worker.judges.questions import StillFollows, YesNo
from wikifact_worker.pipeline.dependents import QUESTIONS_A_COMMIT

ROOT = "The gateway listens on port 7777."


def retract(rig, fact_id):
    why = "The gateway no longer listens on port 7777."
    request = rig.submit(why, said(why), retracts=fact_id)
    assert (request.status, request.outcome) == ("done", "retired")


@pytest.fixture
def chain(rig):
    """Three deep, and the last leads back to the first."""
    return rig.load(
        {"key": "root", "text": ROOT, "evidence": quote("port = 7777")},
        {"key": "a", "text": "Agents connect to localhost:7777.", "rests_on": ["root", "c"]},
        {"key": "b", "text": "The agents' firewall rule opens 7777.", "rests_on": ["a"]},
        {"key": "c", "text": "Traffic from agents to 7777 is let through.", "rests_on": ["b"]},
        {"key": "apart", "text": "Invoices are stored in PostgreSQL."},
    )


def test_retiring_the_root_of_a_chain_with_a_cycle_reaches_every_dependent(rig, chain):
    retract(rig, chain[0])
    assert rig.statuses(chain) == ["retired", "doubted", "doubted", "doubted", "active"]
    assert f"{chain[0]} was retired" in rig.fact(chain[1]).reason
    assert rig.fact(chain[0]).dependents == [chain[1]]


def test_confirming_the_root_leaves_a_cycle_standing(rig, chain):
    assert rig.submit(ROOT, said(ROOT)).outcome == "confirmed"
    assert set(rig.statuses(chain)) == {"active"}


def test_a_restored_premise_restores_its_dependents(rig):
    ids = rig.load(
        {"key": "root", "text": ROOT, "evidence": quote("port = 7777")},
        {"key": "a", "text": "Agents connect to localhost:7777.", "rests_on": ["root"]},
        {"text": "The agents' firewall rule opens 7777.", "rests_on": ["a"]},
    )
    retract(rig, ids[0])
    rig.submit(ROOT, said(ROOT))

    assert rig.statuses(ids) == ["active"] * 3
    confidences = [rig.fact(fact_id).confidence for fact_id in ids]
    assert confidences == sorted(confidences, reverse=True)
    assert confidences[-1] > 0.5


def test_a_correction_keeps_what_still_follows_and_doubts_the_rest(rig):
    ids = rig.load(
        {"key": "root", "text": "The pool has 4 slots.", "evidence": quote("pool_slots = 4")},
        {"text": "The pool has fewer than 5 slots.", "rests_on": ["root"]},
        {"text": "The pool has more than one slot.", "rests_on": ["root"]},
    )
    rig.submit("The pool has 8 slots.", quote("pool_slots = 8"))
    assert rig.statuses(ids) == ["active", "doubted", "active"]


def test_a_derived_claim_needs_no_evidence_and_is_never_surer_than_its_premise(rig):
    [premise] = rig.load("The backup job runs every night at 02:00 UTC.")
    request = rig.submit("The backup job runs once a day.", rests_on=[premise])

    derived = rig.fact(request.fact_ids[0])
    assert (request.outcome, derived.rests_on, derived.source) == ("created", [premise], "derived")
    assert 0 < derived.confidence <= rig.fact(premise).confidence


def test_support_from_doubted_premises_or_from_itself_is_none(rig, chain):
    before = rig.fact(chain[0])
    assert rig.submit(ROOT, rests_on=[chain[0]]).outcome == "rejected"
    assert rig.fact(chain[0]) == before

    retract(rig, chain[0])
    request = rig.submit("Agents connect to localhost.", rests_on=[chain[1]])
    assert request.outcome == "rejected"


def test_a_large_cascade_commits_marked_and_another_worker_resumes_it(rig):
    clients = [{"text": f"Client {n} can reach a listener.", "rests_on": ["r"]} for n in range(60)]
    root, *_ = rig.load({"key": "r", "text": ROOT, "evidence": quote("port = 7777")}, *clients)
    rig.break_judge(lambda q: isinstance(q, StillFollows) and YesNo(yes=True, judge="scripted"))
    request = rig.file("The gateway listens on port 9000.", quote("port = 9000"), corrects=root)

    with rig.database.connect() as db:
        rig.runner.step(Writer.take_over(db, rig.wiki), rig.wiki)
    assert len(rig.texts("doubted")) == 60 - QUESTIONS_A_COMMIT
    assert requests.get_request(rig.context, rig.wiki, request.id).status == "judging"

    assert rig.finish(request).status == "done"
    assert len(rig.texts()) == 61


def test_confirming_a_fact_does_not_set_it_against_its_own_dependent(rig):
    new = "The payment timeout is 45 seconds."
    root, _ = rig.load(
        {"key": "root", "text": "The payment timeout is 30 seconds."},
        {"text": "The payment timeout makes a checkout wait 30 seconds.", "rests_on": ["root"]},
    )
    rig.submit(new, said(new), corrects=root)
    confirmed = rig.submit(new, quote("PAYMENT_TIMEOUT_SECONDS = 45"))

    assert (confirmed.outcome, confirmed.fact_ids) == ("confirmed", [root])
    assert rig.texts() == [new]
    assert len(rig.texts("doubted")) == 1


def test_an_inference_that_only_repeats_its_premise_is_told_so(rig):
    text = "The logo is blue."
    assert "only repeats" in rig.submit(text, rests_on=rig.load(text)).reason


def test_a_conclusion_is_no_rival_of_its_premise(rig):
    rig.judge_all()
    premise = rig.add("The mailer retries 3 times.", standing("RETRIES = 3"))
    rig.judge_all("contradict", support=None)
    [fact] = rig.submit("The mailer makes 4 attempts in all.", rests_on=[premise]).fact_ids
    assert rig.answer("support", "yes").outcome == "confirmed"
    rig.judge_all("contradict")
    rig.submit("The mailer retries 3 times.", standing("RETRIES = 3"))
    assert (rig.statuses([premise, fact]), rig.questions()) == (["active", "active"], [])
