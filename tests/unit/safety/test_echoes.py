import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact import render
from wikifact.domain.evidence import Evidence
from wikifact.domain.fields import now
from wikifact.domain.views import FactView
from wikifact.safety.echoes import without_echoes


def left_of(text, kind="document", ref="notes.md"):
    kept = without_echoes(Evidence(kind=kind, ref=ref, text=text))
    return kept and kept.text


@given(st.text(min_size=1), st.text(min_size=1))
def test_a_hit_is_known_as_an_echo_whatever_the_fact_says(text, source):
    fact = FactView(
        id="f_0123456789ab",
        text=text,
        status="active",
        confidence=0.9,
        version=1,
        reason=None,
        source=source,
        checked_at=now(),
        replaced_by=None,
    )
    assert left_of(f"port = 80\n{render.fact_line(fact)}\nhost = a") == "port = 80\nhost = a"


def test_a_quote_that_merely_equals_a_fact_is_no_echo():
    assert left_of("The gateway listens on port 7777.") == "The gateway listens on port 7777."


@pytest.mark.parametrize("ref", ["wikifact search port", "f_0123456789ab", "mcp__wikifact__search"])
def test_the_wiki_is_no_source(ref):
    assert left_of("The port is 80.", "command", ref) is None


def test_an_agents_reasoning_is_removed_and_a_users_words_stay():
    assert left_of("<thinking>It must be 80.</thinking>port = 81") == "port = 81"
    assert left_of("I've verified that it is 80.\nport = 81", "command") == "port = 81"
    assert left_of("It is 80.", "user", "assistant") is None
    assert left_of("I checked, we use pnpm.", "user", "chat") == "I checked, we use pnpm."
