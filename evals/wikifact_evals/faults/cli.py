"""`wikifact eval faults`."""

import signal
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

_FEWEST_A_ROUND = 5


def command(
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
            exists=True, file_okay=False, help="A small, empty file system to run on and to fill."
        ),
    ] = None,
    fencing: Annotated[bool, typer.Option(help="Without it, the checker must fail.")] = True,
    patience: Annotated[float, typer.Option(min=1, help="Seconds to wait for one thing.")] = 180,
    logs: Annotated[Path | None, typer.Option(help="Keep the services' logs here.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every fault.")] = False,
) -> None:
    """Break a scratch stack while clients write to it, and check that nothing was lost."""
    # Imported here, so that other commands start without them.
    from wikifact.settings import Settings
    from wikifact_evals.faults import compose as containers
    from wikifact_evals.faults import processes
    from wikifact_evals.faults.faults import catalogue, deal
    from wikifact_evals.faults.run import Plan, run

    if requests < _FEWEST_A_ROUND * faults:
        raise typer.BadParameter(f"each fault needs {_FEWEST_A_ROUND} requests to land among")
    # The scratch stack would outlive a run that SIGTERM simply ended.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    lease = lease or Settings.model_fields["lock_seconds"].default
    if compose and (disk or hang_seconds):
        raise typer.BadParameter("--disk and --hang-seconds do not apply to --compose")
    hang_seconds = hang_seconds or Settings.model_fields["hang_seconds"].default
    as_processes = partial(processes.running, hang_seconds=hang_seconds, disk=disk)
    start = partial(containers.running, compose) if compose else as_processes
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
