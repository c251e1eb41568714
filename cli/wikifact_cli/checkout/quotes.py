"""Finds a quote in a text, however it was copied, and reads the ref that says where it stands."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

from wikifact.domain.masks import MASK
from wikifact_cli.checkout import OUTSIDE, Skip
from wikifact_cli.checkout.text import TOKEN, Text, normal, tokens, without_marker, words

ELLIPSIS_LINES = 200

_FENCED = re.compile(r"```[\w+-]*\n(.*)\n```|`([^`]+)`", re.DOTALL)
_NUMBER = re.compile(
    r"""[ ]*+(?:[^\s:]{1,300}:(?=\d+[:-])|[^\s:]{1,300}?\.\w+-(?=\d+-))?
    L?(?P<number>\d{1,7})(?P<mark>\t|[ ]*[→|│]|:(?:\d+:)?|-|[ ]{2}|[ ]|$)""",
    re.VERBOSE,
)
_DOTS = r"(?:\.{3,}+|…|⋮)"
_OMITTED_LINE = re.compile(
    rf"\s*+(?:(?:#|//|--|/\*|<!--)\s*+{_DOTS}.*|[\[(]?{_DOTS}(?:[\w ]*+{_DOTS})?[\])]?,?|--)\s*"
)
_GAP = re.compile(rf"(\[{_DOTS}\]|(?<!\S)\({_DOTS}\)|{_DOTS}|{re.escape(MASK)})")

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

_SUFFIX = re.compile(
    r"""(?:(?::L?|\#L|,?[ ]\(?lines?[ ])(\d{1,9})(?:[-–]L?(\d{1,9})|[:C]\d+|(?:,[ ]?\d+)+)?[:)]?
    |(?<=\.md)\#[\w-]+)$""",
    re.VERBOSE,
)
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")

# For each mask in the quote's order, its text on each line that it may stand on.
# It is compared here, and never stored or sent.
Spans = list[list[str]]


@dataclass(frozen=True, slots=True)
class Piece:
    # Its tokens, with a space at each end that must be the end of a token in the file too.
    needle: str
    # How many lines after the previous piece it may start.
    reach: int = 0
    # Whether a mask stands before it, and after it on its line. A mask stands for something.
    after_mask: bool = False
    before_mask: bool = False


@dataclass(frozen=True, slots=True)
class Variant:
    """A way to read a quote: as written, without line numbers, or with its gaps open."""

    pieces: tuple[Piece, ...]
    # Whether line numbers were taken off.
    numbered: bool = False
    gapped: bool = False
    # Whether it is sought in comments without their markers, and whether it had markers itself.
    rewrapped: bool = False
    marked: bool = False


def _variants(quote: str) -> Iterator[Variant]:
    """The most literal first: dots and numbers may be the file's own."""
    text = normal(quote)
    yield from _literal_and_gapped(text, numbered=False)
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1] or fenced[2] or ""
        yield from _literal_and_gapped(text, numbered=False)
    if bare := without_numbers(text):
        text = bare
        yield from _literal_and_gapped(text, numbered=True)
    lines = [line for line in text.split("\n") if line.strip()]
    unmarked = [without_marker(line) for line in lines]
    words = "\n".join(line if u is None else u for line, u in zip(lines, unmarked, strict=True))
    if pieces := _pieces(words):
        yield Variant(pieces, rewrapped=True, marked=None not in unmarked)


def is_blank(quote: str) -> bool:
    return not _GAP.sub("", normal(quote)).strip()


def _literal_and_gapped(text: str, numbered: bool) -> Iterator[Variant]:
    if is_blank(text):
        return
    yield Variant((Piece(" " + tokens(text)),), numbered)
    opened = "\n".join("…" if _OMITTED_LINE.fullmatch(line) else line for line in text.split("\n"))
    if _GAP.search(opened) and (pieces := _pieces(opened)):
        yield Variant(pieces, numbered, gapped=True)


