"""The rules of who decides, with no database and no judge."""

from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pydantic import ValidationError

from wikifact.domain import evidence, precedence, questions
from wikifact.domain.claim import Claim, FromDocument
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
MAIN = ("main",)
OLD, NEW = "The port is 7777.", "The port is 9999."


def piece(text="PORT = 7777", ref="config.py:2", kind="file", **more):
    return Evidence(kind=kind, ref=ref, text=text, **more)


def cite(fact, *pieces, **more):
    """Pieces that came together, after all that the fact has."""
    held = {"version": fact.version, "support": 0.9} | more
    held["observed_at"] = NOON + timedelta(seconds=len(fact.evidence))
    fact.evidence += [Reference(**one.model_dump() | held) for one in pieces]
    return fact


def fact_of(*pieces, text=OLD):
    fact = Fact("f_one", NOON)
    fact.add_version(text, "created", "r_one")
    return cite(fact, *pieces)


def revised(fact, text, *pieces, cause="corrected", **more):
    if cause == "corrected":
        fact.spend_evidence("replaced")
    fact.add_version(text, cause, "r_two")
    return cite(fact, *pieces, **more)


def claim_of(*pieces, text=NEW, **more):
    return Claim(text, list(pieces), [], NOON + timedelta(days=1), **more)


def action(claim, fact, basis="sure judge"):
    return precedence.on_conflict(claim, fact, basis, MAIN).action


@st.composite
def any_piece(draw, checked=None):
    """As the pipeline holds it: only a file's quote on the default branch is checked."""
    stands = draw(st.booleans()) if checked is None else checked
    kinds = ["file", "document"] + ([] if stands else ["user", "command", "url"])
    return piece(
        draw(st.sampled_from(["PORT = 7777", "PORT = 9999", "listen()"])),
        draw(st.sampled_from(["config.py:2", "lib/config.py:2", "app.py:9"])),
        draw(st.sampled_from(kinds)),
        checked=stands,
        repo=draw(st.sampled_from([None, "acme/shop", "acme/admin"])),
        branch=draw(st.sampled_from([None, "main"] + ([] if stands else ["uncommitted"]))),
        observed_at=draw(st.sampled_from([None, NOON - timedelta(days=30)])),
    )


PIECES = st.lists(any_piece(), max_size=3)
STANDING = st.builds(lambda one, more: fact_of(one, *more), any_piece(True), PIECES)
BASES = st.sampled_from(get_args(precedence.Basis))
WORDS = st.lists(st.sampled_from(["cache", "not", "wins", "disk", "30", ".env"]), min_size=1)
TEXTS = WORDS.map(" ".join)


@given(STANDING, PIECES, st.sampled_from(["source", "sure judge", "unsure judge"]))
def test_only_a_submitter_ever_replaces_a_standing_fact(fact, pieces, basis):
    assert action(claim_of(*pieces), fact, basis) != "replace"


@given(STANDING, any_piece(False), PIECES, BASES, st.booleans())
def test_a_claim_with_an_unchecked_quote_is_never_active_against_a_standing_fact(
    fact, unchecked, more, basis, named
):
    claim = claim_of(unchecked, *more, corrects=fact if named else None)
    assert action(claim, fact, basis) in ("hold", "outdated")


@given(STANDING, PIECES, BASES)
def test_no_ingest_replaces_a_standing_fact(fact, pieces, basis):
    claim = claim_of(*pieces, corrects=fact, ingested=FromDocument(True, frozenset()))
    assert action(claim, fact, basis) != "replace"


@given(PIECES, PIECES)
def test_an_unsure_judge_neither_replaces_nor_refuses(held, pieces):
    assert action(claim_of(*pieces), fact_of(*held), "unsure judge") in ("ask", "hold")


@given(st.lists(any_piece(), min_size=1), PIECES, BASES)
def test_work_on_a_branch_replaces_no_shared_fact(held, more, basis):
    assume(all(one.branch != "uncommitted" for one in held))
    fact = fact_of(*held)
    claim = claim_of(piece(branch="uncommitted"), *more, corrects=fact)
    assert action(claim, fact, basis) != "replace"


