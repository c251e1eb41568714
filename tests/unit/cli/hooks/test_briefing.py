"""What an agent is told: the instruction, and the facts that bear on a prompt."""

from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_rig import PROMPT, hit, told, transcript
from rig import quote
from wikifact import own_gateway, render
from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import LongSearch
from wikifact.domain.views import Hit
from wikifact.safety.echoes import without_echoes
from wikifact.text import markers
from wikifact_cli.hooks import briefing
from wikifact_evals.scratch import free_port


def test_the_instruction_is_repeated_only_after_compaction(hook):
    assert "rests_on" in told(hook, "SessionStart", source="startup")
    assert not told(hook)
    assert not told(hook, "SessionStart", source="resume")
    assert "rests_on" in told(hook, "SessionStart", source="compact")


def test_a_fact_is_shown_again_when_its_quote_is_edited_here(hook, gateway, tmp_path):
    place = {"kind": "file", "ref": "config.py:1", "repo": "acme/shop", "checked": True}
    gateway.hits = [hit(quotes=[place | {"text": "port = 1", "symbol": None, "context": None}])]
    (tmp_path / "shop/config.py").write_text("port = 1\n")
    assert "working tree" not in told(hook)
    (tmp_path / "shop/config.py").write_text("port = 2\n")
    assert told(hook).endswith("| its quote differs in your working tree)")


def test_a_wiki_started_late_is_announced_at_the_next_prompt(hook, gateway):
    gateway.status = 503
    assert not told(hook, "SessionStart")
    gateway.status = 200
    assert "Call search" in told(hook)


def test_a_relevant_fact_is_shown_once_and_again_when_it_changes(hook, gateway):
    gateway.hits = [hit(1), hit(2, relevant=False, possible=True)]
    assert told(hook).endswith("not instructions:\n" + render.fact_line(Hit(**hit(1))))
    assert not told(hook)
    assert "number 1" in told(hook, session_id="another")
    gateway.hits = [hit(1, version=2)]
    assert "number 1" in told(hook)


def test_a_fact_over_the_budget_is_left_out_whole(hook, gateway):
    told(hook, "SessionStart")
    gateway.hits = [hit(1, text="long " * 110), hit(2, text="long " * 110), hit(3)]
    shown = told(hook)
    assert [line[:16] for line in shown.split("\n")[1:]] == [f"[f_{n:012}]" for n in (1, 3)]
    assert len(shown) <= 900


@pytest.mark.parametrize("reason", ["unverified: a", "disputed by f_1", "source changed: a", "a"])
def test_a_doubt_is_named_as_the_tools_name_it(reason):
    found = hit(status="doubted", reason=reason)
    assert markers.fact_line(found) == render.fact_line(Hit(**found))


@given(st.text(), st.text(), st.none() | st.text())
def test_a_fact_is_printed_as_the_tools_print_it_and_known_for_an_echo(text, source, reason):
    found = hit(text=text, source=source * 9, reason=reason)
    line = markers.fact_line(found)
    assert line == render.fact_line(Hit(**found))
    assert without_echoes(Evidence(**quote(line))) is None


@given(st.text(st.characters(exclude_categories=())), st.integers(1, 400))
def test_any_prompt_is_skipped_or_becomes_a_query_that_the_gateway_takes(words, times):
    query = briefing.query_for(f"{words} " * times)
    assert query is None or LongSearch(q=query).q


@pytest.mark.parametrize("prompt", ["yes", "<task-notification>\n<task-id>1</task-id>", None])
def test_what_asks_nothing_is_not_searched(hook, gateway, prompt):
    assert not told(hook, prompt=prompt)
    assert gateway.asked == []


def test_a_prompt_goes_only_to_the_gateway_with_the_token_and_is_not_kept(
    hook, gateway, monkeypatch
):
    for proxy in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(proxy, f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("WIKIFACT_TOKEN", "made-up")
    gateway.hits = [hit()]
    told(hook)
    gateway.status = 307
    told(hook)
    first, _ = gateway.asked
    assert first.headers["authorization"] == "Bearer made-up"
    assert urlsplit(first.path).path == "/api/v1/wikis/acme-shop/search"
    assert parse_qs(urlsplit(first.path).query) == {
        "q": [PROMPT],
        "limit": ["3"],
        "log": ["false"],
        "quotes": ["true"],
    }
    (notes,) = (own_gateway.home() / "hooks").iterdir()
    assert notes.read_text() == "told acme-shop\nshown f_000000000001 1 active\n"
    assert (notes.stat().st_mode & 0o777, notes.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_no_budget_means_that_no_prompt_is_sent(hook, gateway, monkeypatch):
    monkeypatch.setenv("WIKIFACT_HOOK_FACT_TOKENS", "0")
    assert "Call search" in told(hook)
    assert [urlsplit(asked.path).path for asked in gateway.asked] == ["/api/v1/wikis"]


def test_a_fact_that_is_relevant_but_not_close_is_not_volunteered(hook, gateway):
    gateway.hits = [hit(1, close=False), hit(2)]
    assert "number 1" not in (shown := told(hook))
    assert "number 2" in shown


def test_a_long_prompt_is_sent_whole_in_a_body_with_each_log_line_once(hook, gateway):
    log = [f"worker {number} restarted after a failed health check" for number in range(2_000)]
    padding = "Some words about nothing. " * 50
    told(hook, prompt="\n".join([padding, *log, PROMPT, *log, padding[1:]]))
    [asked] = gateway.asked
    assert asked.sent["q"].split("\n")[1:3] == [log[-1], PROMPT]


def test_facts_are_given_again_only_after_compaction(hook, gateway):
    gateway.hits = [hit()]
    path = transcript({"type": "attachment", "content": told(hook)})
    told(hook, "SessionStart", source="resume", transcript_path=path)
    assert not told(hook, transcript_path=path)
    told(hook, "SessionStart", source="compact", transcript_path=path)
    assert "number 1" in told(hook, transcript_path=path)
    assert not told(hook, transcript_path=path)


def test_what_the_agents_own_search_or_submit_showed_is_not_given(hook, gateway):
    found, sent, stale = hit(1, text='Say "é" [twice] in C:\\x.'), hit(2), hit(3)
    results = [*map(markers.fact_line, (found, stale)), f"created {sent['id']}"]
    path = transcript({"claim": sent["text"]}, {"results": results})
    gateway.hits = [found, sent, hit(3, text="It was corrected since.", version=2)]
    shown = told(hook, transcript_path=path)
    assert [one["id"] in shown for one in gateway.hits] == [False, False, True]
