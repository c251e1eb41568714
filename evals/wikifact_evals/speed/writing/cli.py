"""The worker's benchmarks. Each starts services of its own, and leaves the user's wikis alone."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated

import typer

app = typer.Typer()

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Requests = Annotated[int, typer.Option(min=3, help="How many claims to send.")]
CallSeconds = Annotated[float, typer.Option(min=0, help="How long the stand-in takes for a call.")]
Sizes = Annotated[list[int] | None, typer.Option("--size", min=1, max=100_000, help="Repeatable.")]


@app.command()
def judging(
    facts: Annotated[int, typer.Option(min=300, max=100_000, help="The wiki's size.")] = 10_000,
    requests: Requests = 180,
    as_json: Json = False,
) -> None:
    """The local judge's sustained rate on mixed requests."""
    from wikifact_evals.speed.writing import local

    _print(local.measure(facts, requests), as_json)


@app.command()
def remote(requests: Requests = 64, call_seconds: CallSeconds = 2, as_json: Json = False) -> None:
    """A slow stand-in for a remote judge, with and without calls made ahead."""
    from wikifact_evals.speed.writing import remote

    _print(remote.measure(requests, call_seconds), as_json)


@app.command()
def cascade(sizes: Sizes = None, as_json: Json = False) -> None:
    """A change with 100 and with 1,000 dependents."""
    from wikifact_evals.speed.writing import growth

    _print(growth.cascades(sizes or [100, 1_000]), as_json)


@app.command("import")
def importing(sizes: Sizes = None, as_json: Json = False) -> None:
    """An import of 10,000 and of 100,000 facts."""
    from wikifact_evals.speed.writing import growth

    _print(growth.imports(sizes or [10_000, 100_000]), as_json)


@app.command()
def spread(requests: Requests = 20, call_seconds: CallSeconds = 0.3, as_json: Json = False) -> None:
    """Two gateways and two workers over four wikis, beside one of each."""
    from wikifact_evals.speed.writing import spread

    _print(spread.measure(requests, call_seconds), as_json)


def _print(figures: Mapping[str, object], as_json: bool) -> None:
    typer.echo(json.dumps(figures) if as_json else "\n".join(_lines(figures)))


def _lines(figures: Mapping[str, object]) -> Iterator[str]:
    for name, value in figures.items():
        if isinstance(value, Mapping):
            yield f"{name}:"
            yield from (f"  {line}" for line in _lines(value))
        else:
            yield f"{name}: {value}"
