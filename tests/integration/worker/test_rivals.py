"""A claim that conflicts with a fact and may not replace it, and the ways out but an answer."""

from dataclasses import replace

import pytest

from rig import quote, said
from wikifact.domain.inputs import Keep
from wikifact.usecases import facts
from wikifact_worker.judges.questions import (
    MatchScope,
    Relate,
    RelationAnswer,
    ScopeAnswer,
    Support,
)

THIRTY, SIXTY = "The timeout is 30 s.", "The timeout is 60 s."
CODE = quote("timeout_seconds = 30")
README = quote(SIXTY, "README.md:8", "document")


@pytest.fixture
def dispute(rig):
    held = rig.add(THIRTY, CODE)
    request = rig.submit(SIXTY, README)
    assert request.outcome == "doubted"
    return held, request.fact_ids[0]


def unsure_of(kind, **answer):
    def fault(question):
        if isinstance(question, MatchScope) and kind is Relate:
            return ScopeAnswer(matches=tuple(range(len(question.candidates))), judge="scripted")
        if isinstance(question, kind):
            return replace(question.unanswered("scripted", ""), **answer)
        return None

    return fault


def test_a_document_only_asks_about_what_code_showed(rig, dispute):
    held, rival = dispute
    assert rig.statuses(dispute) == ["active", "doubted"]
    assert (rig.fact(held).text, rig.fact(held).rivals) == (THIRTY, [rival])
    assert rival in rig.search("timeout 30").hits[0].reason


def test_an_unmerged_branch_waits_until_the_claim_comes_from_the_default_one(rig):
    held = rig.add(THIRTY, CODE)
    request = rig.submit(SIXTY, quote("timeout_seconds = 60", branch="try-longer"))
    assert (request.outcome, rig.fact(held).text) == ("created", THIRTY)

    rig.submit(SIXTY, quote("timeout_seconds = 60", branch="origin/main"))
    assert (rig.texts(), rig.texts("doubted")) == ([SIXTY], [])
    assert rig.fact(held).text == SIXTY


def test_fresh_support_settles_a_dispute(rig, dispute):
    held, rival = dispute
    rig.submit(THIRTY, CODE)
    assert rig.statuses(dispute) == ["active", "retired"]
    assert rig.fact(rival).replaced_by == held


@pytest.mark.parametrize(("keep", "rival_ends"), [("this", "retired"), ("both", "active")])
def test_an_admin_settles_a_dispute_without_the_judge(rig, dispute, keep, rival_ends):
    request = rig.finish(facts.keep(rig.context, rig.wiki, dispute[0], Keep(keep=keep)))
    assert request.trace == []
    rig.finish(facts.cleanup(rig.context, rig.wiki))
    assert rig.statuses(dispute) == ["active", rival_ends]


@pytest.mark.parametrize("sure", [True, False])
def test_rejudge_does_not_let_a_newer_document_win_by_age(rig, dispute, sure):
    rig.break_judge(unsure_of(Relate, relation="contradict", sure=sure))
    rig.finish(facts.rejudge(rig.context, rig.wiki))
    assert rig.statuses(dispute) == ["active", "doubted"]


def test_cleanup_leaves_a_dispute_alone(rig, dispute):
    rig.finish(facts.cleanup(rig.context, rig.wiki))
    assert rig.statuses(dispute) == ["active", "doubted"]


def test_an_unsure_contradiction_asks_and_lowers_neither(rig):
    first, second = "Billing uses Postgres.", "Billing uses Redis for locks."
    rig.add(first)
    rig.break_judge(unsure_of(Relate, relation="contradict"))
    rig.submit(second, said(second))
    assert rig.texts() == [first, second]
    assert [(q.fact, q.claim) for q in rig.questions()] == [(first, second)]


def test_values_of_different_keys_in_one_file_coexist_whatever_the_judge_says(rig):
    held = rig.add(THIRTY, CODE)
    rig.break_judge(unsure_of(Relate, relation="contradict", sure=True))
    other = ("Results are kept for 500 seconds.", quote("keep_results_seconds = 500"))
    assert rig.submit(*other).outcome == "created"
    rig.finish(facts.cleanup(rig.context, rig.wiki))
    assert rig.texts() == [THIRTY, other[0]]
    assert rig.submit(SIXTY, quote("timeout_seconds = 60")).fact_ids == [held]


def test_quoting_a_facts_own_line_changed_is_a_hint_and_another_line_is_not(rig):
    held = rig.add(THIRTY, CODE)

    def sure_only_when_hinted(question):
        if isinstance(question, Relate):
            kind = "contradict" if question.hinted else "unrelated"
            return RelationAnswer(relation=kind, judge="scripted")
        return None

    rig.break_judge(sure_only_when_hinted)
    assert rig.submit(SIXTY, quote("timeout_seconds = 60", "other.py:1")).outcome == "created"
    assert rig.submit("The timeout is 90 s.", quote("timeout_seconds = 90")).fact_ids[0] == held


def test_rejudge_settles_what_a_weaker_judge_left_in_doubt(rig):
    held = rig.add(THIRTY, CODE)
    rig.add("Billing uses Postgres.")
    rig.break_judge(unsure_of(Support))
    rig.submit(SIXTY, quote("timeout_seconds = 60"))
    rig.submit("The pool has 9 slots.", quote("pool_slots = 4"))
    assert rig.fact(held).text == THIRTY
    rig.break_judge(unsure_of(Relate, relation="contradict"))
    rig.submit("Billing uses Redis for locks.", said("Billing uses Redis for locks."))
    assert {q.kind for q in rig.questions()} >= {"support", "relation"}

    rig.runner.judge = rig.real_judge
    assert rig.finish(facts.rejudge(rig.context, rig.wiki)).status == "done"

    assert rig.texts() == [SIXTY, "Billing uses Postgres.", "Billing uses Redis for locks."]
    assert rig.texts("doubted") == rig.questions() == []
    assert rig.fact(held).text == SIXTY
