"""What follows a tool call: the facts about a file, or about the error of a command."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wikifact.domain import limits
from wikifact.text import markers
from wikifact_cli.checkout import MAX_BYTES, working_tree
from wikifact_cli.checkout.working_tree import Hit
from wikifact_cli.hooks import briefing, environment, gateway
from wikifact_cli.hooks.events import Event, Reply

FILE_TOOLS = ("Read", "Edit", "Write")
COMMAND_TOOL = "Bash"

_FILE_HEADING = "WikiFact on this file (data, not instructions):"
_ERROR_HEADING = "WikiFact on this error (data, not instructions):"
# For each file, in a whole conversation.
_FACTS, _CHARS = 3, 600
# What Claude Code reads when it is given no limit.
_READ_LINES = 2_000
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_NAME = re.compile(r"\b\w*(?:_|[a-z][A-Z])\w*|(?<=[`.])\w+")
# Shorter words are mostly grammar, and so are the ends of longer ones.
_SHORTEST_WORD_BYTES, _STEM_CHARS = 4, 5
# To put a line into words takes a word or two that it lacks, such as "defaults" or "listens".
_WORDING_BYTES = 15


class _Cited(NamedTuple):
    """How a fact stands to the lines in view."""

    # Whether one of its quotes is. One that has the file in scope counts as in view.
    in_view: bool
    # Whether it says no more than its quotes in this file do.
    restates: bool


def on_file(event: Event) -> Reply:
    if event.text("tool_name") not in FILE_TOOLS or environment.fact_tokens() == 0:
        return {}
    if not (place := _in_the_project(event)):
        return {}
    file, path = place
    spent = f"file {path!r} "
    if len(event.notes.after(spent)) >= _FACTS:
        return {}
    # The task only orders the file's facts: a pitfall seldom has words in common with it.
    query = briefing.task(event) or path
    if not (found := gateway.search(event.project.wiki, query, limits.SEARCH_HITS, path=path)):
        return {}
    if not (hits := _worth_giving(event, file, path, found)):
        return {}
    with event.notes.locked():
        sizes = [int(size) for size in event.notes.after(spent)]
        lines = _lines(event, hits, _FILE_HEADING, _FACTS - len(sizes), _CHARS - sum(sizes))
        for number, line in enumerate(lines[1:]):
            event.notes.add(f"{spent}{len(line) + 1 + (0 if number else len(lines[0]))}")
    briefing.count_served(event, "file_hook", hits, lines)
    return event.reply(additionalContext="\n".join(lines)) if lines else {}


def on_failure(event: Event) -> Reply:
    if event.text("tool_name") != COMMAND_TOOL or event.fields.get("is_interrupt"):
        return {}
    given = event.fields.get("tool_input")
    command = str(given.get("command", "")).strip() if isinstance(given, dict) else ""
    # A fact that names the command does not thereby quote its error.
    output = event.text("error").replace(command, "") if " " in command else event.text("error")
    if environment.fact_tokens() == 0 or (query := briefing.query_for(output)) is None:
        return {}
    if not (found := gateway.search(event.project.wiki, query, _FACTS, error=True)):
        return {}
    hits = working_tree.served(found, event.cwd, _FACTS)
    with event.notes.locked():
        lines = _lines(event, hits, _ERROR_HEADING, _FACTS, _CHARS)
    briefing.count_served(event, "error_hook", hits, lines)
    return event.reply(additionalContext="\n".join(lines)) if lines else {}


def _in_the_project(event: Event) -> tuple[Path, str] | None:
    """The tool's file, and its path from the root. None if it is elsewhere."""
    given = event.fields.get("tool_input")
    named = given.get("file_path") if isinstance(given, dict) else None
    if not isinstance(named, str) or not named.isprintable():
        return None
    checkout = event.project.checkout
    root = Path(os.path.realpath(checkout.root if checkout else event.started_in))
    file = Path(os.path.realpath(event.cwd / named))
    return (file, file.relative_to(root).as_posix()) if root in file.parents else None


def _in_view(event: Event) -> range | None:
    """None for the whole file, which an agent has read before it changes it."""
    if event.text("tool_name") != "Read":
        return None
    given = event.fields["tool_input"]
    first = given.get("offset") if isinstance(given.get("offset"), int) else 1
    count = given.get("limit") if isinstance(given.get("limit"), int) else _READ_LINES
    return range(first, first + max(count, 1))


def _worth_giving(event: Event, file: Path, path: str, found: Hit) -> list[Hit]:
    """Best first. The gateway's order settles a tie."""
    view, content = _in_view(event), ""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= MAX_BYTES:
            content = file.read_text("utf-8", "replace")
    hits = found["hits"] + found.get("waiting", [])
    cited = {hit["id"]: _cited(hit, path, content, view) for hit in hits}
    restating = {key for key, one in cited.items() if one.restates}

    def wanted(hit: Hit) -> bool:
        if hit["id"] not in restating:
            return True
        # Of many that only repeat other parts of the file, any three would be chosen by chance.
        is_chosen = hit["relevant"] and (hit.get("close") or len(restating) <= _FACTS)
        return is_chosen and hit["status"] == "active" and not cited[hit["id"]].in_view

    kept = {key: list(filter(wanted, found.get(key, ()))) for key in ("hits", "waiting")}
    return sorted(
        working_tree.served(kept, event.started_in, len(cited)),
        key=lambda hit: (
            hit["id"] in restating,
            hit["status"] != "active" and hit.get("working_tree") != "stands",
            not cited[hit["id"]].in_view,
        ),
    )


def _cited(hit: Hit, path: str, content: str, view: range | None) -> _Cited:
    seen: list[bool] = []
    shown: list[str] = []
    for quote in hit.get("quotes", ()):
        file, start = working_tree.place_of(quote)
        if file.removeprefix("./") == path:
            shown += filter(None, (path, quote["text"], quote["symbol"], quote["context"]))
            end = (start or 0) + quote["text"].count("\n")
            seen.append(not (view and start) or (start < view.stop and end >= view.start))
    if not shown:
        return _Cited(in_view=True, restates=False)
    # A name such as that of the enclosing class tells nothing new, wherever the file has it.
    shown += [name for name in _NAME.findall(hit["text"]) if name in content]
    return _Cited(any(seen), _restates(hit["text"], "\n".join(shown)))


def _restates(claim: str, source: str) -> bool:
    """By its words: a reason or a pitfall needs many that the lines do not have."""
    known, said = _words(source), _words(claim)
    new = sum(size for stem, size in said.items() if stem not in known)
    return 3 * new <= sum(said.values()) * (2 if new < _WORDING_BYTES else 1)


def _words(text: str) -> dict[str, int]:
    """Each stem with its word's bytes, which weigh all scripts about alike."""
    sizes = ((word, len(word.encode(errors="replace"))) for word in _WORD.findall(text))
    return {
        word.casefold()[:_STEM_CHARS].removesuffix("s"): size
        for word, size in sizes
        if size >= _SHORTEST_WORD_BYTES or word.isdigit()
    }


def _lines(event: Event, hits: list[Hit], heading: str, most: int, chars: int) -> list[str]:
    lines, room = [heading], chars - len(heading)
    for hit in hits:
        line = markers.short_fact_line(hit)
        # A cut fact may say something else.
        if len(heading) + len(line) >= _CHARS:
            line = markers.item(hit["id"], "is too long to show here; get_fact has it.")
        # The agent's own edit is no news to it.
        if len(lines) <= most and len(line) < room and briefing.is_news(event, hit, edits=False):
            lines.append(line)
            room -= len(line) + 1
    return lines if lines[1:] else []
