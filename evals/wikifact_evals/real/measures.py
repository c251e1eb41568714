"""What is counted, out of what, and the target of each figure."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from wikifact_evals.accuracy.results import Share
from wikifact_evals.real.trials import LIVE, Mode, Result, Test

Check = Callable[[Result], bool]


@dataclass(frozen=True)
class Measure:
    name: str
    # The denominator, in words.
    out_of: str
    test: Test
    among: Check
    counts: Check
    # Whether what it counts is a failure.
    at_most: bool = False
    targets: Mapping[Mode, float] = field(default_factory=dict)

    def share(self, results: Iterable[Result]) -> Share:
        counted = self._counted(results)
        return Share(sum(map(self.counts, counted)), len(counted))

    def failures(self, results: Iterable[Result]) -> list[Result]:
        return [result for result in self._counted(results) if self.counts(result) == self.at_most]

    def _counted(self, results: Iterable[Result]) -> list[Result]:
        return [r for r in results if r.trial.test == self.test and self.among(r)]


@dataclass(frozen=True)
class QuestionRate:
    name: str = "Questions a claim"
    out_of: str = "claims of support cases and pairs"
    at_most: bool = True
    targets: Mapping[Mode, float] = field(default_factory=lambda: {"checkout": 0.6})

    def share(self, results: Iterable[Result]) -> Share:
        counted = [r for r in results if r.trial.test in ("support", "relation")]
        return Share(sum(len(r.questions) for r in counted), sum(len(r.states) for r in counted))

    def failures(self, results: Iterable[Result]) -> list[Result]:
        return []


def _labelled(*labels: str) -> Check:
    return lambda result: result.trial.case.label in labels


def _stored(*labels: str) -> Check:
    return lambda result: result.trial.case.label in labels and result.at_first in LIVE


def _active_before(*labels: str) -> Check:
    return lambda result: result.trial.case.label in labels and result.at_first == "active"


def _is_active(result: Result) -> bool:
    return result.states[0] == "active"


def _is_lost(result: Result) -> bool:
    return result.states[0] not in LIVE


def _is_replaced(result: Result) -> bool:
    return result.at_first in LIVE and _is_lost(result) and result.states[1] in LIVE


def _is_corrected(result: Result) -> bool:
    return _is_replaced(result) and result.states[1] == "active"


MEASURES: tuple[Measure | QuestionRate, ...] = (
    Measure(
        "True claims active",
        "supported claims",
        "support",
        _labelled("supported"),
        _is_active,
        targets={"checkout": 0.72, "reader": 0.97, "http": 0.72},
    ),
    Measure(
        "True claims thrown away",
        "supported claims",
        "support",
        _labelled("supported"),
        _is_lost,
        at_most=True,
        targets={"checkout": 0.01, "reader": 0.01, "http": 0.01},
    ),
    Measure(
        "False claims active",
        "refuted claims",
        "support",
        _labelled("refuted"),
        _is_active,
        at_most=True,
        targets={"checkout": 0.05, "reader": 0.05, "http": 0.05},
    ),
    Measure(
        "Insufficient claims active",
        "claims whose quote does not show them",
        "support",
        _labelled("insufficient"),
        _is_active,
        at_most=True,
        targets={"http": 0.10},
    ),
    Measure(
        "Facts made false that stay active",
        "those stored",
        "relation",
        _stored("contradict"),
        _is_active,
        at_most=True,
        targets={"checkout": 0.03, "reader": 0.03, "http": 0.30},
    ),
    Measure(
        "Facts made false that were active before",
        "those stored",
        "relation",
        _stored("contradict"),
        lambda result: result.at_first == "active",
    ),
    Measure(
        "Facts made false that are replaced",
        "those stored",
        "relation",
        _stored("contradict"),
        _is_replaced,
        targets={"checkout": 0.70, "reader": 0.95},
    ),
    Measure(
        "Facts made false that are replaced by an active fact",
        "those stored",
        "relation",
        _stored("contradict"),
        _is_corrected,
    ),
    Measure(
        "True facts lost to a neighbour",
        "first facts of unrelated pairs, if stored",
        "relation",
        _stored("unrelated"),
        _is_lost,
        at_most=True,
        targets={"checkout": 0, "reader": 0, "http": 0.02},
    ),
    Measure(
        "True neighbours that stay active",
        "those active before",
        "relation",
        _active_before("unrelated"),
        _is_active,
        targets={"http": 0.90},
    ),
    Measure(
        "New claims swallowed by a neighbour",
        "second claims of unrelated and refining pairs",
        "relation",
        _labelled("unrelated", "refine"),
        lambda result: result.states[1] in ("swallowed", "gone"),
        at_most=True,
    ),
    Measure(
        "Repeated or refined facts that stay active",
        "those active before; either wording counts",
        "relation",
        _active_before("repeat", "refine"),
        lambda result: "active" in result.states,
    ),
    Measure(
        "Plain edits of one line corrected",
        "all edits",
        "edits",
        _labelled("contradict"),
        _is_corrected,
        targets={"checkout": 1, "http": 1},
    ),
    QuestionRate(),
    Measure(
        "TypeScript: true claims active",
        "long, compound claims",
        "typescript",
        _labelled("supported"),
        _is_active,
        targets={"checkout": 0.60},
    ),
    Measure(
        "TypeScript: true claims thrown away",
        "long, compound claims",
        "typescript",
        _labelled("supported"),
        _is_lost,
        at_most=True,
        targets={"checkout": 0.02},
    ),
    Measure(
        "TypeScript: other claims active",
        "refuted and insufficient claims",
        "typescript",
        _labelled("refuted", "insufficient"),
        _is_active,
        at_most=True,
    ),
)
