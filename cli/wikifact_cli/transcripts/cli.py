"""`wikifact scan`."""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from wikifact.errors import WikiFactError
from wikifact_cli.transcripts.scanner import scan


def command(
    transcript: Annotated[Path, typer.Argument(help="A Claude Code transcript (.jsonl).")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the messages in which the user pushes back or states a rule."""
    # Here, so that the other commands start without the secret scanner.
    from wikifact.safety.secrets import mask

    masked = cache(mask)
    found = [{**vars(one), "text": masked(one.text)} for one in scan(transcript)]
    if as_json:
        typer.echo(json.dumps({"candidates": found}, ensure_ascii=False))
        return
    lines = [f"line {one['line']} ({one['why']}): {printable(one['text'])}" for one in found]
    typer.echo("\n".join(lines) or "No corrections found.")


def main(arguments: list[str]) -> None:
    """The command alone: loading all the others would take most of its one second."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(command)
    try:
        app(arguments, prog_name="wikifact scan")
    except WikiFactError as error:
        sys.exit(f"wikifact: {error}")


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    return "".join(char if char.isprintable() else "\ufffd" for char in " ".join(text.split()))
