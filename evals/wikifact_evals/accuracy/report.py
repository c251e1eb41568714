"""Prints runs side by side."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from rich.console import Console
from rich.table import Table
from rich.text import Text

from wikifact_evals.accuracy.results import TARGETS, Result, Run, Share
from wikifact_evals.stats import wilson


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
        return {**asdict(share), "interval": wilson(share.hits, share.total)}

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
    return Share(sum(result.right for result in results), len(results))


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
