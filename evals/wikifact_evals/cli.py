"""`wikifact eval`. Each command imports its own needs, so that the others start without them."""

import signal
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated, Literal, cast, get_args

import typer
from rich.console import Console
from rich.progress import track

from wikifact.errors import InvalidInput, Unavailable

if TYPE_CHECKING:
    from wikifact_evals.accuracy.results import Run

app = typer.Typer()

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
Repos = Annotated[
    Path | None,
    typer.Option(
        exists=True,
        file_okay=False,
        help="A folder of clones, as owner/name or name. Default: clone from GitHub.",
    ),
]

SAMPLE = Path(__file__).parent / "benefit" / "sample"

_FEWEST_A_ROUND = 5

_PACKAGES = {
    "tune": "alembic==1.16.5 celery==5.5.3 django==5.2.6 gunicorn==23.0.0 httpcore==1.0.9"
    " jupyter-server==2.17.0 mkdocs==1.6.1 pip-tools==7.5.0 tenacity==9.1.2"
    " click==8.2.1 pytest==8.4.1 redis==6.2.0 requests==2.32.3 scrapy==2.13.3"
    " sphinx==8.1.3 starlette==0.46.2 uvicorn==0.34.0"
    " flask==3.1.1 httpx==0.28.1 oauthlib==3.2.2 paramiko==3.5.1 psycopg==3.2.9"
    " pyjwt==2.10.1 sqlalchemy==2.0.41 werkzeug==3.1.3",
    "heldout": "fastapi==0.115.12 google-auth==2.40.3 hvac==2.3.0 kombu==5.5.4 pymysql==1.1.1"
    " tornado==6.5.1 twine==6.1.0 urllib3==2.4.0",
}
_SHOWN_CHARS = 240


