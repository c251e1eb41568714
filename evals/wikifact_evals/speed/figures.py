"""A benchmark's figures, each beside its target."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, computed_field


class Figure(BaseModel):
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def met(self) -> bool | None:
        if self.at_most is not None:
            return self.value <= self.at_most
        return None if self.at_least is None else self.value >= self.at_least

    def text(self) -> str:
        digits = 0 if self.value.is_integer() else 2 if self.unit else 3
        line = f"{self.name:<58}{self.value:>10,.{digits}f} {self.unit:<4}"
        if self.met is None:
            return line.rstrip()
        target = f"≥ {self.at_least:g}" if self.at_most is None else f"≤ {self.at_most:g}"
        return f"{line} target {target:<7}{'met' if self.met else 'MISSED'}"


class Report(BaseModel):
    machine: str
    figures: list[Figure] = []
    notes: list[str] = []

    def text(self) -> str:
        return "\n".join([self.machine, *(figure.text() for figure in self.figures), *self.notes])


def percentile(name: str, seconds: Sequence[float], rank: int) -> Figure:
    milliseconds = 1_000 * float(np.percentile(seconds, rank))
    return Figure(name=f"{name}, p{rank}", value=milliseconds, unit="ms")


def ratio(name: str, one: Figure, other: Figure, at_most: float | None) -> Figure:
    return Figure(name=name, value=one.value / other.value, unit="×", at_most=at_most)
