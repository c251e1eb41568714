"""Every tool's reply is one that an agent program passes on whole, and nothing is out of reach."""

import re
from types import SimpleNamespace

import pytest

from mcp_rig import call, session
from page_rig import Book
from rig import quote
from wikifact.domain import limits
from wikifact.errors import Conflict
from wikifact_gateway.backend import Direct
from wikifact_gateway.tools import create_server
from wikifact_gateway.tools.facts import DEFAULT_TOOLS
from wikifact_gateway.tools.kirograph import KIROGRAPH_TOOLS
from wikifact_gateway.tools.pages import PAGE_TOOLS

LONG = {"english": "the crane lifts " * 120, "chinese": "港口的起重机" * 320}


@pytest.fixture
def rig(rig, monkeypatch):
    plain = rig.without_embedder()
    plain.judge_all(support=None)
    plain.work_when_notified(monkeypatch)
    return plain


def reply(toolset, backend, tool, **arguments):
    server = create_server(toolset, lambda _: backend)
    text = session(server, lambda client: call(client, tool, **arguments))
    assert len(text.encode()) <= limits.REPLY_BYTES
    return text


def every_part(*asked, **arguments):
    parts = [reply(*asked, **arguments)]
    while more := re.search(r"part=(\d+)\.\)$", parts[-1]):
        parts.append(reply(*asked, **arguments, part=int(more[1])))
    return parts


@pytest.mark.parametrize("language", LONG)
def test_fifty_long_hits_come_in_parts_with_each_hit_whole_and_once(rig, language):
    ids = rig.load(*(f"Dock {n}: {LONG[language]}" for n in range(50)))
    parts = every_part(
        DEFAULT_TOOLS, Direct(rig.context), "search", wiki=rig.wiki, query="dock", limit=50
    )

    shown = re.findall(r"^\[(f_\w+)\] .* as of [\d-]+\)$", "\n".join(parts), re.MULTILINE)
    assert len(parts) > 3
    assert sorted(shown) == sorted(ids)


def test_every_long_question_can_be_reached_and_keeps_its_choices(rig):
    for n in range(3):
        pieces = [quote(f"{n}{LONG['chinese']}" * 4, f"dock{n}{k}.py:1") for k in range(5)]
        rig.submit(f"Dock {n}: {LONG['chinese']}", *pieces)
    backend = Direct(rig.context)
    text, seen = "skip=0", []
    while more := re.search(r"skip=(\d+)", text):
        text = reply(DEFAULT_TOOLS, backend, "review", wiki=rig.wiki, skip=int(more[1]))
        seen += re.findall(r"^\[(q_\w+)\].*?^  choices:", text, re.MULTILINE | re.DOTALL)
    assert len(seen) == 3
    assert seen == [one.id for one in rig.questions()]


def test_a_page_that_embeds_a_long_fact_8000_times_stays_bounded(rig):
    [fact], book = rig.load(LONG["english"]), Book(rig)
    book.create(crane="# Crane\n\n" + f"{{{{fact:{fact}}}}}\n" * 8_000)

    view = book.read("crane")
    assert len(view.model_dump_json()) < 600_000
    assert view.text.count(f"[{fact}]") == 8_000
    assert LONG["english"].strip() in reply(
        PAGE_TOOLS, Direct(rig.context), "read_page", wiki=rig.wiki, page="crane"
    )
    caller = SimpleNamespace(wiki=lambda _: rig.wiki, backend=Direct(rig.context))
    assert "part=2" in reply(KIROGRAPH_TOOLS, caller, "kirograph_wiki_page", slug="crane")


def test_a_page_that_was_read_in_part_can_be_edited_but_not_overwritten(rig):
    book = Book(rig)
    lines = [f"Line {n} of the log of 港口.\n" for n in range(2_000)]
    book.create(log="# Log\n\n## Start\n\nFirst.\n\n## Rest\n\n" + "".join(lines))
    tools = (PAGE_TOOLS, Direct(rig.context))
    parts = every_part(*tools, "read_page", wiki=rig.wiki, page="log")
    assert re.findall(r"Line \d+ .*\n", "".join(parts)) == lines
    [sha] = re.findall(r"\b[0-9a-f]{40}\b", "".join(parts))

    def propose(failing=False, **change):
        given = {"wiki": rig.wiki, "summary": "S", "changes": [{"slug": "log", **change}]}
        return reply(*tools, "propose_edit", failing=failing, **given)

    assert "read only in part" in propose(True, sha=sha, content="# Log\n")
    edit = [{"find": "First.", "replace": "Second."}]
    [newer] = re.findall(r"\b[0-9a-f]{40}\b", propose(sha=sha, edits=edit))
    assert "stale" in propose(True, sha=sha, delete=True)
    assert "read only in part" in propose(True, sha=newer, content="# Log\n")
    with pytest.raises(Conflict, match="read only in part"):
        book.propose({"slug": "log", "sha": book.read("log", section="Start").sha, "content": "x"})
    assert "committed" in propose(sha=book.read("log").sha, content="# Log\n")