def test_a_standing_correction_replaces_the_standing_fact_that_it_names():
    fact, new = fact_of(piece(checked=True)), piece("PORT = 9999", "deploy.py:1", checked=True)
    assert action(claim_of(new, corrects=fact), fact, "submitter") == "replace"
    assert action(claim_of(new), fact) == "ask"


def test_a_fact_with_nothing_to_check_is_replaced_by_a_sure_judge_on_newer_evidence():
    fact = fact_of(piece(OLD, "chat", "user"))
    assert action(claim_of(piece(NEW, "chat", "user")), fact) == "replace"
    earlier = piece(NEW, "chat", "user", observed_at=NOON - timedelta(days=1))
    assert action(claim_of(earlier), fact) == "outdated"


@pytest.mark.parametrize("other", [{"ref": "admin/config.py:2"}, {"repo": "acme/admin"}])
def test_an_unchecked_quote_is_protected_from_another_package(other):
    claim = claim_of(piece("PORT = 9999", **other))
    assert action(claim, fact_of(piece(repo="acme/shop"))) == "ask"


@given(TEXTS, TEXTS, st.sampled_from(get_args(precedence.Agreement)), st.booleans())
def test_a_standing_wording_gives_way_only_to_one_that_spells_it_out(old, new, judged, checked):
    fact, claim = fact_of(piece(checked=True), text=old), claim_of(piece(checked=checked), text=new)
    if precedence.on_agreement(claim, fact, judged) == "refine":
        assert checked
        assert f" {old} " in f" {new} "
    assert precedence.may_absorb(new, fact) == (f" {old} " in f" {new} ")


@pytest.mark.parametrize(
    ("new", "judged", "left"),
    [
        ("blinker is optional: without it, signals are fakes.", "repeat", "refine"),
        ("blinker is optional since 2.3.", "covered", "refine"),
        ("blinker is not required.", "repeat", "repeat"),
        ("Signals need no extra package, and then send nothing to any receiver.", "repeat", "both"),
    ],
)
def test_a_claim_that_adds_something_is_no_repeat(new, judged, left):
    fact = fact_of(piece(), text="blinker is optional.")
    assert precedence.on_agreement(claim_of(piece(), text=new), fact, judged) == left


@given(
    st.sampled_from(["supported", "refuted", "insufficient"]),
    st.floats(0, 1),
    st.sampled_from([None, "of the source"]),
)
def test_an_unsure_judge_refuses_no_claim(verdict, score, edit):
    wanted = "accept" if verdict == "supported" and edit else "hold"
    assert precedence.on_support(verdict, False, score, edit) == wanted


@pytest.mark.parametrize(
    ("verdict", "sure", "score", "decision"),
    [
        ("insufficient", False, 0.3, "accept"),
        ("insufficient", False, 0.05, "hold"),
        ("insufficient", False, 0.5, "hold"),
        ("refuted", False, 0.3, "hold"),
        ("refuted", True, 0.01, "refuse"),
    ],
)
def test_the_new_value_of_an_accepted_setting_need_only_be_plausible(
    verdict, sure, score, decision
):
    assert precedence.on_support(verdict, sure, score, "of an accepted value") == decision


def test_a_fact_is_retracted_freely_only_once_all_its_quotes_are_gone():
    fact = fact_of(piece(), piece("listen()", "app.py:9"))
    fact.doubts["source"] = "changed"
    fact.amend_quote(0, state="vanished")
    assert not precedence.retracts_freely(fact)
    fact.amend_quote(1, anchored=False)
    assert precedence.retracts_freely(fact)


# places


@pytest.mark.parametrize(
    ("one", "other", "same", "package"),
    [
        ("src/app.py:3", "./src/app.py#L9-L12", True, False),
        ("src\\app.py:3", "src/app.py:4:1", True, False),
        ("/home/ada/shop/src/app.py", "src/app.py:3", True, False),
        ("shop-1.4.2.dist-info/METADATA:3", "shop-2.0.dist-info/METADATA:3", True, False),
        ("apps/shop/.env:1", "apps/admin/.env:1", False, True),
        ("shop/app.py", "app.py", False, True),
        ("/srv/myapp.py", "app.py", False, False),
    ],
)
def test_two_refs_are_one_file_or_two_packages(one, other, same, package):
    assert evidence.same_file(piece(ref=one), piece(ref=other)) == same
    assert evidence.other_package(piece(ref=one), piece(ref=other)) == package


