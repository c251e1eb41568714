"""`wikifact verify`: checks a wiki's file quotes against a folder, with no model."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from wikifact.domain.validation import explain_settings
from wikifact.errors import WikiFactError
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki, show


def command(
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
    from wikifact.client import Client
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
    show(report, as_json, as_text)
    if check and report.changed + report.vanished:
        raise typer.Exit(1)
