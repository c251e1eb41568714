from hypothesis import given
from hypothesis import strategies as st

from wikifact.domain.confidence import own_confidence, reweigh
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.fields import now


def reference(text, ref, kind="file"):
    return Reference(kind=kind, ref=ref, text=text, observed_at=now(), version=1, support=1)


def confidence_of(*evidence, **more):
    return own_confidence(Fact("f", now(), evidence=list(evidence), support=1, **more))


def test_the_documented_figures():
    code, user = reference("a = 1", "a.py:1"), reference("a is one", "chat", "user")
    assert confidence_of(code) == 0.9
    assert confidence_of(code, user) == 0.943
    assert confidence_of(code, doubts={"disputed": "why"}) == 0.45
    assert confidence_of(code, retirement="why") == 0
    assert confidence_of() == 0.6


def test_the_same_words_or_the_same_source_count_once():
    code = reference("a = 1", "a.py:1")
    assert confidence_of(code, reference("A  =  1", "b.py:1"), reference("x", "./a.py:7")) == 0.9


@given(st.lists(st.tuples(st.floats(0, 1), st.sets(st.integers(0, 7))), min_size=8, max_size=8))
def test_a_fact_is_exactly_as_sure_as_the_weakest_that_it_rests_on_even_in_cycles(graph):
    facts = {
        str(n): Fact(str(n), now(), support=support, premises={str(p): "" for p in premises})
        for n, (support, premises) in enumerate(graph)
    }
    reweigh(facts.values(), facts)

    for fact in facts.values():
        upstream = {fact.id}
        for _ in facts:
            upstream |= {premise for name in upstream for premise in facts[name].premises}
        assert fact.confidence == min(own_confidence(facts[name]) for name in upstream)
