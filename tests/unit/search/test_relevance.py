"""Which hits are relevant, and which queries are one question."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.domain.fields import now
from wikifact.domain.views import FactView
from wikifact.embedding import Embedding
from wikifact.search.gaps import same_question
from wikifact.search.relevance import is_talk, marks
from wikifact.settings import Settings
from wikifact.store.candidates import Candidate

DEFAULT = Embedding(f"{Settings.model_fields['embedding_model'].default} (384 dimensions)", [1])
SHARES = st.floats(0, 1)


def is_relevant(query, text, keyword, similarity, vector=DEFAULT):
    fact = FactView(
        id="f_1",
        text=text,
        status="active",
        confidence=1,
        version=1,
        reason=None,
        source="import",
        checked_at=now(),
        replaced_by=None,
    )
    [mark] = marks(query, vector, [(1, Candidate(fact, text, keyword, similarity))])
    return mark.relevant


def test_a_near_vector_is_enough_with_no_word_in_common():
    assert is_relevant("can I bring my car", "Automobiles are prohibited.", 0, 0.75)
    assert not is_relevant("can I bring my car", "Automobiles are prohibited.", 0, 0.3)


@pytest.mark.parametrize("vector", [None, Embedding("intfloat/e5-small-v2 (384 dimensions)", [1])])
def test_without_the_calibrated_model_only_keywords_count(vector):
    assert not is_relevant("holiday calendar", "Billing uses Postgres.", 0, 0.85, vector)
    assert is_relevant("billing", "Billing uses Postgres.", 1, 0.1, vector)


def test_a_fact_that_waits_for_its_vector_is_judged_by_keywords():
    assert is_relevant("billing postgres", "Billing uses Postgres.", 1, None)


def test_texts_in_a_script_that_the_model_cannot_read_are_judged_by_keywords():
    assert not is_relevant("какая завтра погода", "Кэш очищается ночью", 0, 0.8)
    assert is_relevant("кэш", "Кэш очищается ночью", 1, 0.1)


@pytest.mark.parametrize("talk", ["ok", "Yes, please!", "continue", "do it", "спасибо"])
def test_talk_has_no_relevant_hit_even_in_a_fact_that_holds_its_words(talk):
    assert is_talk(talk)
    assert not is_relevant(talk, f"The prompt accepts {talk} as an answer.", 1, 0.6)


def test_bare_punctuation_is_relevant_only_to_a_fact_that_holds_it():
    assert is_relevant('"', 'Names holding a " are refused.', 0, 0.1)
    assert not is_relevant('"', "Names are short.", 0, 0.9)


def test_words_that_long_texts_share_by_chance_do_not_count():
    def padded(letter, count):
        return " ".join(["alpha beta gamma delta", *(letter * n for n in range(3, count))])

    assert is_relevant(padded("x", 8), padded("z", 8), 0.1, 0.2)
    assert not is_relevant(padded("x", 90), padded("z", 40), 0.1, 0.2)


@given(st.text(min_size=1), st.text(), SHARES, SHARES, SHARES)
def test_a_nearer_hit_is_never_less_relevant(query, text, keyword, similarity, more):
    before = is_relevant(query, text, keyword, similarity)
    assert is_relevant(query, text, keyword + more, similarity + more) >= before


@pytest.mark.parametrize(
    ("one", "other", "similarity", "same"),
    [
        ("gateway port", "What is the port of the gateway?", None, True),
        ("gateway port", "which port does the gateway listen on", None, True),
        ("gateway port", "gateway port forwarding rules in staging", None, False),
        ("gateway port", "console port", 0.8, False),
        ("gateway port", "console port", None, False),
        ("when does the nightly export run", "nightly export schedule", 0.8, True),
        ("nightly export format", "nightly export schedule", 0.8, False),
        ("who deploys the gateway", "when is the gateway deployed", 0.9, False),
        ("port", "gateway port", 0.9, False),
        ("status of ticket 4012", "status of ticket 4013", 0.99, False),
        ("colour of the logo", "color of the logo", 0.99, True),
    ],
)
def test_added_words_reword_a_question_more_easily_than_swapped_ones(one, other, similarity, same):
    assert same_question(one, other, similarity) is same


@given(st.text(), st.text(), st.none() | SHARES)
def test_rewording_is_reflexive_and_symmetric(one, other, similarity):
    assert same_question(one, one, similarity)
    assert same_question(one, other, similarity) == same_question(other, one, similarity)
