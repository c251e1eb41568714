"""What is said and asked about a conclusion that may conflict with a quoted fact."""

from types import SimpleNamespace

import pytest

from rig import standing
from wikifact import render
from wikifact.domain import precedence
from wikifact.usecases import facts

DOT, COLON = 'sep = "."', 'sep = ":"'


@pytest.fixture
def wiki(rig):
    rig.judge_all()
    premise = rig.add("The default separator is a dot.", standing(DOT, "signer.py:3"))
    told = "The signature is appended after a dot."
    rig.add(told, standing(told, "docs/signer.md:16"))
    rig.judge_all("contradict", sure=False)
    request = rig.submit("A token can be split at its last dot.", rests_on=[premise])
    rig.judge_all()
    return SimpleNamespace(premise=premise, request=request, conclusion=request.fact_ids[0])


def correct(rig, wiki):
    request = rig.submit("The default separator is a colon.", standing(COLON, "signer.py:3"))
    assert (request.outcome, request.fact_ids[0]) == ("corrected", wiki.premise)


def test_a_judge_that_could_not_tell_is_reported_as_that(rig, wiki):
    assert render.request(wiki.request).splitlines() == [
        f"[{wiki.request.id}] doubted {wiki.conclusion}: kept as unverified; a question is open"
        f" with {wiki.request.fact_ids[1]}: the judge could not tell whether both can be true",
        "  Another reader will decide, since the fact's quote stands and your claim has none.",
    ]
    assert rig.fact(wiki.conclusion).reason.startswith("unverified: it may conflict with a fact")


def test_a_claim_that_an_earlier_release_held_is_still_held(rig, wiki):
    fact = facts.whole_fact(rig.context, rig.wiki, wiki.conclusion)
    fact.doubts["unverified"] = "unverified: it conflicts with a fact"
    assert precedence.is_held(fact)


def test_a_premise_that_is_corrected_gives_its_old_conclusion_no_confidence(rig, wiki):
    rig.look({DOT: "vanished"})
    assert rig.fact(wiki.conclusion).confidence > 0
    correct(rig, wiki)
    assert rig.fact(wiki.conclusion).confidence == 0
    rig.answer("changed", "holds")
    assert rig.fact(wiki.conclusion).confidence > 0


def test_whether_the_claim_is_still_true_is_asked_before_its_relation(rig, wiki):
    rig.look({DOT: "vanished"})
    correct(rig, wiki)
    first = rig.listing(limit=1)
    second = rig.listing(limit=1, cursor=first.next)
    assert [page.questions[0].kind for page in (first, second)] == ["changed", "relation"]
    assert second.next is None
    rig.answer("changed", "false")
    assert rig.questions() == []
