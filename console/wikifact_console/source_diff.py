"""Draws a question's diff: a block for each place, with the words that differ marked."""

import re
from itertools import groupby

from wikifact.domain.ids import ID_PATTERN
from wikifact_console import pieces
from wikifact_console.markup import Content, Html, tag

# The headers that domain.questions writes. A removed SQL comment also begins with "--- ".
_HEADER = re.compile(
    rf"^--- (premise {ID_PATTERN}|.*: these lines (?:are gone|were never in the file)"
    r"|.*\n\+\+\+ .*)$\n?",
    re.MULTILINE,
)
_STYLES = {"-": "span.line.bad", "+": "span.line.good"}


def draw(diff: str) -> Html:
    _, *found = _HEADER.split(diff)
    return tag("div.stack", map(_place, found[::2], found[1::2]))


def _place(header: str, body: str) -> Html:
    was, _, now = header.partition("\n+++ ")
    heading = now if now.startswith(was) else " → ".join(filter(None, [was, now]))
    runs = [[*run] for _, run in groupby(filter(None, body.split("\n")), key=lambda line: line[0])]
    lines = [
        tag(_STYLES.get(line[0], "span.line"), text)
        for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False)
        for line, text in zip(run, _marked(before, run, after), strict=True)
    ]
    return tag("div.stack", pieces.meta(pieces.mono(heading)), tag("pre.diff", lines))


def _marked(before: list[str], run: list[str], after: list[str]) -> list[Content]:
    if _pair_up(run, after):
        pairs = zip(run, after, strict=True)
        return [["-", pieces.word_diff(old[1:], new[1:], insertions=False)] for old, new in pairs]
    if _pair_up(before, run):
        pairs = zip(before, run, strict=True)
        return [["+", pieces.word_diff(old[1:], new[1:], deletions=False)] for old, new in pairs]
    return [*run]


def _pair_up(removed: list[str], added: list[str]) -> bool:
    return len(removed) == len(added) and (removed[0][0], added[0][0]) == ("-", "+")
