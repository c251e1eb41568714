"""The lines that now stand where a quote stood."""

from bisect import bisect_left
from collections.abc import Iterator

from wikifact.domain import limits
from wikifact_cli.verify.alignment import aligned
from wikifact_cli.verify.following import Origin
from wikifact_cli.verify.matching import Match, Pattern
from wikifact_cli.verify.refs import Ref
from wikifact_cli.verify.text import Text, words

_GROWTH_LINES = 5
_LINE_CHARS = 2_000
_ALIKE = 0.5
_CLUES, _PLACES_A_CLUE = 3, 10


def replacement(
    pattern: Pattern, ref: Ref, origin: Origin | None, text: Text, twins: list[Match]
) -> tuple[int, str] | None:
    """The first line's number and the lines, with one of context on each side."""
    # A twin would make the judge think that nothing had changed.
    barred = {n for twin in twins if not twin.flaw for n in twin.starts}
    if origin:
        lines = aligned(origin.text, text)
        own = range(origin.own.first, origin.own.last + 1)
        place = lines.gap(own.start, own[-1])
        if not (_has_text(text, place) and len(place) <= len(own) + _GROWTH_LINES):
            near, place = place.start, range(0)
            for found in _alike(pattern, text, near):
                if all(lines.backward.get(n, own.start) in own for n in found[:1]):
                    place = found
                    break
    else:
        found_near = _alike(pattern, text, ref.lines.start if ref.lines else 0)
        place = next((found for found in found_near if barred.isdisjoint(found)), range(0))
    if not place:
        return None

    def shown(line: int) -> bool:
        return line >= 0 and line not in barred and _has_text(text, range(line, line + 1))

    around = range(place.start - shown(place.start - 1), place.stop + shown(place.stop))
    first = next(n for n in around if text.rows[n])
    excerpt = "\n".join(_cut(line, pattern) for line in text.lines[first : around.stop])
    return first, excerpt[: limits.QUOTE_CHARS]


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
        there = words(" ".join(_cut(text.lines[n], pattern) for n in place))
        shared = _weight(there & pattern.words) / (_weight(pattern.words) or 1)
        if shared >= _ALIKE:
            scored.append((-round(shared, 1), abs(start - near), start, place.stop))
    return (range(start, stop) for *_, start, stop in sorted(scored))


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
