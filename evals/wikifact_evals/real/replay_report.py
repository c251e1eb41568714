"""The figures of `wikifact eval replay` and their targets, as text or as JSON."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from pydantic_core import to_json

from wikifact_evals.measuring import Share
from wikifact_evals.real.replay import Change, Outcome, Step

Check = Callable[[Outcome], bool]

_TERMS = (
    "Labelled cases are model-labelled; the other claims and their truth come from a parser."
    " Facts are imported without the judge, and nobody answers a question. A fact counts only if"
    " it was active before the change. A move or rename makes a claim that names the path false."
)


@dataclass(frozen=True)
class Measure:
    name: str
    change: Change
    among: Check
    right: Check
    target: float | None = None


def _made_false(one: Outcome) -> bool:
    return one.is_true is False and one.was_true is not False


def _true(one: Outcome) -> bool:
    return one.is_true is True


def _active(one: Outcome) -> bool:
    return one.is_active


def _doubted(one: Outcome) -> bool:
    return not one.is_active


MEASURES = (
    Measure("Labelled releases: false facts leave active", "labelled", _made_false, _doubted, 0.97),
    Measure("Releases: false facts leave active", "release", _made_false, _doubted, 0.97),
    Measure("Releases: true facts stay active", "release", _true, _active),
    Measure("Formatter: true facts stay active", "formatter", _true, _active, 0.99),
    Measure(
        "Formatter: true facts whose quote it rewrote stay active",
        "formatter",
        lambda one: _true(one) and one.quote_differs,
        _active,
    ),
    Measure("Move: true facts stay active", "move", _true, _active, 0.99),
    Measure("Rename: true facts stay active", "rename", _true, _active, 0.99),
    Measure("History: precision of doubted", "commit", _doubted, lambda o: not o.is_true, 0.97),
    Measure("History: recall of doubted", "commit", _made_false, _doubted),
)


@dataclass(frozen=True)
class Figure:
    name: str
    share: Share
    target: float | None
    # The same by repository or package, and by kind of claim.
    parts: dict[str, Share]
    failures: list[str]

    @property
    def met(self) -> bool | None:
        return self.share.value >= self.target if self.target and self.share.total else None


@dataclass(frozen=True)
class Counts:
    source: str
    change: Change
    changes: int
    facts: int
    not_active_before: int
    # Facts left out at one change or more, and how many of those were doubted at such a change.
    ambiguous: int
    ambiguous_doubted: int
    questions: int
    check_passed: bool | None

    def __str__(self) -> str:
        check = {None: "", True: "; verify --check passed", False: "; verify --check FAILED"}
        return (
            f"{self.source}, {self.change} × {self.changes}: {self.facts} facts,"
            f" {self.not_active_before} not active before, {self.ambiguous} left out as ambiguous"
            f" ({self.ambiguous_doubted} doubted), {self.questions} questions"
            f"{check[self.check_passed]}"
        )


def figures(steps: Sequence[Step]) -> Iterator[Figure]:
    for measure in MEASURES:
        if not (own := [step for step in steps if step.change == measure.change]):
            continue
        counted = [
            (step, one)
            for step in own
            for one in step.outcomes
            if one.was_active and one.is_true is not None and measure.among(one)
        ]
        names = [step.source for step in own] + sorted({one.kind for _, one in counted})
        parts = {
            name: Share.of(measure.right(o) for s, o in counted if name in (s.source, o.kind))
            for name in dict.fromkeys(names)
            if name != "labelled"
        }
        share = Share.of(measure.right(one) for _, one in counted)
        failures = [_story(step, one) for step, one in counted if not measure.right(one)]
        yield Figure(measure.name, share, measure.target, parts, failures)


def counts(steps: Sequence[Step]) -> Iterator[Counts]:
    for source, change in dict.fromkeys((step.source, step.change) for step in steps):
        own = [step for step in steps if (step.source, step.change) == (source, change)]
        ambiguous = [one for step in own for one in step.outcomes if one.is_true is None]
        yield Counts(
            source,
            change,
            changes=len(own),
            facts=len(own[0].outcomes),
            not_active_before=sum(not one.was_active for one in own[0].outcomes),
            ambiguous=len({one.claim for one in ambiguous}),
            ambiguous_doubted=len({o.claim for o in ambiguous if o.was_active and _doubted(o)}),
            questions=sum(step.questions for step in own),
            check_passed=own[0].check_passed,
        )


def as_text(steps: Sequence[Step], missing: Sequence[str], failures: int) -> str:
    """Lists up to `failures` under each figure."""
    lines = []
    for figure in figures(steps):
        verdict = {None: "not measured", True: "met", False: "missed"}[figure.met]
        target = f"; target {figure.target:.0%}, {verdict}" if figure.target else ""
        lines.append(f"{figure.name}: {figure.share if figure.share.total else 'no case'}{target}")
        lines.append("  " + ", ".join(f"{n} {s.hits}/{s.total}" for n, s in figure.parts.items()))
        lines += (f"    {story}" for story in figure.failures[:failures])
    return "\n".join([*lines, "", *map(str, counts(steps)), "", _TERMS, *missing])


def as_json(steps: Sequence[Step], missing: Sequence[str]) -> str:
    report = {
        "notes": [_TERMS],
        "missing": missing,
        "figures": [
            asdict(figure) | {"interval": figure.share.interval, "met": figure.met}
            for figure in figures(steps)
        ],
        "counts": list(counts(steps)),
        "steps": [replace(step, outcomes=_worth_listing(step)) for step in steps],
    }
    return to_json(report).decode()


def _worth_listing(step: Step) -> list[Outcome]:
    """Most commits of a history leave most facts as they were."""
    if step.change != "commit":
        return step.outcomes
    return [o for o in step.outcomes if (o.was_true, o.was_active) != (o.is_true, o.is_active)]


def _story(step: Step, one: Outcome) -> str:
    why = f" ({one.reason})" if one.reason else ""
    return f"{step.source} at {step.commit[:10]}, {one.ref}: {one.claim}{why}"
