"""Finds the lines that now stand where a changed quote stood, first within its symbol."""

from bisect import bisect_left
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from wikifact.domain import limits
from wikifact_cli.checkout.anchors import Anchor
from wikifact_cli.checkout.moves import Origin, aligned
from wikifact_cli.checkout.quotes import Pattern
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.checkout.text import Text, words

# Comparing is quadratic at worst.
COMPARED_LINES = 3_000
# `timeout = 30` and `read_timeout = 60` share a quarter of their words.
_RENAMED = 0.25

_GROWTH_LINES = 5
_REWRITTEN_LINES = 40
_LONGEST_LINES = 150
_LINE_CHARS = 2_000
_ALIKE = 0.5
_CLUES, _PLACES_A_CLUE = 3, 10


def is_prose_file(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt"))


def words_at(text: Text, place: range) -> set[str]:
    return words(" ".join(text.lines[place.start : place.stop]))


def overlap(some: set[str], others: set[str]) -> float:
    return len(some & others) / (len(some | others) or 1)


def definition_at(text: Text, lines: range) -> tuple[str, range] | None:
    """The symbol that holds the lines, and all of its own lines."""
    found = text.outline
    if not (symbol := found.anchor(lines).symbol):
        return None
    places = (p for p in found.places(symbol) if p.start < lines.stop and lines.start < p.stop)
    return next(((symbol, place) for place in places), None)


def may_succeed(symbol: str | None, origin: Origin | None, text: Text, place: range) -> bool:
    """Whether lines that look like the quote may be its successor, though its symbol is gone.

    They may be the definition under a new name, or what is left of it, such as a comment.
    """
    old = definition_at(origin.text, origin.own.lines) if origin else None
    symbol = old[0] if old else None if origin else symbol
    if not symbol or not text.outline.definitions:
        return True
    new = definition_at(text, place)
    if new and new[0] == symbol:
        return True
    if new is None or symbol.startswith(f"{new[0]}."):
        return not (origin and old) or origin.own.first <= old[1].start
    if not (origin and old):
        return bool(words(symbol.rpartition(".")[2]) & words(new[0].rpartition(".")[2]))
    if origin.text.outline.places(new[0]):
        return False
    return overlap(words_at(origin.text, old[1]), words_at(text, new[1])) >= _RENAMED


def place_of(symbol: str | None, text: Text, like: set[str], near: int) -> range | None:
    """Of several places with that name, the one with most of these words, and then the nearest."""

    def fit(place: range) -> tuple[float, int]:
        return overlap(like, words_at(text, place)), -abs(place.start - near)

    places = text.outline.places(symbol) if symbol else []
    return max(places, key=fit, default=None)


def counterpart(origin: Origin, text: Text) -> tuple[range, range] | None:
    """The definitions that held the quote as they are now, and the part that replaced it.

    That part is empty if the lines were only deleted.
    """
    if not (spans := _spans(origin, text)) or max(map(len, spans)) > COMPARED_LINES:
        return None
    (old, new), own = spans, origin.own.lines
    rows = origin.text.rows[old.start : old.stop], text.rows[new.start : new.stop]
    became = {
        old.start + block.a + step: new.start + block.b + step
        for block in SequenceMatcher(None, *rows, autojunk=False).get_matching_blocks()
        # Blank lines and brackets alone match anywhere, and so say nothing about the place.
        if any(map(words, rows[0][block.a : block.a + block.size]))
        for step in range(block.size)
    }
    start = max((now + 1 for was, now in became.items() if was < own.start), default=new.start)
    stop = min((now for was, now in became.items() if was >= own.stop), default=new.stop)
    if own.start > old.start:
        start = became.get(own.start, start)
    if own.stop < old.stop:
        stop = became.get(own[-1], stop - 1) + 1
    return new, range(start, stop)


def _spans(origin: Origin, text: Text) -> tuple[range, range] | None:
    """From the definition in which the quote starts to that in which it ends, then and now."""
    was, own = origin.text.outline, origin.own.lines
    telling = [n for n in own if n not in was.idle_lines] or own
    whole = _then_and_now(own, origin.text, text)
    first, last = (
        _then_and_now(range(n, n + 1), origin.text, text) for n in (telling[0], telling[-1])
    )
    if first and last and first[1].start <= last[1].start:
        old, new = (range(a.start, max(a.stop, b.stop)) for a, b in zip(first, last, strict=True))
        # Definitions that have drifted apart would bring along all that now lies between them.
        if len(new) - len(first[1]) - len(last[1]) <= len(old):
            whole = old, new
    if whole is None:
        return None
    old, new = whole
    start, idle = new.start, text.outline.idle_lines
    while own.start < old.start and start - 1 in idle and text.rows[start - 1]:
        start -= 1
    return range(min(old.start, own.start), max(old.stop, own.stop)), range(start, new.stop)


def _then_and_now(lines: range, old: Text, new: Text) -> tuple[range, range] | None:
    if not (found := definition_at(old, lines)):
        return None
    symbol, then = found
    places = old.outline.places(symbol)
    if len(places) > 1:
        # Namesakes, such as one key in each item of a list, are told apart by what surrounds them.
        successors = new.outline.places(symbol)
        gap = aligned(old, new).gap(then.start, then[-1])
        now = next((p for p in successors if p.start < gap.stop and gap.start < p.stop), None)
        if not now and len(successors) == len(places):
            now = successors[places.index(then)]
    else:
        now = place_of(symbol, new, words_at(old, then), then.start)
    return (then, now) if now else None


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
    anchor = text.outline.anchor(place)

    def shown(line: int) -> bool:
        return line >= 0 and line not in barred and _has_text(text, range(line, line + 1))

    if not text.outline.definitions:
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
    return share_of(pattern, " ".join(_cut(text.lines[n], pattern) for n in place))


def share_of(pattern: Pattern, lines: str) -> float:
    """How much of the quote's words the lines have."""
    return _weight(words(lines) & pattern.words) / (_weight(pattern.words) or 1)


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
