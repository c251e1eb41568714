"""`wikifact eval search`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    data: Annotated[
        Path | None,
        typer.Option(help="A folder with LoCoMo or SciFact in retrieval_{corpus,queries}.jsonl."),
    ] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Also rerank them. Slow.")] = False,
    fit: Annotated[
        bool, typer.Option("--fit", help="Print the constants that suit the tuning part.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with each miss.")] = False,
) -> None:
    """Measure ranking, relevance and the grouping of gaps, in a scratch database."""
    # Imported here, so that other commands start without them.
    from wikifact_evals.retrieval import bench, cases, measures

    public = cases.public(data) if data else {}
    own = cases.own()
    with bench.opened() as ready:
        if fit:
            from wikifact_evals.retrieval.fitting import constants

            typer.echo("\n".join(constants(ready, own, public.get("LoCoMo"))))
            return
        report = measures.report(ready, own, public, deep)
    typer.echo(report.model_dump_json(indent=2) if as_json else report.text())