@app.callback(invoke_without_command=True)
def ask_questions(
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
    from wikifact_evals.accuracy.questions import SETS, ask_all, make_judge
    from wikifact_evals.accuracy.results import RunCosts
    from wikifact_evals.case_files import Cases
    from wikifact_worker.judges.settings import JudgeSettings

    names = among(judge or [JudgeSettings().judge], ("local", "model", "escalate", "nli"))
    cases, tests = Cases(part, data, limit, tuple(source or ())), among(only, list(SETS))
    costs = RunCosts()
    runs = [
        ask_all(name, make_judge(name, costs, daily_cap_usd=max_usd), costs, cases, tests)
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
    from wikifact_evals.accuracy.results import Run
    from wikifact_evals.accuracy.scenarios import SCENARIOS, Scenarios
    from wikifact_evals.case_files import Cases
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
    from wikifact_evals.accuracy.models import climb, parse_rung
    from wikifact_evals.accuracy.questions import SETS
    from wikifact_evals.case_files import Cases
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
    from wikifact_evals.accuracy.models import estimate

    typer.echo("\n".join(estimate()))


@app.command()
def benefit(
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
    from wikifact_evals.benefit.agent import read_repository
    from wikifact_evals.benefit.run import Experiment, table
    from wikifact_evals.benefit.tasks import load_tasks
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


@app.command()
def search(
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
    from wikifact_evals.search import measures, searcher

    public = searcher.public(data) if data else {}
    own = searcher.own()
    with searcher.opened() as ready:
        if fit:
            from wikifact_evals.search.fitting import constants

            typer.echo("\n".join(constants(ready, own, public.get("LoCoMo"))))
            return
        tallies = measures.report(ready, own, public, deep)
    typer.echo(measures.as_json(tallies) if as_json else "\n".join(measures.as_text(tallies)))


@app.command()
def delivery(
    part: Annotated[
        Literal["heldout", "tune"], typer.Option(help="Which half of the cases to use.")
    ] = "heldout",
    limit: Annotated[
        int | None, typer.Option(min=1, help="At most so many tasks, and unrelated prompts.")
    ] = None,
    failures: Annotated[int, typer.Option(min=0, help="How many to list for each figure.")] = 0,
) -> None:
    """Measure whether the hooks give a task's deciding fact, and nothing else, on real packages."""
    from wikifact_evals import delivery
    from wikifact_evals.real.sources import Sources
    from wikifact_evals.search.measures import as_text

    tasks, unrelated = delivery.cases()
    with delivery.served(tasks, Sources(), partial(typer.echo, err=True)) as packages:
        report = delivery.measure(
            packages,
            [task for task in tasks if task.part == part][:limit],
            [prompt for prompt in unrelated if prompt.part == part][:limit],
        )
    for tally, line in zip(report.tallies, as_text(report.tallies), strict=True):
        misses = tally.misses[:failures] if ":" in tally.name else []
        typer.echo("\n  ".join([line, *misses]))
    typer.echo(report.chars_line)


@app.command()
def faults(
    requests: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many to send.")] = 5_000,
    faults: Annotated[int, typer.Option(min=1, help="How many to spread among them.")] = 108,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the claims and the faults.")] = 1,
    clients: Annotated[int, typer.Option(min=1, max=64)] = 6,
    wikis: Annotated[int, typer.Option(min=1, max=100)] = 3,
    only: Annotated[
        list[str] | None, typer.Option(help="Only faults with this in their name; repeatable.")
    ] = None,
    compose: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="Run in containers from this Compose file; repeatable."),
    ] = None,
    judge: Annotated[
        Literal["scripted", "local"], typer.Option(help="local: the real judge, mistakes included.")
    ] = "scripted",
    lease: Annotated[
        float | None, typer.Option(min=1, help="Seconds of a wiki's lock. Default: the product's.")
    ] = None,
    hang_seconds: Annotated[
        float | None,
        typer.Option(
            min=2, help="Seconds until a hung service is restarted. Default: the product's."
        ),
    ] = None,
    disk: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="An empty file system of up to 8 GiB, to fill."
        ),
    ] = None,
    fencing: Annotated[bool, typer.Option(help="Without it, the checker must fail.")] = True,
    patience: Annotated[float, typer.Option(min=1, help="Seconds to wait for one thing.")] = 180,
    logs: Annotated[Path | None, typer.Option(help="Keep the services' logs here.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every fault.")] = False,
) -> None:
    """Break a scratch stack while clients write to it, and check that nothing was lost."""
    from wikifact.settings import Settings
    from wikifact_evals.faults import stacks
    from wikifact_evals.faults.injection import catalogue, deal
    from wikifact_evals.faults.run import Plan, run

    if requests < _FEWEST_A_ROUND * faults:
        raise typer.BadParameter(f"each fault needs {_FEWEST_A_ROUND} requests to land among")
    # The scratch stack would outlive a run that SIGTERM simply ended.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    lease = lease or Settings.model_fields["lock_seconds"].default
    if compose and (disk or hang_seconds):
        raise typer.BadParameter("--disk and --hang-seconds do not apply to --compose")
    hang_seconds = hang_seconds or Settings.model_fields["hang_seconds"].default
    as_processes = partial(stacks.as_processes, hang_seconds=hang_seconds, disk=disk)
    start = partial(stacks.as_containers, compose) if compose else as_processes
    with start(judge, lease, Settings().console, logs) as target:
        known = catalogue(target.services, containers=bool(compose), small_disk=bool(disk))
        chosen = [fault for fault in known if any(word in fault.name for word in only or [""])]
        if not chosen:
            names = "; ".join(fault.name for fault in known)
            raise typer.BadParameter(f"--only matches none of: {names}")
        plan = Plan(seed, requests, deal(seed, faults, chosen), clients, wikis, fencing, patience)
        report = run(target, plan, lambda line: typer.echo(line, err=True))
    typer.echo(report.model_dump_json(indent=2) if as_json else report.text())
    if not report.sound:
        raise typer.Exit(1)


@app.command()
def masking(
    part: Annotated[
        Literal["heldout", "tune"], typer.Option(help="Which frames and packages to use.")
    ] = "heldout",
    wheels: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Read the wheels under this folder."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Makes up other secrets.")] = 0,
    failures: Annotated[int, typer.Option(min=0, help="How many of each kind to list.")] = 0,
) -> None:
    """Measure how many made-up secrets masking misses, and how much real source it hides."""
    from wikifact_evals import masking
    from wikifact_evals.real import sources
    from wikifact_evals.real.sources import Release

    if wheels and not any(wheels.rglob("*.whl")):
        raise typer.BadParameter(f"{wheels} holds no .whl file")
    archives = (
        map(zipfile.ZipFile, sorted(wheels.rglob("*.whl")))
        if wheels
        else (
            sources.Sources().archive(Release(*pin.split("=="))) for pin in _PACKAGES[part].split()
        )
    )
    *groups, missed = masking.missed(part, seed)
    source, speed = masking.in_source(archives)
    typer.echo("\n".join(map(masking.describe, groups)))
    for rate in (missed, masking.look_alikes(part, seed), source):
        typer.echo(masking.describe(rate))
        for text in sorted(Random(seed).sample(rate.misses, min(failures, len(rate.misses)))):
            typer.echo(f"  {text[:_SHOWN_CHARS]!r}")
    typer.echo(speed)


