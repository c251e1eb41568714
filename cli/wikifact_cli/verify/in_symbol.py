"""What stands in a lost quote's place, where the key or definition that held it is still there."""

from difflib import SequenceMatcher

from wikifact_cli.checkout.symbols import Outline, outline
from wikifact_cli.verify.alignment import aligned
from wikifact_cli.verify.following import Origin
from wikifact_cli.verify.text import Text, words

# Comparing is quadratic at worst.
_COMPARED_LINES = 3_000
# `timeout = 30` and `read_timeout = 60` share a quarter of their words.
_RENAMED = 0.25


def words_at(text: Text, place: range) -> set[str]:
    return words(" ".join(text.lines[place.start : place.stop]))


def overlap(some: set[str], others: set[str]) -> float:
    return len(some & others) / (len(some | others) or 1)


def definition_at(text: Text, lines: range) -> tuple[str, range] | None:
    """The symbol that holds the lines, and all of its own lines."""
    found = outline(text.path, text.raw)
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
    if not symbol or not outline(text.path, text.raw).definitions:
        return True
    new = definition_at(text, place)
    if new and new[0] == symbol:
        return True
    if new is None or symbol.startswith(f"{new[0]}."):
        return not (origin and old) or origin.own.first <= old[1].start
    if not (origin and old):
        return bool(words(symbol.rpartition(".")[2]) & words(new[0].rpartition(".")[2]))
    if outline(origin.text.path, origin.text.raw).places(new[0]):
        return False
    return overlap(words_at(origin.text, old[1]), words_at(text, new[1])) >= _RENAMED


def place_of(symbol: str | None, text: Text, like: set[str], near: int) -> range | None:
    """Of several places with that name, the one with most of these words, and then the nearest."""

    def fit(place: range) -> tuple[float, int]:
        return overlap(like, words_at(text, place)), -abs(place.start - near)

    places = outline(text.path, text.raw).places(symbol) if symbol else []
    return max(places, key=fit, default=None)


def counterpart(origin: Origin, text: Text) -> tuple[range, range] | None:
    """The definitions that held the quote as they are now, and the part that replaced it.

    That part is empty if the lines were only deleted.
    """
    if not (spans := _spans(origin, text)) or max(map(len, spans)) > _COMPARED_LINES:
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
    was, own = outline(origin.text.path, origin.text.raw), origin.own.lines
    telling = [n for n in own if n not in was.idle_lines] or own
    whole = _then_and_now(was, own, origin.text, text)
    first, last = (
        _then_and_now(was, range(n, n + 1), origin.text, text) for n in (telling[0], telling[-1])
    )
    if first and last and first[1].start <= last[1].start:
        old, new = (range(a.start, max(a.stop, b.stop)) for a, b in zip(first, last, strict=True))
        # Definitions that have drifted apart would bring along all that now lies between them.
        if len(new) - len(first[1]) - len(last[1]) <= len(old):
            whole = old, new
    if whole is None:
        return None
    old, new = whole
    start, idle = new.start, outline(text.path, text.raw).idle_lines
    while own.start < old.start and start - 1 in idle and text.rows[start - 1]:
        start -= 1
    return range(min(old.start, own.start), max(old.stop, own.stop)), range(start, new.stop)


def _then_and_now(was: Outline, lines: range, old: Text, new: Text) -> tuple[range, range] | None:
    if not (found := definition_at(old, lines)):
        return None
    symbol, then = found
    places = was.places(symbol)
    if len(places) > 1:
        # Namesakes, such as one key in each item of a list, are told apart by what surrounds them.
        successors = outline(new.path, new.raw).places(symbol)
        gap = aligned(old, new).gap(then.start, then[-1])
        now = next((p for p in successors if p.start < gap.stop and gap.start < p.stop), None)
        if not now and len(successors) == len(places):
            now = successors[places.index(then)]
    else:
        now = place_of(symbol, new, words_at(old, then), then.start)
    return (then, now) if now else None
