"""`wikifact ingest`: reads documents on this machine and hands them to the wiki."""

from pathlib import Path
from typing import Annotated

import typer

from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Documents, or folders that hold them.")
    ],
    wiki: Wiki = DEFAULT_WIKI,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the claims, and send nothing.")
    ] = False,
    repo: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Their repository. Default: its origin or folder."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The name of a single file. Default: its path there.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Turn Markdown, reStructuredText and text files into facts, each with its quote."""
    from wikifact.client import Client
    from wikifact.text import markers
    from wikifact_cli.commands.options import show
    from wikifact_cli.ingest import run

    if name is not None and (len(paths) > 1 or paths[0].is_dir()):
        raise typer.BadParameter("--name names one file; give a single file with it")
    if dry_run:
        done = run.preview(paths, repo, name)
    else:
        with Client() as client:
            done = run.ingest(client, wiki, paths, repo, name)
    if as_json or done.documents:
        show(done, as_json, run.as_text)
    for problem in done.problems:
        typer.echo(f"wikifact: {markers.inert(problem)}", err=True)
    if done.problems:
        raise typer.Exit(1)
