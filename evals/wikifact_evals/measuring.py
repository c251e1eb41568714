"""What every run measures with: shares and their intervals, time, and memory."""

import math
import resource
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from subprocess import PIPE, CompletedProcess, run
from typing import Any, NamedTuple, Self

import psutil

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

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> Self:
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.hits, self.total)

    @property
    def value(self) -> float:
        return self.hits / max(self.total, 1)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.value:.1%} ({self.hits}/{self.total}; {low:.0%}–{high:.0%})"


class Tally(NamedTuple):
    """A share with its name, and the cases that went wrong."""

    name: str
    share: Share
    misses: list[str]


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def run_timed(command: list[str], **options: Any) -> tuple[CompletedProcess[str], float, float]:
    """The ended process, with its seconds of wall time and of CPU, its children's included."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    started, used = time.perf_counter(), cpu()
    done = run(command, stdout=PIPE, encoding="utf-8", **options)
    return done, time.perf_counter() - started, cpu() - used


@contextmanager
def peak_memory(processes: Mapping[str, psutil.Process], every: float) -> Iterator[dict[str, int]]:
    """Yields the most bytes that each process has been seen to hold."""
    peaks, ended = dict.fromkeys(processes, 0), threading.Event()

    def sample() -> None:
        while not ended.wait(every):
            for name, process in processes.items():
                peaks[name] = max(peaks[name], process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield peaks
    finally:
        ended.set()
