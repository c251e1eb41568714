"""Follows a quote from one version of its file to another, and tells it from its twins."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from wikifact_cli.checkout.quotes import SOUNDEST_FIRST, Match, Pattern, is_as_sound
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.checkout.text import Text, tokens, words

# A ref may be a few lines out. One that fits no recent version is taken to be simply wrong.
_NEAR_LINES = 4
_RECENT_VERSIONS = 30
_KEY = re.compile(r"[^=:]*\w[^\w=:]*[=:]")


class Alignment:
    """Runs of equal lines, grown from those that each version has once (Heckel's method).

    It takes linear time, and follows a block that has moved.
    """

    def __init__(self, old: Text, new: Text) -> None:
        self._old, self._new = old.rows, new.rows
        self.forward: dict[int, int] = {}
        self.backward: dict[int, int] = {}
        in_old, in_new = Counter(self._old), Counter(self._new)
        place = {row: n for n, row in enumerate(self._new) if in_new[row] == in_old[row] == 1}
        seeds = [(n, place[row]) for n, row in enumerate(self._old) if row in place]
        for pair in seeds:
            self._join(*pair)
        seeds += [(-1, -1), (len(self._old), len(self._new))]
        # Downward first: a line belongs to the heading above it.
        for step in (1, -1):
            for was, now in seeds:
                while self._free_and_equal(was := was + step, now := now + step):
                    self._join(was, now)

    def gap(self, first: int, last: int) -> range:
        """The new lines between the nearest surviving lines above and below some old ones."""
        above = next((n for n in range(first - 1, -1, -1) if n in self.forward), None)
        below = next((n for n in range(last + 1, len(self._old)) if n in self.forward), None)
        start = 0 if above is None else self.forward[above] + 1
        end = len(self._new) if below is None else self.forward[below]
        stop = start
        # Lines from elsewhere end it, unless it closes right after them.
        while stop < len(self._new) and first <= self.backward.get(stop, first) <= last:
            stop += 1
        return range(start, end if start <= end <= start + last - first + 1 else stop)

    def _free_and_equal(self, was: int, now: int) -> bool:
        return (
            0 <= was < len(self._old)
            and 0 <= now < len(self._new)
            and was not in self.forward
            and now not in self.backward
            and self._old[was] == self._new[now]
        )

    def _join(self, was: int, now: int) -> None:
        self.forward[was], self.backward[now] = now, was


aligned = lru_cache(maxsize=4)(Alignment)


@dataclass(frozen=True)
class Origin:
    """The version of the file that a quote was taken from, with every match in it."""

    text: Text
    own: Match
    matches: list[Match]


def find_origin(
    pattern: Pattern,
    ref: Ref,
    stamped: Text | None,
    versions: Iterable[Text],
    symbol: str | None = None,
) -> Origin | None:
    """The quote's own commit if it fits the ref, or else the newest version that fits best.

    With a symbol, only a copy under it can be the quote.
    """

    def misfit(origin: Origin) -> tuple[int, int]:
        return SOUNDEST_FIRST.index(origin.own.flaw), min(ref.distance(origin.own), _NEAR_LINES)

    best = _origin_in(stamped, pattern, ref, symbol) if stamped else None
    if best and not ref.distance(best.own):
        return best
    tried = 0
    for text in versions:
        found = _origin_in(text, pattern, ref, symbol)
        if found and (not best or misfit(found) < misfit(best)):
            best = found
        if best and not best.own.flaw:
            tried += 1
            if not ref.distance(best.own) or tried > _RECENT_VERSIONS:
                break
    return best


def follow(origin: Origin, text: Text, matches: list[Match], ref: Ref) -> Match | None:
    """The match that the original became."""
    own = origin.own
    matches = [match for match in matches if is_as_sound(match, text, own, origin.text)]
    if not matches:
        return None
    if len(origin.matches) == len(own.starts) == 1 and own.last > own.first:
        return min(matches, key=ref.distance)
    lines = aligned(origin.text, text)
    # A formatter leaves few lines to align, but keeps each copy in its order and its symbol.
    if len(matches) == len(origin.matches) > 1 and own.first not in lines.forward:
        symbol = origin.text.outline.anchor(own.lines).symbol
        if symbol and is_under(symbol, text, same_rank := matches[origin.matches.index(own)]):
            return same_rank
    matches = [match for match in matches if not _borrows(match, own, text, lines.backward)]
    place = lines.gap(own.first, own.last)
    if in_place := [match for match in matches if match.first in place]:
        matches = in_place
    elif own.first == own.last and _is_set_anew(origin, text, place):
        return None
    if same := [match for match in matches if match.first == lines.forward.get(own.first)]:
        return same[0]
    # With fewer matches left than lines that lost theirs, one is gone, and it may be this one.
    lost = {match.first for match in origin.matches if match.first not in lines.forward}
    if not matches or (not in_place and len(matches) < len(lost)):
        return None
    return min(matches, key=ref.distance)


def guess(pattern: Pattern, text: Text, matches: list[Match], ref: Ref) -> Match | None:
    """The match that the original most likely became, when no earlier version can tell."""
    allowed = (None, "opening", "comment") if pattern.is_prose else (None, "opening")
    matches = [match for match in matches if match.flaw in allowed]
    nearest = min(matches, key=ref.distance, default=None)
    if nearest and ref.lines and ref.distance(nearest) and len(pattern.lines) == 1:
        rows = text.rows[ref.lines.start : ref.lines.start + 1]
        quoted = tokens(pattern.lines[0])
        if rows and rows[0] != quoted and _same_key(quoted, rows[0]):
            return None
    return nearest


def is_under(symbol: str | None, text: Text, match: Match) -> bool:
    """A quote that has no symbol may stand anywhere."""
    return not symbol or text.outline.anchor(match.lines).symbol == symbol


def _origin_in(text: Text, pattern: Pattern, ref: Ref, symbol: str | None) -> Origin | None:
    matches = pattern.find(text)
    own = [match for match in matches if is_under(symbol, text, match)]
    return Origin(text, min(own, key=ref.distance), matches) if own else None


def _borrows(match: Match, own: Match, text: Text, backward: dict[int, int]) -> bool:
    """Whether it, or its part after an ellipsis, is made of lines from outside the original."""

    def foreign(lines: Iterable[int]) -> list[bool]:
        return [not own.first <= backward[n] <= own.last for n in lines if n in backward]

    whole = foreign(range(match.first, match.last + 1))
    later = foreign(n for n in match.starts[1:] if words(text.lines[n]))
    return any(later) or (bool(whole) and all(whole))


def _is_set_anew(origin: Origin, text: Text, place: range) -> bool:
    was = origin.text.rows[origin.own.first]
    return any(text.rows[n] != was and _same_key(was, text.rows[n]) for n in place[:3])


def _same_key(row: str, other: str) -> bool:
    key = _KEY.match(row[:200])
    return key is not None and other.startswith(key[0])