def _pieces(text: str) -> tuple[Piece, ...]:
    parts = ["", *_GAP.split(text), ""]
    pieces: list[Piece] = []
    reach, masked = 0, False
    for before, part, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        masked |= before == MASK
        reach += ELLIPSIS_LINES if before not in ("", MASK) else 0
        if not part.strip():
            reach += part.count("\n")
            continue
        reach += part[: -len(part.lstrip())].count("\n")
        trailing = part[len(part.rstrip()) :].count("\n")
        # A gap may cut a word in two, but never a number.
        needle = ("" if before and part[0].isalpha() else " ") + tokens(part)
        needle = needle[:-1] if after and part[-1].isalpha() else needle
        pieces.append(Piece(needle, reach, masked, after == MASK and not trailing))
        reach, masked = trailing, False
    return tuple(pieces)


def without_numbers(text: str) -> str | None:
    lines = text.split("\n")
    found = {n: _NUMBER.match(line) for n, line in enumerate(lines) if line.strip()}
    prefixes = {n: prefix for n, prefix in found.items() if prefix}
    # The first line often loses its number when it is copied.
    if not prefixes or any(
        n and n not in prefixes and not _OMITTED_LINE.fullmatch(lines[n]) for n in found
    ):
        return None
    steps = [int(b["number"]) - int(a["number"]) for a, b in pairwise(prefixes.values())]
    bare = "\n".join(
        line[prefixes[n].end() :] if n in prefixes else line for n, line in enumerate(lines)
    )
    marks = {prefix["mark"] for prefix in prefixes.values()}
    # "30 seconds", "2-factor" and "8080:80" begin with numbers of their own.
    if marks <= {" ", "-", ""} and 1 not in steps:
        return None
    if not marks & {"\t", "→"} and 1 not in steps and not re.search(r"[^\W\d]", bare):
        return None
    return bare if all(step > 0 for step in steps) else None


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
        """The matches of the most literal variant that has sound ones; else the flawed ones."""
        flawed: list[Match] = []
        for variant in self._variants:
            if not _may_hold(text, variant, starting):
                continue
            found = list(_matches(text.unmarked if variant.rewrapped else text, variant, starting))
            if any(match.flaw == "opening" for match in found) and self.is_prose:
                found = [replace(m, flaw=None) if m.flaw == "opening" else m for m in found]
            if sound := [match for match in found if not match.flaw]:
                return sound
            flawed = flawed or found
        return flawed

    @cached_property
    def _variants(self) -> list[Variant]:
        return list(_variants(self.quote))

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
        needles = ([piece.needle for piece in variant.pieces] for variant in self._variants)
        # A needle that has no space at an end may have half a word there.
        inner = [{w for n in some for w in words(" ".join(n.split(" ")[1:-1]))} for some in needles]
        return set.intersection(*inner) if inner else set()

    @cached_property
    def is_prose(self) -> bool:
        text = "\n".join(self.lines)
        parts = [part.strip(".,:;!?()'\"") for part in text.split()]
        plain = sum(map(str.isalpha, parts))
        return plain >= 4 and plain >= 0.7 * len(parts) and not _CODE.search(text)


def _may_hold(text: Text, variant: Variant, starting: range | None) -> bool:
    """A quick test that spares splitting the text into tokens."""
    if starting:
        head = variant.pieces[0].needle.split(maxsplit=1)[0]
        return any(head in line for line in text.lines[starting.start : starting.stop])
    return all(token in text.raw for piece in variant.pieces for token in piece.needle.split()[:8])


def _matches(text: Text, variant: Variant, starting: range | None) -> Iterator[Match]:
    head, *rest = variant.pieces
    lines = starting or range(len(text.lines))
    for start, end, flaw in _places(text, head, text.offset_of(lines[0]), lines.stop, variant):
        starts = [text.line_at(start)]
        for piece in rest:
            # The next token starts two on, and a mask must cover at least one character.
            earliest = end + (3 if piece.after_mask else 1)
            stop = text.line_at(end) + piece.reach + 1
            place = next(_places(text, piece, earliest, stop, variant, _GAP_CHARS), None)
            if place is None:
                break
            starts.append(text.line_at(place[0]))
            end, flaw = place[1], flaw or place[2]
        else:
            unmarked = variant.rewrapped and not variant.marked
            yield Match(tuple(starts), text.line_at(end), "comment" if unmarked else flaw)


