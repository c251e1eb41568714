"""`wikifact bench`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wikifact_evals.speed.writing import cli as writing

app = typer.Typer()
app.add_typer(writing.app)
_LARGEST = 1_000_000


class Row(StrEnum):
    LATENCY = "latency"
    RECALL = "recall"
    FLOOR = "floor"
    CLIENTS = "clients"
    MEMORY = "memory"
    BUSY = "busy"
    START = "start"


@app.callback(invoke_without_command=True)
def command(
    context: typer.Context,
    sizes: Annotated[
        str, typer.Option(help="Facts in each wiki, comma-separated.")
    ] = "1000,10000,100000",
    rows: Annotated[
        list[Row] | None, typer.Option("--row", help="Measure only this. Repeatable.")
    ] = None,
    queries: Annotated[int, typer.Option(min=20, max=5_000, help="Queries for a figure.")] = 400,
    clients: Annotated[int, typer.Option(min=1, max=512, help="Clients at once.")] = 32,
    seconds: Annotated[int, typer.Option(min=1, max=600, help="How long they search.")] = 60,
    mem0: Annotated[bool, typer.Option(help="Compare with mem0, if it is installed.")] = True,
    mem0_path: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Where `pip install --target` put mem0."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure search beside mem0, on a stack of its own. Takes about ten minutes."""
    if context.invoked_subcommand:
        return
    chosen = _sizes(sizes)
    # Imported here, so that other commands start without them.
    from wikifact_evals.speed import run

    plan = run.Plan(chosen, frozenset(rows or Row), queries, clients, seconds, mem0, mem0_path)
    report = run.measure(plan)
    typer.echo(report.model_dump_json(indent=2) if as_json else report.text())


def _sizes(given: str) -> list[int]:
    words = given.replace(",", " ").split()
    if not words or not all(word.isdecimal() and 100 <= int(word) <= _LARGEST for word in words):
        problem = f"give whole numbers from 100 to {_LARGEST}, such as 1000,10000"
        raise typer.BadParameter(problem, param_hint="--sizes")
    return sorted({int(word) for word in words})
