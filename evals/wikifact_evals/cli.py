"""`wikifact eval`. Each command imports its own needs, so that the others start without them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wikifact_evals import scanning
from wikifact_evals.benefit import cli
from wikifact_evals.faults import cli as faults
from wikifact_evals.masking import cli as masking
from wikifact_evals.retrieval import cli as retrieval

if TYPE_CHECKING:
    from wikifact_evals.accuracy.results import Run

app = typer.Typer()
app.command("benefit")(cli.command)
app.command("search")(retrieval.command)
app.command("faults")(faults.command)
app.command("masking")(masking.command)
app.command("scan")(scanning.main)

Part = Annotated[
    Literal["heldout", "tune", "none"], typer.Option(help="Which of the project's cases to use.")
]
Data = Annotated[Path | None, typer.Option(help="A folder of further cases, read in place.")]
Limit = Annotated[int | None, typer.Option(min=1, help="At most so many rows from each source.")]
Sources = Annotated[list[str] | None, typer.Option(help="Only this source; repeatable.")]
Only = Annotated[list[str] | None, typer.Option(help="Only this test; repeatable.")]
Failures = Annotated[int, typer.Option(min=0, help="How many failures to list.")]
MaxUsd = Annotated[float, typer.Option(min=0.001, help="Stop once a paid model has cost this.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, with every case.")]


@app.callback(invoke_without_command=True)
def questions(
    context: typer.Context,
    judge: Annotated[
        list[str] | None,
        typer.Option(help="local, model, escalate or nli (the plain baseline); repeatable."),
    ] = None,
    part: Part = "heldout",
    data: Data = None,
    limit: Limit = None,
    source: Sources = None,
    only: Only = None,
    failures: Failures = 20,
    max_usd: MaxUsd = 2,
    as_json: Json = False,
) -> None:
    """Measure the judge, one question at a time."""
    if context.invoked_subcommand:
        return
    from wikifact_evals.accuracy.asking import Purse, ask_all, make_judge
    from wikifact_evals.accuracy.cases import Cases
    from wikifact_evals.accuracy.questions import SETS
    from wikifact_worker.judges.settings import JudgeSettings

    names = among(judge or [JudgeSettings().judge], ("local", "model", "escalate", "nli"))
    cases, tests = Cases(part, data, limit, tuple(source or ())), among(only, list(SETS))
    purse = Purse()
    runs = [
        ask_all(name, make_judge(name, purse, daily_cap_usd=max_usd), purse, cases, tests)
        for name in names
    ]
    _print(runs, failures, as_json)


@app.command()
def stack(
    part: Part = "heldout",
    data: Data = None,
    limit: Limit = None,
    source: Sources = None,
    only: Only = None,
    failures: Failures = 20,
    as_json: Json = False,
) -> None:
    """Measure the configured judge through a scratch stack of its own."""
    from wikifact_evals.accuracy.cases import Cases
    from wikifact_evals.accuracy.results import Run
    from wikifact_evals.accuracy.scenarios import SCENARIOS, Scenarios
    from wikifact_evals.scratch import scratch_stack
    from wikifact_worker.judges.settings import JudgeSettings

    run, tests = Run(JudgeSettings().judge), among(only, SCENARIOS)
    with scratch_stack() as client:
        scenarios = Scenarios(client, Cases(part, data, limit, tuple(source or ())))
        for test in tests:
            typer.echo(f"Running {test}.", err=True)
            run.results += getattr(scenarios, test)()
    run.seconds_a_request = scenarios.seconds / max(scenarios.requests, 1)
    _print([run], failures, as_json)


@app.command()
def ladder(
    rung: Annotated[
        list[str] | None,
        typer.Option(help="MODEL or MODEL@EFFORT, cheapest first; repeatable. Default: Claude's."),
    ] = None,
    part: Part = "heldout",
    limit: Limit = None,
    only: Only = None,
    max_usd: MaxUsd = 5,
) -> None:
    """Try models from the cheapest up, and print the cheapest setting that meets the targets."""
    from wikifact_evals.accuracy.cases import Cases
    from wikifact_evals.accuracy.ladder import climb, parse_rung
    from wikifact_evals.accuracy.questions import SETS
    from wikifact_worker.judges.remote.catalogue import LADDER

    rungs = [parse_rung(given) for given in rung] if rung else LADDER
    result = climb(rungs, Cases(part, limit=limit), among(only, list(SETS)), max_usd)
    _print(result.runs, failures=0, as_json=False)
    if result.chosen:
        typer.echo("\n".join(["The cheapest setting that passes:", *result.settings()]))
    if result.unmet:
        typer.echo(f"No model that was tried meets the targets of: {', '.join(result.unmet)}.")
        raise typer.Exit(1)


@app.command()
def cost() -> None:
    """Estimate what one correction costs on each Claude model, from the prompts' sizes."""
    from wikifact_evals.cost import estimate

    typer.echo("\n".join(estimate()))


def among(chosen: list[str] | None, known: Sequence[str]) -> list[str]:
    if unknown := [name for name in chosen or () if name not in known]:
        raise typer.BadParameter(f"{unknown[0]} is not one of {', '.join(known)}")
    return chosen or list(known)


def _print(runs: Sequence["Run"], failures: int, as_json: bool) -> None:
    from wikifact_evals.accuracy import report

    if not any(run.results for run in runs):
        raise typer.BadParameter("no case matches --part, --data, --source and --only")
    if as_json:
        typer.echo(report.as_json(runs))
    else:
        report.print_report(runs, failures)