def _places(
    text: Text, piece: Piece, earliest: int, stop: int, variant: Variant, within: int = 2**62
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
        if variant.numbered and piece is variant.pieces[0] and _OWN_NUMBER.search(left):
            continue
        if piece.before_mask and end + 2 >= text.offset_of(last + 1):
            continue
        if text.in_comment(first, column):
            yield start, end, "comment"
        elif _LONGER_START.search(left) or _LONGER_END.search(right):
            yield start, end, "fragment"
        elif (
            not variant.gapped
            and start == text.offset_of(first)
            and not text.path.endswith(_PROSE_FILES)
            and _GOES_ON.match(text.lines[last], end_column)
        ):
            yield start, end, "opening"
        else:
            yield start, end, None


def _seam(line: str, column: int) -> str:
    return f"{line[max(column - _EDGE_CHARS, 0) : column]}\0{line[column : column + _EDGE_CHARS]}"


@dataclass(frozen=True, slots=True)
class Ref:
    """A ref's path and lines."""

    written: str
    # Counted from 0.
    lines: range | None

    @classmethod
    def parse(cls, ref: str) -> "Ref":
        suffix = _SUFFIX.search(ref)
        if not suffix:
            return cls(ref, None)
        first = int(suffix[1] or 0)
        lines = range(first - 1, max(first, int(suffix[2] or 0))) if first else None
        return cls(ref[: suffix.start()], lines)

    def path(self, roots: Iterable[str]) -> tuple[str, bool]:
        """The path in normal form, and whether it was made relative to one of the roots."""
        path = posixpath.normpath(self.written.removeprefix("file://").replace("\\", "/"))
        if "://" in self.written.removeprefix("file://") or "\n" in path:
            raise Skip("the ref is not a path")
        if not _ABSOLUTE.match(path):
            return path, False
        for root in roots:
            if path.startswith(start := root.rstrip("/") + "/"):
                return path.removeprefix(start), True
        raise Skip(OUTSIDE)

    def distance(self, match: Match) -> int:
        """In lines. A ref without lines is nearest to the file's first match."""
        if self.lines is None:
            return 0
        inside = match.first in self.lines and match.last in self.lines
        return 0 if inside else abs(match.first - self.lines.start)

    def at(self, path: str, match: Match) -> str:
        ranged = self.lines is not None and len(self.lines) > 1 and match.last > match.first
        return f"{path}:{match.first + 1}" + (f"-{match.last + 1}" if ranged else "")


def masked_spans(pattern: Pattern, text: Text, match: Match) -> Spans:
    if MASK not in pattern.quote:
        return []
    sides = (pair for line in pattern.lines for pair in pairwise(line.split(MASK)))
    return [
        _between(tokens(before).strip(), tokens(after).strip(), text, match)
        for before, after in sides
    ]


def spans_differ(then: Spans, now: Spans) -> bool:
    """A mask that cannot be placed, as on a line that was wrapped anew, shows nothing."""
    return any(old and new and old != new for old, new in zip(then, now, strict=True))


def _between(before: str, after: str, text: Text, match: Match) -> list[str]:
    spans = []
    for line in match.lines:
        # A comment that follows the secret is no part of it.
        for row in (_without_comment(text, line), text.rows[line]):
            start = row.find(before)
            end = row.find(after, start + len(before)) if after else len(row)
            if start >= 0 and end >= 0:
                spans.append(row[start + len(before) : end].strip())
                break
    return spans


def _without_comment(text: Text, line: int) -> str:
    found = TOKEN.finditer(text.lines[line])
    return " ".join(token[0] for token in found if not text.in_comment(line, token.start() + 1))
