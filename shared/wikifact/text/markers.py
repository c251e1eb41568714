"""The markers that open the wiki's items, and how stored text is kept from showing one.

Hooks import this before every prompt, so it needs only the standard library.
"""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

PART_NOTICE = "(WikiFact reply, part"

# A doubt that starts with one of these needs no "doubted" before it.
_SELF_NAMED = ("unverified", "disputed", "source changed", "waiting")
_IN_THE_WORKING_TREE = {
    "differs": "its quote differs in your working tree",
    "stands": "its quote stands in your working tree",
}
_SOURCE_CHARS = 48
_GLOBS = 3
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BRACKETED = re.compile(r"([\[［【〔⟦])([^\[\]［］【】〔〕⟦⟧]*+)([\]］】〕⟧])")
# Wider than a true id, since a reader does not count letters.
_ID = re.compile(r"[^\W_]_[^\W_]{10,14}")
_PAGE = re.compile(r"(?<=page )\[\[")
_SCORE = re.compile(r"(?<!\\)\((?=[01]\.\d\d (?:active|doubted|retired)|score: \d)")
_OPENING = re.compile(rf"^(\W*?)(?<!\\)(?=page\s+\[\[|{re.escape(PART_NOTICE)})")
_PAIR = re.compile(r"\([^()]*+\)")
_DELIMITER = re.compile(r'[()"]')


def item(item_id: str, text: str) -> str:
    return f"[{item_id}] {inert(text)}"


def fact_line(fact: Mapping[str, Any]) -> str:
    """From a fact's or a hit's JSON."""
    status = inert(status_words(fact["status"], fact["reason"]))
    about = [f"{fact['confidence']:.2f} {status}", inert(source(fact["source"])), _date(fact)]
    about += [f"only in {inert(scope_words(fact['scope']))}"] if fact.get("scope") else []
    about += filter(None, [_IN_THE_WORKING_TREE.get(fact.get("working_tree") or "")])
    return f"{item(fact['id'], fact['text'])} ({' | '.join(about)})"


def short_fact_line(fact: Mapping[str, Any]) -> str:
    """For a place that already says what the fact is about. Only a doubt follows the text."""
    about = [] if fact["status"] == "active" else [status_words(fact["status"], fact["reason"])]
    about += filter(None, [_IN_THE_WORKING_TREE.get(fact.get("working_tree") or "")])
    return item(fact["id"], fact["text"]) + (f" ({inert(' | '.join(about))})" if about else "")


def scope_words(scope: Sequence[str]) -> str:
    more = f" and {len(scope) - _GLOBS} more" if len(scope) > _GLOBS else ""
    return ", ".join(map(source, scope[:_GLOBS])) + more


def status_words(status: str, reason: str | None) -> str:
    if reason and status == "doubted" and reason.startswith(_SELF_NAMED):
        return reason
    return f"{status}: {reason}" if reason else status


def _date(fact: Mapping[str, Any]) -> str:
    if fact.get("checked"):
        return f"checked {fact['checked_at'][:10]}"
    if not (seen := fact.get("seen_at")):
        return f"as of {fact['checked_at'][:10]}"
    days = (datetime.now(UTC) - datetime.fromisoformat(seen)).days
    is_shared = fact.get("branch") and not (fact["reason"] or "").startswith("waiting")
    place = f" on {inert(source(fact['branch']))}" if is_shared else ""
    return f"seen {seen[:10]}{place}" + (f", {days} days ago" if days > 1 else "")


def page_item(slug: str, text: str) -> str:
    return f"page [[{slug}]] {inert(text)}"


def inert(text: str) -> str:
    """One line that can neither pass for an item nor steer a terminal."""
    line = _PAGE.sub(r"\\[\\[", " ".join(text.split()))
    return code_line(_SCORE.sub(r"\\(", line))


def code_line(line: str) -> str:
    """As `inert`, for a line whose spacing matters."""
    return _CONTROL.sub("\ufffd", prose_line(line))


def prose_line(line: str) -> str:
    """With a backslash before whatever reads as a marker. Links within the line stay links."""
    return _OPENING.sub(r"\1\\", _BRACKETED.sub(_escaped, line))


def prose(text: str) -> str:
    return "".join(map(prose_line, text.splitlines(keepends=True)))


def source(ref: str) -> str:
    """Short, and in quotes if it could otherwise close the parenthesis that it stands in."""
    if len(ref) > _SOURCE_CHARS:
        ref = f"{ref[:15]}…{ref[16 - _SOURCE_CHARS :]}"
    return quoted(ref)


def quoted(field: str) -> str:
    line = _CONTROL.sub("\ufffd", " ".join(field.split()))
    is_plain = "|" not in line and not _DELIMITER.search(_PAIR.sub("", line))
    return line if is_plain else json.dumps(line, ensure_ascii=False)


def _escaped(found: re.Match[str]) -> str:
    if not found[2].isascii() or "_" in found[2]:
        plain = unicodedata.normalize("NFKC", found[2])
        if _ID.fullmatch("".join(c for c in plain if unicodedata.category(c)[0] not in "CMZ")):
            return f"\\{found[1]}{found[2]}\\{found[3]}"
    return found[0]
