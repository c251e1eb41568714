"""The small pieces that every view is made of. All of them take stored text safely."""

import re
from datetime import datetime
from difflib import SequenceMatcher
from typing import Literal

from wikifact.domain.facts import MARKS
from wikifact.domain.fields import now
from wikifact.domain.ids import ID_PATTERN
from wikifact_console.markup import Content, Html, join, tag

Tone = Literal["good", "warn", "bad", "info", "plain"]
_TONES: dict[Tone, set[str]] = {
    "good": {"active", "created", "added", "imported", "standing"},
    "warn": {*MARKS, "doubted", "changed", "gone", "withdrawn"},
    "bad": {"failed", "rejected", "against", "invented"},
    "info": {"corrected", "refined", "reworded", "restored", "queued", "judging"},
}
_LONG_CHARS = 220
# Scripts without spaces are compared a character at a time.
_WORD = re.compile(r"\s+|[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+(?:[.,:]\d+)*|.", re.DOTALL)


def tone_of(word: str) -> Tone:
    return next((tone for tone, words in _TONES.items() if word in words), "plain")


def title(text: str, subtitle: Content = None) -> Html:
    return join(tag("h1", text), subtitle and tag("p.muted", subtitle))


def statement(text: str) -> Html:
    """A fact or a claim as the page's title."""
    return tag("h1.statement.long" if len(text) > _LONG_CHARS else "h1.statement", text, dir="auto")


def badge(word: str) -> Html:
    return tag(f"span.badge.{tone_of(word)}", word)


def notice(tone: Tone, *contents: Content) -> Html:
    return tag(f"div.notice.{tone}", *contents, role="alert" if tone == "bad" else "status")


def empty(*contents: Content) -> Html:
    return tag("div.empty", *contents)


def code(text: str) -> Html:
    return tag("pre", tag("code", text))


def mono(text: str) -> Html:
    return tag("span.mono", text)


def prose(text: str) -> Html:
    """Our own sentence, with its `commands` set as code."""
    return join(mono(part) if odd % 2 else part for odd, part in enumerate(text.split("`")))


def problem(error: Exception) -> Html:
    return notice("bad", prose(sentence(str(error))))


def meta(*items: Content) -> Html:
    return tag("div.meta", (tag("span", item) for item in items if item))


def row(left: Content, middle: Content, right: Content) -> Html:
    return tag("div.row", tag("div", left), tag("div", middle), tag("div.aside", right))


def meter(share: float) -> Html:
    bar = tag("span.meter", tag("span", style=f"width:{share:.0%}"))
    return tag("span.figure", bar, f"{share:.2f}", title="Confidence")


def when(moment: datetime) -> Html:
    return tag("time", _ago(moment), title=f"{moment:%Y-%m-%d %H:%M:%S %Z}")


def _ago(moment: datetime) -> str:
    minutes = int((now() - moment).total_seconds() // 60)
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    if minutes < 24 * 60:
        return f"{minutes // 60} h ago"
    return f"{moment:%Y-%m-%d}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def sentence(message: str) -> str:
    first = message[:1] if re.match(ID_PATTERN, message) else message[:1].upper()
    return first + message[1:].rstrip(".") + "."


def word_diff(before: str, after: str, *, deletions: bool = True, insertions: bool = True) -> Html:
    old, new = _WORD.findall(before), _WORD.findall(after)
    runs: list[tuple[str, str]] = []
    # On long texts the matcher skips very common words, which keeps it from going cubic.
    for _, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        was, is_now = "".join(old[i:j]), "".join(new[k:m])
        # A space between two changed words does not make them two changes.
        if runs and runs[-1][0] != runs[-1][1] and (was != is_now or was.isspace()):
            runs[-1] = (runs[-1][0] + was, runs[-1][1] + is_now)
        else:
            runs.append((was, is_now))
    return join(
        is_now
        if was == is_now
        else [
            tag("del", was) if was and deletions else None,
            tag("ins", is_now) if is_now and insertions else None,
        ]
        for was, is_now in runs
    )
