"""`wikifact scan`."""

from pathlib import Path
from typing import Annotated

import typer

from wikifact_cli.options import Json
from wikifact_cli.transcripts.report import report


def command(
    transcript: Annotated[Path, typer.Argument(help="A Claude Code transcript (.jsonl).")],
    as_json: Json = False,
) -> None:
    """List the messages in which the user pushes back or states a rule."""
    typer.echo(report(transcript, as_json))
