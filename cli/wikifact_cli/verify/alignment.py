"""Which line of one version of a file became which line of another."""

from collections import Counter
from functools import lru_cache

from wikifact_cli.verify.text import Text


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
