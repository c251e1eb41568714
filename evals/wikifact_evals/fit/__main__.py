"""Fits the local judge's heads, prints their out-of-fold scores and writes the weights."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from wikifact.settings import Settings
from wikifact_evals.fit import examples, scores
from wikifact_evals.fit.cases import (
    cascade_relation_cases,
    cascade_support_cases,
    mquake_cases,
    neighbour_cases,
    tuning_cases,
)
from wikifact_evals.fit.drills import relation_drills, support_drills
from wikifact_evals.fit.passes import RecordedNli
from wikifact_evals.fit.training import Example, Freedom, train
from wikifact_worker.judges.local import LocalJudge
from wikifact_worker.judges.local.heads import Head
from wikifact_worker.judges.local.reader import Reader

FREEDOM = {
    "support": Freedom(checks=0.3, states=4),
    "relation": Freedom(checks=0.2, states=8),
    # There are few cascades, and arithmetic decides most of them.
    "dependents": Freedom(checks=1, states=2),
}
_EXAMPLES = {
    "support": examples.support_examples,
    "relation": examples.relation_examples,
    "dependents": examples.dependent_examples,
}
_MARKS = {
    "support": scores.mark_support,
    "relation": scores.mark_relation,
    "dependents": scores.mark_cascade,
}


def fit(
    data: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="A folder with MQuAKE's updates.jsonl. The shipped weights were fitted with it.",
        ),
    ] = None,
    write: Annotated[bool, typer.Option(help="Replace the weights in the package.")] = True,
) -> None:
    """Fit the local judge. Each source is scored by heads that were fitted without it."""
    if data and not (data / "updates.jsonl").is_file():
        raise typer.BadParameter(f"{data} holds no updates.jsonl", param_hint="--data")
    public = mquake_cases(data / "updates.jsonl") if data else ()
    cases = {
        "support": [*tuning_cases("support"), *support_drills()],
        "relation": [*tuning_cases("relation"), *relation_drills(), *public],
        "dependents": tuning_cases("cascade"),
    }
    settings, console = Settings(), Console()
    nli = RecordedNli(settings.cache)
    console.print("Reading the cases. The first run takes about half an hour on two cores.")
    seen = {name: list(_EXAMPLES[name](Reader(nli), cases[name])) for name in cases}
    neighbours = neighbour_cases(tuning_cases("relation"))
    seen["relation"] += examples.relation_examples(Reader(nli), neighbours)
    for cascade in cases["dependents"]:
        seen["support"] += examples.support_examples(Reader(nli), cascade_support_cases(cascade))
        seen["relation"] += examples.relation_examples(Reader(nli), cascade_relation_cases(cascade))
    sources = sorted({case["source"] for group in cases.values() for case in group})
    marks: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for source in sources:
        judge = LocalJudge(settings, nli, _heads(seen, without=source))
        for name, group in cases.items():
            for case in (case for case in group if case["source"] == source):
                for measure, met in _MARKS[name](judge, case):
                    marks[measure][source].append(met)
    table = Table("Out of fold", *sources)
    for measure, by_source in sorted(marks.items()):
        table.add_row(measure, *(_share(by_source[source]) for source in sources))
    console.print(table)
    if write:
        for name, head in _heads(seen).items():
            head.save(name)


def _heads(seen: dict[str, list[Example]], without: str | None = None) -> dict[str, Head]:
    return {
        name: train([example for example in group if example.source != without], FREEDOM[name])
        for name, group in seen.items()
    }


def _share(marks: list[bool]) -> str:
    return f"{sum(marks)}/{len(marks)} {sum(marks) / len(marks):.0%}" if marks else ""


if __name__ == "__main__":
    typer.run(fit)
