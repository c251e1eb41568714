"""`wikifact demo`: a wiki about WikiFact itself, and the loop played on it."""

from typing import Annotated

import typer


def command(
    reset: Annotated[
        bool, typer.Option("--reset", help="Delete the wiki named demo, and play it afresh.")
    ] = False,
) -> None:
    """Start the stack with a wiki about this repository, and watch it correct itself."""
    from wikifact.client import Client
    from wikifact.settings import Settings
    from wikifact_cli.connect import one_liners
    from wikifact_cli.demo.seed import WIKI
    from wikifact_cli.demo.story import play
    from wikifact_infra import stack

    settings = Settings()
    if settings.url is None:
        stack.start_detached(settings)
    with Client(settings) as client:
        play(client, reset)
    typer.secho("\nConnect an agent", bold=True)
    typer.echo(one_liners(settings.gateway_url()))
    typer.echo(f'\nThen ask it: "Search the {WIKI} wiki: how long may a claim be?"')
    if settings.url is None:
        typer.echo("The stack keeps running. `wikifact down` stops it.")
