"""`wikifact eval benefit`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from wikifact.errors import InvalidInput, Unavailable

SAMPLE = Path(__file__).parent / "sample"


def command(
    repo: Annotated[
        Path | None, typer.Option(help="Your repository, which is only read. Needs --tasks.")
    ] = None,
    tasks: Annotated[
        Path | None, typer.Option(help="A TOML file of facts and tasks. Default: the sample's.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Run only the first tasks.")] = None,
    max_steps: Annotated[int, typer.Option(min=1, help="The agent's steps for one task.")] = 10,
    max_usd: Annotated[float, typer.Option(min=0.001, help="Stop once this is spent.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every trial.")] = False,
) -> None:
    """Have an agent on the configured model do tasks with the wiki and without it."""
    # Imported here, so that other commands start without them.
    from wikifact_evals.benefit.report import table
    from wikifact_evals.benefit.run import Experiment
    from wikifact_evals.benefit.tasks import load_tasks
    from wikifact_evals.benefit.workspace import read_repository
    from wikifact_evals.scratch import scratch_stack
    from wikifact_worker.judges.settings import JudgeSettings

    if repo and not tasks:
        raise InvalidInput(f"--repo needs --tasks, in the form of {SAMPLE / 'tasks.toml'}.")
    plan = load_tasks(tasks or SAMPLE / "tasks.toml")
    files = read_repository(repo or SAMPLE / "repo")
    experiment = Experiment(JudgeSettings(), files, max_steps, max_usd)
    env = {"WIKIFACT_DAILY_CAP_USD": str(max_usd)}
    stderr = Console(stderr=True)
    with scratch_stack(env=env) as client:
        todo = track(plan.tasks[:limit], "Tasks", console=stderr, disable=not stderr.is_terminal)
        report = experiment.run(client, plan.facts, todo)
    if as_json:
        typer.echo(report.model_dump_json(indent=2))
    else:
        Console().print(table(report))
    if report.stopped:
        raise Unavailable(f"The run stopped early. {report.stopped}")