@app.command()
def scan(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Rows of text and label. Default: those shipped.")
    ] = None,
    speed: Annotated[bool, typer.Option(help="Also time the scan of 20 MB.")] = True,
) -> None:
    """Measure how well `scan` finds corrections in chat, and how `learn` sorts them."""
    from wikifact_evals import scanning

    scanning.report(files, speed)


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
    repos: Repos = None,
    failures: Failures = 0,
    as_json: Json = False,
) -> None:
    """Measure corrections on real packages, across two releases, in a scratch stack."""
    from wikifact_evals.real import report
    from wikifact_evals.real.cases import RealCases
    from wikifact_evals.real.run import Mode, Runner, Test, make_plan
    from wikifact_evals.real.sources import Sources
    from wikifact_evals.scratch import scratch_stack

    tests, modes = among(only, get_args(Test)), cast(list[Mode], among(mode, get_args(Mode)))
    sources = Sources(repos=repos)
    plan = make_plan(RealCases(part, data, limit, tuple(package or ())), tests, sources)
    if not plan.packages:
        nothing = "no case matches --part, --data, --package and --only"
        raise typer.BadParameter(" ".join(plan.notes) or nothing)
    with scratch_stack() as client:
        runner = Runner(client, sources, one_wiki, say=partial(typer.echo, err=True))
        results = list(runner.run(plan, modes))
    if as_json:
        typer.echo(report.as_json(results, plan.notes))
    else:
        report.print_report(results, plan.notes, failures)


@app.command()
def replay(
    part: Part = "heldout",
    source: Annotated[
        list[str] | None, typer.Option(help="Only this package or owner/name; repeatable.")
    ] = None,
    limit: Annotated[
        int, typer.Option(min=1, help="At most so many claims of a kind from each source.")
    ] = 100,
    commits: Annotated[int, typer.Option(min=1, help="How many of each history to walk.")] = 20,
    only: Annotated[
        list[str] | None, typer.Option(help="labelled, releases, layout or history; repeatable.")
    ] = None,
    repos: Repos = None,
    failures: Annotated[int, typer.Option(min=0, help="How many to list for each figure.")] = 0,
    as_json: Json = False,
) -> None:
    """Measure verify on real releases, formatters, moves and histories, in a scratch stack.

    Needs ruff, prettier and rustfmt. Without one, it measures the rest, says so and exits 1.
    """
    from wikifact_evals.real import replay_report
    from wikifact_evals.real.cases import RealCases
    from wikifact_evals.real.replay import REPOSITORIES, Replay, Test, fetch
    from wikifact_evals.real.sources import Sources
    from wikifact_evals.scratch import scratch_stack

    tests, sources = among(only, get_args(Test)), Sources(repos=repos)
    pairs = RealCases(part).relation() if "labelled" in tests else []
    pairs = [case for case in pairs if case.label == "contradict"]
    known = REPOSITORIES if set(tests) - {"labelled"} else ()
    names = among(source, sorted({c.package for c in pairs} | {one.name for one in known}))
    cases = RealCases(limit=limit, packages=tuple(names)).choose(pairs)
    repositories = [one for one in known if one.name in names]
    if not (cases or repositories):
        raise typer.BadParameter("no case matches --part and --only")
    fetch(sources, repositories, cases)
    with scratch_stack() as client:
        run = Replay(client, sources, limit, commits, say=partial(typer.echo, err=True))
        steps = run.run(tests, repositories, cases)
    if as_json:
        typer.echo(replay_report.as_json(steps, run.missing))
    else:
        typer.echo(replay_report.as_text(steps, run.missing, failures))
    if run.missing:
        raise typer.Exit(1)


def among(chosen: list[str] | None, known: Sequence[str]) -> list[str]:
    if unknown := [name for name in chosen or () if name not in known]:
        raise typer.BadParameter(f"{unknown[0]} is not one of {', '.join(known)}")
    return chosen or list(known)


def _print(runs: Sequence["Run"], failures: int, as_json: bool) -> None:
    from wikifact_evals.accuracy import results

    if not any(run.results for run in runs):
        raise typer.BadParameter("no case matches --part, --data, --source and --only")
    if as_json:
        typer.echo(results.as_json(runs))
    else:
        results.print_report(runs, failures)
