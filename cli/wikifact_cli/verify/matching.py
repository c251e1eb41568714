"""Finds a quote in a text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from wikifact_cli.verify.readings import Piece, Reading, readings, without_numbers
from wikifact_cli.verify.text import Text, normal, words

# comment: inside a comment whose marker the quote lacks. fragment: part of a longer expression.
# opening: only the start of its line. Each may be how it was quoted, or a change since.
Flaw = Literal["comment", "fragment", "opening"]

_GAP_CHARS = 40_000
_EDGE_CHARS = 12
# Each is tried at the seam, which NUL marks, between the quote and what the file has beside it.
_OTHER_START = re.compile(r"\w-\0\w|(?:\d[.,:]|(?<!\S)-)\0\d")
_OTHER_END = re.compile(r"\w\0-\w|\d\0(?:[.:]\d|,\d{3}\b)")
_LONGER_START = re.compile(r"(?:\w[./]|[!$@]|\bnot )\0\w")
_LONGER_END = re.compile(
    r"""\w\0[./:@]\w|\d\0\s*(?:\*\*?|<<|[/+])\s*[\w(]|\d\0\s+-\s+\d|\0\s*(?:&&|\|\||\?\?)\s
    |\b(?:[Tt]rue|[Ff]alse)\0\s+(?:and|or|if)\s""",
    re.VERBOSE,
)
_GOES_ON = re.compile(r"""(?<=[\w"')\]])(?![\s,)\]}]*+(?:#|//|/\*|;|--\s|<!--))\W*+\w""")
_PROSE_FILES = (".md", ".mdx", ".markdown", ".rst")
_OWN_NUMBER = re.compile(r"\d\s*[-:|]?\s*\0")
_CODE = re.compile(r"[={}]|\w\(|;\s*$|^\s*[A-Z]{3,} |\s--?\w", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Match:
    # The line on which each piece starts, and the line on which the last one ends.
    starts: tuple[int, ...]
    last: int
    flaw: Flaw | None

    @property
    def first(self) -> int:
        return self.starts[0]

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


class Pattern:
    def __init__(self, quote: str) -> None:
        self.quote = normal(quote)

    def find(self, text: Text, starting: range | None = None) -> list[Match]:
        """The matches of the most literal reading that has sound ones; else the flawed ones."""
        flawed: list[Match] = []
        for reading in self._readings:
            if not _may_hold(text, reading, starting):
                continue
            found = list(_matches(text.unmarked if reading.rewrapped else text, reading, starting))
            if any(match.flaw == "opening" for match in found) and self.is_prose:
                found = [replace(m, flaw=None) if m.flaw == "opening" else m for m in found]
            if sound := [match for match in found if not match.flaw]:
                return sound
            flawed = flawed or found
        return flawed

    @cached_property
    def _readings(self) -> list[Reading]:
        return list(readings(self.quote))

    @cached_property
    def lines(self) -> list[str]:
        """The quote without its line numbers."""
        return (without_numbers(self.quote) or self.quote).split("\n")

    @cached_property
    def words(self) -> set[str]:
        return words(" ".join(self.lines))

    @cached_property
    def whole_words(self) -> set[str]:
        """Words that a file must have to hold the quote, however it is read."""
        needles = ([piece.needle for piece in reading.pieces] for reading in self._readings)
        # A needle that has no space at an end may have half a word there.
        inner = [{w for n in some for w in words(" ".join(n.split(" ")[1:-1]))} for some in needles]
        return set.intersection(*inner) if inner else set()

    @cached_property
    def is_prose(self) -> bool:
        text = "\n".join(self.lines)
        parts = [part.strip(".,:;!?()'\"") for part in text.split()]
        plain = sum(map(str.isalpha, parts))
        return plain >= 4 and plain >= 0.7 * len(parts) and not _CODE.search(text)


def _may_hold(text: Text, reading: Reading, starting: range | None) -> bool:
    """A quick test that spares splitting the text into tokens."""
    if starting:
        head = reading.pieces[0].needle.split(maxsplit=1)[0]
        return any(head in line for line in text.lines[starting.start : starting.stop])
    return all(token in text.raw for piece in reading.pieces for token in piece.needle.split()[:8])


def _matches(text: Text, reading: Reading, starting: range | None) -> Iterator[Match]:
    head, *rest = reading.pieces
    lines = starting or range(len(text.lines))
    for start, end, flaw in _places(text, head, text.offset_of(lines[0]), lines.stop, reading):
        starts = [text.line_at(start)]
        for piece in rest:
            # The next token starts two on, and a mask must cover at least one character.
            earliest = end + (3 if piece.after_mask else 1)
            stop = text.line_at(end) + piece.reach + 1
            place = next(_places(text, piece, earliest, stop, reading, _GAP_CHARS), None)
            if place is None:
                break
            starts.append(text.line_at(place[0]))
            end, flaw = place[1], flaw or place[2]
        else:
            unmarked = reading.rewrapped and not reading.marked
            yield Match(tuple(starts), text.line_at(end), "comment" if unmarked else flaw)


def _places(
    text: Text, piece: Piece, earliest: int, stop: int, reading: Reading, within: int = 2**62
) -> Iterator[tuple[int, int, Flaw | None]]:
    """The offsets of the piece's first and last character, wherever it starts before a line."""
    needle = piece.needle
    lead, size = needle.startswith(" "), len(needle.strip())
    limit = min(text.offset_of(stop), earliest + within) - lead + len(needle) - 1
    at = earliest - lead - 1
    while (at := text.flat.find(needle, at + 1, limit)) >= 0:
        start, end = at + lead, at + lead + size - 1
        first, column, _ = text.token_at(start)
        last, _, end_column = text.token_at(end)
        left = _seam(text.lines[first], column) if lead and not piece.after_mask else ""
        closed = needle.endswith(" ")
        right = _seam(text.lines[last], end_column) if closed and not piece.before_mask else ""
        if _OTHER_START.search(left) or _OTHER_END.search(right):
            continue
        if reading.numbered and piece is reading.pieces[0] and _OWN_NUMBER.search(left):
            continue
        if piece.before_mask and end + 2 >= text.offset_of(last + 1):
            continue
        if text.in_comment(first, column):
            yield start, end, "comment"
        elif _LONGER_START.search(left) or _LONGER_END.search(right):
            yield start, end, "fragment"
        elif (
            not reading.gapped
            and start == text.offset_of(first)
            and not text.path.endswith(_PROSE_FILES)
            and _GOES_ON.match(text.lines[last], end_column)
        ):
            yield start, end, "opening"
        else:
            yield start, end, None


def _seam(line: str, column: int) -> str:
    return f"{line[max(column - _EDGE_CHARS, 0) : column]}\0{line[column : column + _EDGE_CHARS]}"
