"""Adds `real` to `wikifact eval`. It runs the CLI's own submit, which the evals cannot import."""

from functools import partial
from pathlib import Path
from typing import Annotated, cast, get_args

import typer

from wikifact_evals.cli import Data, Failures, Json, Part, among, app


@app.command()
def real(
    part: Part = "heldout",
    data: Data = None,
    package: Annotated[
        list[str] | None, typer.Option(help="Only this package or owner/name; repeatable.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="At most so many cases of a kind from each package.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="support, relation, edits or typescript; repeatable.")
    ] = None,
    mode: Annotated[
        list[str] | None,
        typer.Option(help="checkout, reader (scripted, in a checkout) or http; repeatable."),
    ] = None,
    one_wiki: Annotated[
        bool, typer.Option("--one-wiki", help="Put a package's pairs in one wiki, then clean up.")
    ] = False,
    repos: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="A folder of clones, as owner/name or name. Default: clone from GitHub.",
        ),
    ] = None,
    failures: Failures = 0,
    as_json: Json = False,
) -> None:
    """Measure corrections on real packages, across two releases, in a scratch stack."""
    from wikifact_cli.checkout.submitting import submit
    from wikifact_evals.real import report
    from wikifact_evals.real.cases import RealCases
    from wikifact_evals.real.run import Runner, make_plan
    from wikifact_evals.real.sources import Sources
    from wikifact_evals.real.trials import Mode, Test
    from wikifact_evals.scratch import scratch_stack

    tests, modes = among(only, get_args(Test)), cast(list[Mode], among(mode, get_args(Mode)))
    sources = Sources(repos=repos)
    plan = make_plan(RealCases(part, data, limit, tuple(package or ())), tests, sources)
    if not plan.packages:
        nothing = "no case matches --part, --data, --package and --only"
        raise typer.BadParameter(" ".join(plan.notes) or nothing)
    with scratch_stack() as client:
        runner = Runner(client, sources, submit, one_wiki, say=partial(typer.echo, err=True))
        results = list(runner.run(plan, modes))
    if as_json:
        typer.echo(report.as_json(results, plan.notes))
    else:
        report.print_report(results, plan.notes, failures)