@given(any_piece(), any_piece())
def test_places_compare_alike_either_way_round(one, other):
    for compare in (evidence.same_file, evidence.other_package, evidence.shares_a_line):
        assert compare(one, other) == compare(other, one)
    assert not (evidence.same_file(one, other) and evidence.other_package(one, other))


def test_evidence_with_no_repository_matches_any():
    assert evidence.same_file(piece(), piece(repo="acme/shop"))
    assert not evidence.same_file(piece(repo="acme/admin"), piece(repo="acme/shop"))


@pytest.mark.parametrize(("other", "same"), [("App", True), ("App.run_all", False), (None, False)])
def test_a_symbol_matches_what_encloses_it_and_not_its_namesakes(other, same):
    assert evidence.same_symbol(piece(symbol="App.run"), piece(symbol=other)) == same


# inventions


def test_an_invented_quote_taints_those_that_came_with_it_and_no_others():
    fact = fact_of(piece(), piece("import os"))
    assert not precedence.is_invented(fact)
    fact.amend_quote(0, anchored=False)
    assert precedence.is_invented(fact)
    assert not precedence.is_invented(cite(fact, piece("listen()")))


def test_an_invented_refinement_is_not_carried_by_the_earlier_quote():
    fact = fact_of(piece(checked=True))
    revised(fact, f"{OLD} It is open.", piece("OPEN = 1"), cause="refined", anchored=False)
    assert precedence.is_invented(fact)
    assert precedence.wording_to_return(fact).text == OLD


@given(st.lists(st.sampled_from(["found", "unseen", "invented"]), min_size=1, max_size=5))
def test_what_returns_is_the_last_real_wording_and_only_if_its_quote_was_found(fates):
    fact = Fact("f_one", NOON)
    for n, fate in enumerate([*fates, "invented"]):
        revised(fact, f"The port is {n}.", piece(f"PORT = {n}"), anchored=fate != "invented")
    for n, fate in enumerate(fates):
        fact.amend_quote(n, checked=fate == "found")

    real = [n for n, fate in enumerate(fates) if fate != "invented"]
    wanted = fact.versions[real[-1]] if real and fates[real[-1]] == "found" else None
    assert precedence.wording_to_return(fact) == wanted


# questions


@given(STANDING, PIECES)
def test_a_relation_with_a_standing_fact_is_for_others_unless_the_claim_stands(older, pieces):
    asked = questions.posed("q_one", "relation", [older, fact_of(*pieces, text=NEW)], [])
    assert (asked.fact, asked.claim) == (OLD, NEW)
    assert asked.for_others == (not pieces or not all(one.checked for one in pieces))


@pytest.mark.parametrize(
    ("fate", "diff"),
    [
        ({"state": "vanished"}, "--- config.py:2: these lines are gone\n-a = 1\n-b = 2"),
        (
            {"anchored": False},
            "--- config.py:2: these lines were never in the file\n-a = 1\n-b = 2",
        ),
        (
            {"state": "vanished", "now_reads": "a = 1\nb = 3", "now_at": "new.py:5"},
            "--- config.py:2\n+++ new.py:5\n a = 1\n-b = 2\n+b = 3",
        ),
    ],
)
def test_a_changed_question_shows_what_became_of_the_quote(fate, diff):
    fact = fact_of(piece("a = 1\nb = 2"))
    fact.amend_quote(0, **fate)
    fact.doubts["source"] = "changed"
    asked = questions.posed("q_one", "changed", [fact], [])
    assert (asked.diff, asked.evidence) == (diff, [])
    assert asked.for_others == ("anchored" in fate)


@pytest.mark.parametrize(("sent", "choice"), [(" Yes ", "yes"), (False, "false")])
def test_a_loosely_spelt_choice_is_understood(sent, choice):
    assert questions.Answer(question="q_0123456789ab", choice=sent).choice == choice


def test_a_rewording_needs_its_text():
    with pytest.raises(ValidationError, match="new wording"):
        questions.Answer(question="q_0123456789ab", choice="reword", text=" ")
