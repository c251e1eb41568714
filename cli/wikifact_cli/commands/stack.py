"""Commands that start, stop and show the stack. Each imports its own needs, to start quickly."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import parse_qsl, urlencode, urlsplit

import typer

from wikifact.errors import Conflict, Unavailable
from wikifact.settings import Settings, as_variables
from wikifact_cli.checkout.identity import Project
from wikifact_cli.commands.options import Json, show

if TYPE_CHECKING:
    from wikifact.client import Client
    from wikifact.domain.access import ConsoleLink

_STEPS_OF_A_START = ("starting", "asking", "downloading", "converting", "installing", "waiting")


def demo(
    reset: Annotated[
        bool, typer.Option("--reset", help="Delete the wiki named demo, and play it afresh.")
    ] = False,
) -> None:
    """Start the stack with a wiki about this repository, and watch it correct itself."""
    from wikifact.client import Client
    from wikifact.connect import one_liners
    from wikifact_cli.commands.connect import stdio_command
    from wikifact_cli.demo import WIKI, play
    from wikifact_infra import stack

    settings = Settings()
    if settings.url is None:
        stack.start_detached(settings)
    with Client(settings) as client:
        play(client, reset)
        # The stack may run without its console.
        with suppress(Unavailable):
            link = _opening(client.console_link(), WIKI).url
            typer.secho("\nSee it in the console", bold=True)
            typer.echo(f"{link}\nThe link signs in once. `wikifact console` prints another.")
    typer.secho("\nConnect an agent", bold=True)
    typer.echo("\n".join(one_liners(settings, stdio_command(settings)).values()))
    typer.echo(f'\nThen ask it: "Search the {WIKI} wiki: how long may a claim be?"')
    if settings.url is None:
        typer.echo("The stack keeps running. `wikifact down` stops it.")


def up(
    detach: Annotated[
        bool, typer.Option("--detach", "-d", help="Return once requests can be judged.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The gateway's port, on loopback.")
    ] = None,
) -> None:
    """Start PostgreSQL, Redis and the services, and keep them running.

    A process that dies is restarted after a delay that grows to ten seconds. The
    stack stops if a service has a bad setting, a newer schema or a model that
    cannot load, or dies five times before the stack is first ready. It runs on
    without a console that cannot start.
    """
    from wikifact_infra import home, stack

    settings = Settings() if port is None else Settings(port=port)
    # Names an unsupported platform before the supervisor's imports can trip over it.
    home.prepare(settings.home)
    if not detach:
        # In place of this process, so that the command line's libraries do not stay in memory.
        supervisor = [sys.executable, "-P", "-m", "wikifact_infra"]
        os.execve(sys.executable, supervisor, os.environ | as_variables(settings))
    now = stack.start_detached(settings)
    url = now.url or ""
    if port is not None and not url.endswith(f":{port}"):
        raise Conflict(f"WikiFact already runs at {url}. To move it, run `wikifact down` first.")
    typer.echo(f"{stack.ready_line(now)} Stop it with `wikifact down`.")


def down() -> None:
    """Stop the stack. Its data stays."""
    from wikifact_infra import stack

    typer.echo("WikiFact has stopped." if stack.stop(Settings()) else "WikiFact was not running.")


def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, and always exit 0.")] = False,
) -> None:
    """Show each process of the stack. Exits 1 unless all is well.

    In JSON, `services` gives each process's `pid`, `ok`, `ready` and `detail`. A
    worker that is ready but not ok has paused its judge. `pid` is null for a
    stopped process and for a server of your own. `failure` is the reason that the
    last supervisor gave up.
    """
    from wikifact_infra import stack

    now = stack.status(Settings())
    if as_json:
        services = {name: health.model_dump() for name, health in now.services.items()}
        typer.echo(json.dumps({**vars(now), "services": services, "ok": now.ok}))
        return
    for name, health in now.services.items():
        state = "ok" if health.ok else "paused" if health.ready else "down"
        if state == "down" and health.detail.startswith(_STEPS_OF_A_START):
            state = "starting"
        detail = "; ".join(filter(None, (health.detail, health.doing)))
        typer.echo(f"{name:<9} {state:<8} {health.pid or '-':<8} {detail}".rstrip())
    if now.supervisor_pid:
        typer.echo(f"Gateway: {now.url or 'not started yet'}")
    elif any(health.pid for health in now.services.values()):
        typer.echo(
            "These processes have no supervisor. Run `wikifact up --detach` or `wikifact down`."
        )
    else:
        typer.echo("WikiFact is not running. Start it with `wikifact up --detach`.")
    if now.failure:
        typer.echo(f"It stopped on a fault: {now.failure}")
    if not now.ok:
        raise typer.Exit(1)


def console(
    wiki: Annotated[
        str | None, typer.Option("--wiki", "-w", help="The wiki. Default: this repository's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a link that signs in to the console. It works once, within ten minutes.

    The link opens this repository's wiki. It signs in as the token that this
    command used, and holds a code in its place. You can also type a token there.
    Signing out, or revoking or rotating the token, ends the session.

    Filters are part of the address, so any view can be linked, as in
    `/facts?wiki=NAME&id=FACT` or `/pages?wiki=NAME&slug=SLUG`. Times are in UTC.
    A search shows the best 50 facts, to which the filters then apply, and logs no
    gap. A fact shows its latest 100 changes and its nearest 24 premises and
    dependents. An upload may have 2 MB.
    """
    from wikifact.client import Client

    with Client() as client:
        link = _opening(client.console_link(), _wiki_to_open(client, wiki))
    show(link, as_json, lambda link: link.url)


def _wiki_to_open(client: "Client", given: str | None) -> str | None:
    """None in a plain folder that has no wiki, where the console shows its first."""
    from wikifact.domain.ids import wiki_name

    project = Project.at(Path.cwd())
    wanted = wiki_name(given) if given else project.wiki
    for wiki in client.wikis().wikis:
        if wanted in (wiki.name, *wiki.former_names):
            return wiki.name
    return wanted if given or project.checkout or os.environ.get("WIKIFACT_WIKI") else None


def _opening(link: "ConsoleLink", wiki: str | None) -> "ConsoleLink":
    if wiki is None:
        return link
    parts = urlsplit(link.url)
    query = urlencode(dict(parse_qsl(parts.query)) | {"wiki": wiki})
    return link.model_copy(update={"url": parts._replace(query=query).geturl()})
