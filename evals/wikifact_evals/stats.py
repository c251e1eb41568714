"""Intervals for proportions."""

import math
from dataclasses import dataclass

_Z_95 = 1.96


def wilson(hits: int, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval."""
    if total == 0:
        return 0, 1
    share, pull = hits / total, _Z_95**2 / total
    centre = (share + pull / 2) / (1 + pull)
    reach = _Z_95 * math.sqrt(share * (1 - share) / total + pull / (4 * total)) / (1 + pull)
    return max(centre - reach, 0), min(centre + reach, 1)


@dataclass(frozen=True)
class Share:
    hits: int
    total: int

    @property
    def value(self) -> float:
        return self.hits / self.total

    def __str__(self) -> str:
        low, high = wilson(self.hits, self.total)
        return f"{self.value:.1%} ({self.hits}/{self.total}; {low:.0%}–{high:.0%})"
