"""The lines that now stand where a quote stood."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from wikifact.domain import limits
from wikifact_cli.checkout.symbols import Anchor, outline
from wikifact_cli.verify.alignment import aligned
from wikifact_cli.verify.following import Origin
from wikifact_cli.verify.in_symbol import (
    counterpart,
    definition_at,
    may_succeed,
    place_of,
    words_at,
)
from wikifact_cli.verify.matching import Pattern
from wikifact_cli.verify.refs import Ref
from wikifact_cli.verify.text import Text, words

_GROWTH_LINES = 5
_REWRITTEN_LINES = 40
_LONGEST_LINES = 150
_LINE_CHARS = 2_000
_ALIKE = 0.5
_CLUES, _PLACES_A_CLUE = 3, 10


class Replacement(NamedTuple):
    first: int
    lines: str
    anchor: Anchor


def replacement(
    pattern: Pattern, ref: Ref, symbol: str | None, origin: Origin | None, text: Text
) -> Replacement | None:
    """In a file without symbols, the lines come with one more on each side."""
    # A twin would make the judge think that nothing had changed.
    barred = {n for twin in pattern.find(text) if not twin.flaw for n in twin.starts}
    near = origin.own.first if origin else ref.lines.start if ref.lines else 0
    place = _in_its_symbol(pattern, symbol, origin, text, near)
    if place is None or not barred.isdisjoint(place):
        alike = _by_likeness(pattern, origin, text, near, barred)
        place = next((p for p in alike if may_succeed(symbol, origin, text, p)), range(0))
    if not (written := [n for n in place if text.rows[n]]):
        return None
    place = range(written[0], written[-1] + 1)
    anchor = outline(text.path, text.raw).anchor(place)

    def shown(line: int) -> bool:
        return line >= 0 and line not in barred and _has_text(text, range(line, line + 1))

    if not outline(text.path, text.raw).definitions:
        place = range(place.start - shown(place.start - 1), place.stop + shown(place.stop))
    excerpt = "\n".join(_cut(text.lines[n], pattern) for n in place)
    return Replacement(place.start, excerpt[: limits.QUOTE_CHARS], anchor)


def _in_its_symbol(
    pattern: Pattern, symbol: str | None, origin: Origin | None, text: Text, near: int
) -> range | None:
    """None if the symbol is gone, and empty if nothing in it took the quote's place."""
    if origin:
        if not (found := counterpart(origin, text)):
            return None
        whole, place = found
    else:
        if not (own := place_of(symbol, text, pattern.words, near)):
            return None
        whole = place = own
    if words_at(text, place) and len(place) <= len(pattern.lines) + _REWRITTEN_LINES:
        return place
    # The lines were moved within it, or too much around them is new to show it all.
    for alike in _alike(pattern, text, place.start):
        if alike.start in (place or whole) and _is_new(alike.start, origin, text):
            return range(alike.start, min(alike.stop, whole.stop))
    return place[:_LONGEST_LINES] if words_at(text, place) else range(0)


def _by_likeness(
    pattern: Pattern, origin: Origin | None, text: Text, near: int, barred: set[int]
) -> Iterator[range]:
    """The likeliest first."""
    if origin is None:
        yield from filter(barred.isdisjoint, _alike(pattern, text, near))
        return
    own = origin.own.lines
    place = aligned(origin.text, text).gap(own.start, own[-1])
    fits = _has_text(text, place) and len(place) <= len(own) + _GROWTH_LINES
    # An unrelated definition may have been put where a deleted one stood.
    if fits and (not definition_at(origin.text, own) or _likeness(pattern, text, place) >= _ALIKE):
        yield place
    yield from (p for p in _alike(pattern, text, place.start) if _is_new(p.start, origin, text))


def _is_new(line: int, origin: Origin | None, text: Text) -> bool:
    """Whether it did not stand elsewhere in the file all along."""
    if origin is None:
        return True
    return aligned(origin.text, text).backward.get(line, origin.own.first) in origin.own.lines


def _has_text(text: Text, place: range) -> bool:
    return any(text.rows[place.start : place.stop])


def _alike(pattern: Pattern, text: Text, near: int) -> Iterator[range]:
    """Places as long as the quote that share most of its words, the likeliest first."""
    index = text.lines_with
    clues = sorted(pattern.words & index.keys(), key=lambda w: (w.isdigit(), len(index[w]), w))
    depth = {w: n for n, line in reversed(list(enumerate(pattern.lines))) for w in words(line)}
    starts = {near} if near < len(text.lines) else set()
    for word in clues[:_CLUES]:
        middle = bisect_left(index[word], near)
        nearest = index[word][max(middle - _PLACES_A_CLUE, 0) : middle + _PLACES_A_CLUE]
        starts |= {max(line - depth[word], 0) for line in nearest}
    scored = []
    for start in starts:
        place = range(start, min(start + len(pattern.lines), len(text.lines)))
        if (shared := _likeness(pattern, text, place)) >= _ALIKE:
            scored.append((-round(shared, 1), abs(start - near), start, place.stop))
    return (range(start, stop) for *_, start, stop in sorted(scored))


def _likeness(pattern: Pattern, text: Text, place: range) -> float:
    there = words(" ".join(_cut(text.lines[n], pattern) for n in place))
    return _weight(there & pattern.words) / (_weight(pattern.words) or 1)


def _weight(some: set[str]) -> float:
    # A value is what changes, so it says less than a name about which line is which.
    return sum(0.3 if word[0].isdigit() else 1 for word in some)


def _cut(line: str, pattern: Pattern) -> str:
    """Of a minified line, the part around the quote's longest word."""
    if len(line) <= _LINE_CHARS:
        return line
    word = max(sorted(pattern.words), key=len, default="")
    start = max(line.lower().find(word) - _LINE_CHARS // 2, 0)
    return line[start : start + _LINE_CHARS]
