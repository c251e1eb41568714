"""Fits the local judge's heads, prints their out-of-fold scores and writes the weights."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from evals.fit import scores
from evals.fit.cases import TIME_HEADS, all_cases, tuning_cases
from evals.fit.training import CachedNli, all_examples, train_all
from wikifact.settings import Settings
from wikifact_evals.real.sources import Sources
from wikifact_worker.judges.local.reader import Reader


def fit(
    data: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="A folder with MQuAKE's updates.jsonl. The shipped weights were fitted with it.",
        ),
    ] = None,
    repos: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="A folder of clones, to spare cloning."),
    ] = None,
    write: Annotated[bool, typer.Option(help="Replace the weights in the package.")] = True,
    only_time: Annotated[
        bool, typer.Option(help="Fit just the heads for time and events, which takes a minute.")
    ] = False,
) -> None:
    """Fit the local judge. Each source is scored by heads that were fitted without it."""
    if data and not (data / "updates.jsonl").is_file():
        raise typer.BadParameter(f"{data} holds no updates.jsonl", param_hint="--data")
    settings, console = Settings(), Console()
    if only_time:
        cases = {name: tuning_cases(name) for name in TIME_HEADS}
    else:
        cases = all_cases(Sources(settings.cache, repos), data / "updates.jsonl" if data else None)
        console.print("Reading the cases. The first run takes about 40 minutes of one core.")
    nli = CachedNli(settings.cache)
    seen = all_examples(Reader(nli), cases)
    if write:
        for name, head in train_all(seen).items():
            head.save(name)
    scored = scores.score(settings, nli, cases, seen)
    console.print(scored.at_shipped_bars(), scored.at_fixed_errors())


if __name__ == "__main__":
    typer.run(fit)
