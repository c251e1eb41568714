"""The order of hits, given their scores."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.domain.fields import now
from wikifact.domain.views import FactView
from wikifact.search.ranking import holds_literally, rank, reranked
from wikifact.store.candidates import Candidate


def near(text, similarity=0.5, typicality=None, status="active"):
    fact = FactView(
        id=text,
        text=text,
        status=status,
        confidence=1,
        version=1,
        reason=None,
        source="test",
        checked_at=now(),
        replaced_by=None,
    )
    return Candidate(fact, text, 0.5, similarity, typicality)


def order(ranked):
    return [candidate.fact.id for _, candidate in ranked]


@pytest.mark.parametrize(
    ("text", "query", "holds"),
    [
        ("The PORT  is\n80.", "port is 80", True),
        ("Support for the port.", "port", True),
        ("Support and ports.", "port", False),
        ("It listens on 8080.", "80", False),
        ("Run rm -rf now.", "-rf", True),
        ("See src/search_index.py.", "index.py", True),
        ("缓存每天凌晨清空", "凌晨", True),
        ("Кэширование", "кэш", False),
        ("Die STRASSE", "straße", True),
    ],
)
def test_a_literal_match_ignores_case_and_spacing_but_not_the_ends_of_words(text, query, holds):
    assert holds_literally(text, query) is holds


@given(st.text(), st.text(min_size=1).filter(str.split), st.text())
def test_a_text_holds_any_query_that_stands_in_it_between_spaces(before, query, after):
    assert holds_literally(f"{before} {query} {after}", query)


def test_of_two_equally_near_facts_the_less_typical_comes_first():
    assert order(rank("q", [near("a", typicality=0.8), near("b", typicality=0.4)])) == ["b", "a"]


def test_typicality_gives_no_advantage_over_a_fact_that_waits_for_its_vector():
    [(first, _), (second, _)] = rank("q", [near("a", typicality=0.8), near("b", similarity=None)])
    assert first == pytest.approx(second)


@pytest.mark.parametrize("chance", [0, 0.001, 0.5, 1])
def test_a_doubted_fact_stays_below_its_active_equal_after_reranking(chance):
    ranked = rank("q", [near("a", status="doubted"), near("b")])
    assert order(reranked(ranked, [chance, chance])) == ["b", "a"]


def test_a_sure_reranker_overturns_a_small_lead_but_not_a_literal_match():
    ranked = rank("q", [near("a", 0.6), near("b", 0.5), near("the q", 0.5)])
    assert order(reranked(ranked, [0.05, 0.05, 0.95])) == ["the q", "b", "a"]
