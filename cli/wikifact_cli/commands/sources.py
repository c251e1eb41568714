"""`wikifact ingest` and `wikifact verify`, which read the files that facts are quoted from."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from wikifact.client import Client
from wikifact.domain.validation import explain_settings
from wikifact.errors import WikiFactError
from wikifact.text import markers
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki, show


def ingest(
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


def verify(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A git checkout or a plain folder.")
    ] = Path(),
    wiki: Wiki = DEFAULT_WIKI,
    check: Annotated[
        bool,
        typer.Option("--check", help="Change nothing; exit 1 if a quote has changed or vanished."),
    ] = False,
    repo: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The folder's repository. Default: its origin or name."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check the quotes behind a wiki's facts against the files, and doubt what has changed."""
    from wikifact_cli.verify.report import as_text
    from wikifact_cli.verify.run import verify

    try:
        with Client() as client:
            report = verify(client, wiki, folder, repo, send=not check)
    except (WikiFactError, ValidationError, OSError) as error:
        cause = explain_settings(error) if isinstance(error, ValidationError) else error
        typer.echo(f"wikifact: {cause}", err=True)
        # 1 is taken: it tells CI that the check ran and found something.
        raise typer.Exit(2) from error
    show(report, as_json, as_text, failed=bool(check and report.changed + report.vanished))
