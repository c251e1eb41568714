"""`wikifact bench`. Each one starts services of its own, and leaves the user's wikis alone."""

import json
from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()
_LARGEST = 1_000_000

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Requests = Annotated[int, typer.Option(min=3, help="How many claims to send.")]
CallSeconds = Annotated[float, typer.Option(min=0, help="How long the stand-in takes for a call.")]
Sizes = Annotated[list[int] | None, typer.Option("--size", min=1, max=100_000, help="Repeatable.")]


class Row(StrEnum):
    LATENCY = "latency"
    RECALL = "recall"
    FLOOR = "floor"
    CLIENTS = "clients"
    MEMORY = "memory"
    NEW = "new"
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
    from wikifact_evals.bench import run

    plan = run.Plan(chosen, frozenset(rows or Row), queries, clients, seconds, mem0, mem0_path)
    report = run.measure(plan)
    typer.echo(report.model_dump_json(indent=2) if as_json else report.text())


def _sizes(given: str) -> list[int]:
    words = given.replace(",", " ").split()
    if not words or not all(word.isdecimal() and 100 <= int(word) <= _LARGEST for word in words):
        problem = f"give whole numbers from 100 to {_LARGEST}, such as 1000,10000"
        raise typer.BadParameter(problem, param_hint="--sizes")
    return sorted({int(word) for word in words})


@app.command()
def judging(
    facts: Annotated[int, typer.Option(min=300, max=100_000, help="The wiki's size.")] = 10_000,
    requests: Requests = 180,
    as_json: Json = False,
) -> None:
    """The local judge's sustained rate on mixed requests."""
    from wikifact_evals.bench import worker

    _print(worker.judging(facts, requests), as_json)


@app.command()
def remote(requests: Requests = 64, call_seconds: CallSeconds = 2, as_json: Json = False) -> None:
    """A slow stand-in for a remote judge, with and without calls made ahead."""
    from wikifact_evals.bench import worker

    _print(worker.remote(requests, call_seconds), as_json)


@app.command()
def cascade(sizes: Sizes = None, as_json: Json = False) -> None:
    """A change with 100 and with 1,000 dependents."""
    from wikifact_evals.bench import worker

    _print(worker.cascades(sizes or [100, 1_000]), as_json)


@app.command("import")
def importing(sizes: Sizes = None, as_json: Json = False) -> None:
    """An import of 10,000 and of 100,000 facts."""
    from wikifact_evals.bench import worker

    _print(worker.imports(sizes or [10_000, 100_000]), as_json)


@app.command()
def spread(requests: Requests = 20, call_seconds: CallSeconds = 0.3, as_json: Json = False) -> None:
    """Two gateways and two workers over four wikis, beside one of each."""
    from wikifact_evals.bench import worker

    _print(worker.spread(requests, call_seconds), as_json)


def _print(figures: Mapping[str, object], as_json: bool) -> None:
    typer.echo(json.dumps(figures) if as_json else "\n".join(_lines(figures)))


def _lines(figures: Mapping[str, object]) -> Iterator[str]:
    for name, value in figures.items():
        if isinstance(value, Mapping):
            yield f"{name}:"
            yield from (f"  {line}" for line in _lines(value))
        else:
            yield f"{name}: {value}"
