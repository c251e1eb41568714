"""The figures and their targets, as a table with a column for each mode or as JSON."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from pydantic_core import to_json
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wikifact_evals.measuring import Share
from wikifact_evals.real.run import LIVE, Claim, Mode, Result, State, Test

Check = Callable[[Result], bool]

_HEADINGS: dict[Mode, str] = {
    "checkout": "Checkout, nobody answers",
    "reader": "Checkout, scripted reader",
    "http": "Plain HTTP, nobody answers",
}
_TERMS = (
    "The cases are model-labelled. A split claim is active only if all of it is, and is thrown away"
    " or lost if any part is. Replaced: the old wording is no longer live, and the correction is."
)
_READER = "The scripted reader answers by the labels: it measures the mechanism, not an agent."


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
        return Share.of(map(self.counts, self._counted(results)))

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


@dataclass(frozen=True)
class Cell:
    measure: Measure | QuestionRate
    mode: Mode
    share: Share
    failures: list[Result]

    @property
    def target(self) -> float | None:
        return self.measure.targets.get(self.mode)

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        value = self.share.value
        return value <= self.target if self.measure.at_most else value >= self.target

    def __str__(self) -> str:
        exact, round_ = (".2f", ".1f") if isinstance(self.measure, QuestionRate) else (".1%", ".0%")
        text = f"{self.share.hits}/{self.share.total} {self.share.value:{exact}}"
        if self.target is None:
            return text
        bound = f"{'≤' if self.measure.at_most else '≥'} {self.target:{round_}}"
        return f"{text} ({bound}{'' if self.met else ', missed'})"


def cells(results: Sequence[Result]) -> list[Cell]:
    by_mode = {mode: [r for r in results if r.mode == mode] for mode in get_args(Mode)}
    return [
        Cell(measure, mode, share, measure.failures(own))
        for measure in MEASURES
        for mode, own in by_mode.items()
        if (share := measure.share(own)).total
    ]


def print_report(results: Sequence[Result], notes: Sequence[str], failures: int) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 200
    found = cells(results)
    # A case is a failure only of a figure that has a target.
    wrong = [(f, result) for f in found if f.target is not None for result in f.failures]
    wrong.sort(key=lambda failure: failure[0].met is True)
    for cell, result in wrong[:failures]:
        console.print(Text(f"{cell.measure.name}, {cell.mode}: {_story(result)}"))
    if 0 < failures < len(wrong):
        console.print(f"{len(wrong) - failures} more failures; --failures N lists them.")
    modes = [mode for mode in _HEADINGS if any(cell.mode == mode for cell in found)]
    table = Table("Measure (target)", "Out of", *(_HEADINGS[mode] for mode in modes))
    for measure in MEASURES:
        if row := {cell.mode: str(cell) for cell in found if cell.measure is measure}:
            table.add_row(measure.name, measure.out_of, *(row.get(mode, "") for mode in modes))
    console.print(table)
    for note in _all_notes(results, notes):
        console.print(Text(note))


def as_json(results: Sequence[Result], notes: Sequence[str]) -> str:
    report = {
        "notes": _all_notes(results, notes),
        "figures": [
            {
                "name": cell.measure.name,
                "out_of": cell.measure.out_of,
                "mode": cell.mode,
                "hits": cell.share.hits,
                "total": cell.share.total,
                "target": cell.target,
                "met": cell.met,
                "failures": [result.trial.case.id for result in cell.failures],
            }
            for cell in cells(results)
        ],
        "cases": [_case(result) for result in results],
    }
    return to_json(report).decode()


def _all_notes(results: Sequence[Result], notes: Sequence[str]) -> list[str]:
    read = [_READER] if any(result.mode == "reader" for result in results) else []
    parts = [part for r in results for claim in r.trial.claims for part in claim.parts]
    failed = len({part.id for part in parts if part.status == "failed"})
    broken = [f"{failed} requests failed, and count as thrown away."] if failed else []
    return [_TERMS, *read, *broken, *notes]


def _case(result: Result) -> dict[str, object]:
    trial = result.trial
    return {
        "id": trial.case.id,
        "mode": result.mode,
        "test": trial.test,
        "package": trial.case.package,
        "label": trial.case.label,
        "category": trial.case.category,
        "claims": [_claim(*pair) for pair in zip(trial.claims, result.states, strict=True)],
        "facts": result.facts,
        "questions": list(result.questions.values()),
    }


def _claim(claim: Claim, state: State) -> dict[str, object]:
    return {
        "text": claim.text,
        "version": claim.release.version,
        "refs": [reference.ref for reference in claim.references],
        "at_first": claim.at_first,
        "state": state,
        "outcome": claim.request.outcome if claim.request else None,
        "reason": _reason(claim),
        "request": claim.request,
    }


def _reason(claim: Claim) -> str:
    return claim.refusal or "; ".join(part.reason or part.status for part in claim.parts)


def _story(result: Result) -> str:
    claims = zip(result.trial.claims, result.states, strict=True)
    told = " → ".join(f"[{state}] {claim.text}" for claim, state in claims)
    return f"{result.trial.case.id}\n  {told}\n  {_reason(result.trial.claims[-1])}"
