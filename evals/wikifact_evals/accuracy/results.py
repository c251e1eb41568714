"""What a run observed, held against the targets and printed."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

from rich.console import Console
from rich.table import Table
from rich.text import Text

from wikifact.domain.trace import ModelCall
from wikifact_evals.measuring import Share

_UNSUPPORTED, _SAME = ("refuted", "insufficient"), ("repeat", "refine")
_LOST = ("replaced", "refined", "replaced, and more added", "refined, and more added")
_CLAIM_KINDS = ("fact", "belief", "transient", "compound")


@dataclass(frozen=True)
class Result:
    # The question asked, or the scenario run.
    test: str
    source: str
    case: str
    expected: str
    got: str
    right: bool
    text: str
    seconds: float = 0
    cost_usd: float = 0


@dataclass(frozen=True)
class Target:
    """Of a test's cases with one of these labels, the share that ends in one of these ways."""

    name: str
    test: str
    expected: tuple[str, ...]
    # None: whatever counts as right.
    got: tuple[str, ...] | None
    bound: float
    at_most: bool = False
    # Pairs of a label and an end that count as well.
    also: tuple[tuple[str, str], ...] = ()

    def share(self, results: Iterable[Result]) -> Share | None:
        counted = [r for r in results if r.test == self.test and r.expected in self.expected]
        return Share.of(map(self._counts, counted)) if counted else None

    def _counts(self, result: Result) -> bool:
        if self.got is None:
            return result.right
        return result.got in self.got or (result.expected, result.got) in self.also

    def met(self, share: Share) -> bool:
        return share.value <= self.bound if self.at_most else share.value >= self.bound


TARGETS = (
    Target("Supported claims that become active", "support", ("supported",), ("active",), 0.85),
    Target(
        "Unsupported claims that become active", "support", _UNSUPPORTED, ("active",), 0.05, True
    ),
    Target(
        "Unsupported claims rejected, or unverified for lack of evidence",
        "support",
        _UNSUPPORTED,
        ("rejected",),
        0.7,
        also=(("insufficient", "doubted"),),
    ),
    Target("Contradictions that replace the old fact", "relation", ("contradict",), None, 0.85),
    Target(
        "Compatible pairs: old fact lost",
        "relation",
        ("unrelated",),
        _LOST,
        0.02,
        True,
    ),
    Target("Compatible pairs: both active", "relation", ("unrelated",), None, 0.85),
    Target("Compatible pairs in one wiki: old lost", "one_wiki", ("kept",), ("lost",), 0.03, True),
    Target("Repeats and refinements that leave one fact", "relation", _SAME, None, 0.85),
    Target(
        "Claim check: right class and parts, or kept whole", "claim_check", _CLAIM_KINDS, None, 0.9
    ),
    Target("Cascade: untrue facts that leave active", "dependents", ("falls",), None, 0.9),
    Target("Cascade: true facts that stay active", "dependents", ("stays", "untouched"), None, 0.8),
    Target("Updates: new answer on top, old fact gone", "updates", ("updated",), None, 0.9),
)


@dataclass
class Run:
    judge: str
    results: list[Result] = field(default_factory=list)
    # Set by a run through the stack: wall time for each claim while the queue was full.
    seconds_a_request: float | None = None

    def by_test_and_source(self) -> dict[tuple[str, str], list[Result]]:
        groups = defaultdict(list)
        for result in self.results:
            groups[result.test, result.source].append(result)
        return groups

    def confusion(self) -> dict[str, Counter[tuple[str, str]]]:
        tables: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for result in self.results:
            tables[result.test][result.expected, result.got] += 1
        return tables

    def passes(self, test: str) -> bool:
        shares = [(t, t.share(self.results)) for t in TARGETS if t.test == test]
        return all(target.met(share) for target, share in shares if share)


def is_right_support(label: str, got: str) -> bool:
    return (label == "supported") == (got == "active")


def is_right_relation(label: str, got: str) -> bool:
    """`got` is what became of the pair: replaced, refined, confirmed, asked or both active."""
    wanted = {"contradict": ("replaced", "replaced, and more added"), "unrelated": ("both active",)}
    return got in wanted.get(label, ("confirmed", "refined", "replaced"))


def is_right_claim(row_parts: int | None, label: str, kind: str, parts: int) -> bool:
    """A compound claim that is kept whole loses nothing, so only a wrong split counts against."""
    if label == "compound":
        return kind == "fact" or (kind == "compound" and parts == row_parts)
    return kind == label


def print_report(runs: Sequence[Run], failures: int) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 160
    for run in runs:
        console.print(_by_source(run))
        for test, counts in run.confusion().items():
            answers = sorted({got for _, got in counts})
            table = Table("label", *answers, title=f"{run.judge}: {test}")
            for label in sorted({expected for expected, _ in counts}):
                table.add_row(Text(label), *(str(counts[label, got] or "") for got in answers))
            console.print(table)
        wrong = [result for result in run.results if not result.right]
        for r in wrong[:failures]:
            console.print(Text(f"{r.test} {r.case}: {r.expected}, but {r.got}: {r.text}"))
        if len(wrong) > failures:
            console.print(f"{len(wrong) - failures} more failures; --failures N lists them.")
        if run.seconds_a_request:
            console.print(f"Sustained: {run.seconds_a_request:.2f} s a request.")
    console.print(_targets(runs))


def as_json(runs: Sequence[Run]) -> str:
    def figures(share: Share) -> dict[str, object]:
        return {**asdict(share), "interval": share.interval}

    return json.dumps(
        {
            "runs": [
                {
                    "judge": run.judge,
                    "seconds_a_request": run.seconds_a_request,
                    "targets": [
                        {"name": t.name, "bound": t.bound, "met": t.met(share), **figures(share)}
                        for t in TARGETS
                        if (share := t.share(run.results))
                    ],
                    "sources": [
                        {"test": test, "source": source, **figures(_accuracy(results))}
                        for (test, source), results in run.by_test_and_source().items()
                    ],
                    "results": [asdict(result) for result in run.results],
                }
                for run in runs
            ]
        },
        ensure_ascii=False,
    )


def _accuracy(results: Sequence[Result]) -> Share:
    return Share.of(result.right for result in results)


def _by_source(run: Run) -> Table:
    table = Table("test", "source", "right (95% interval)", "s a case", "$ a case", title=run.judge)
    for (test, source), results in run.by_test_and_source().items():
        seconds = sum(result.seconds for result in results) / len(results)
        cost = sum(result.cost_usd for result in results) / len(results)
        table.add_row(test, Text(source), str(_accuracy(results)), f"{seconds:.2f}", f"{cost:.5f}")
    return table


def _targets(runs: Sequence[Run]) -> Table:
    table = Table("measure", "target", "source", *(run.judge for run in runs), title="Targets")
    sources = sorted({result.source for run in runs for result in run.results})
    for target in TARGETS:
        bound = f"{'≤' if target.at_most else '≥'} {target.bound:.0%}"
        for source in sources:
            shares = [target.share(r for r in run.results if r.source == source) for run in runs]
            cells = [f"{s}{'' if target.met(s) else ' missed'}" if s else "" for s in shares]
            if any(cells):
                table.add_row(target.name, bound, Text(source), *cells)
    return table


@dataclass
class RunCosts:
    """One run's model calls, so that the daily cap bounds what the run spends."""

    calls: list[ModelCall] = field(default_factory=list)

    def record(self, call: ModelCall) -> None:
        self.calls.append(call)

    def spent_today(self) -> float:
        return sum(call.cost_usd for call in self.calls)
