"""`wikifact demo`: a wiki about WikiFact itself, and the loop played on it."""

from contextlib import suppress
from typing import Annotated

import typer


def command(
    reset: Annotated[
        bool, typer.Option("--reset", help="Delete the wiki named demo, and play it afresh.")
    ] = False,
) -> None:
    """Start the stack with a wiki about this repository, and watch it correct itself."""
    from wikifact.client import Client
    from wikifact.connect import one_liners
    from wikifact.errors import Unavailable
    from wikifact.settings import Settings
    from wikifact_cli.commands.connect import stdio_command
    from wikifact_cli.demo.story import WIKI, play
    from wikifact_infra import stack

    settings = Settings()
    if settings.url is None:
        stack.start_detached(settings)
    with Client(settings) as client:
        play(client, reset)
        # The stack may run without its console.
        with suppress(Unavailable):
            link = client.console_link().url
            typer.secho("\nSee it in the console", bold=True)
            typer.echo(f"{link}\nThe link signs in once. `wikifact console` prints another.")
    typer.secho("\nConnect an agent", bold=True)
    typer.echo("\n".join(one_liners(settings, stdio_command(settings)).values()))
    typer.echo(f'\nThen ask it: "Search the {WIKI} wiki: how long may a claim be?"')
    if settings.url is None:
        typer.echo("The stack keeps running. `wikifact down` stops it.")
