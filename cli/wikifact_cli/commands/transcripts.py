"""`wikifact scan`. It loads no client, which would take longer than the scan."""

import json
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from wikifact_cli.commands.options import Json
from wikifact_cli.transcripts import scanner


def scan(
    transcript: Annotated[Path, typer.Argument(help="A Claude Code transcript (.jsonl).")],
    as_json: Json = False,
) -> None:
    """List the messages in which the user pushes back or states a rule.

    It needs no stack. It reads each message without the turn before it, so it can
    take a bug report for a correction. It skips slash commands and messages of
    over 800 characters, and ignores code, quotations and logs within one. In
    JSON, each of `candidates` has `text`, `session_id`, `uuid`, `line`,
    `timestamp` and `why`.
    """
    # Here, so that the other commands start without the secret scanner.
    from wikifact.safety.secrets import mask

    masked = cache(mask)
    found = [{**vars(one), "text": masked(one.text)} for one in scanner.scan(transcript)]
    if as_json:
        text = json.dumps({"candidates": found}, ensure_ascii=False)
    else:
        lines = [f"line {one['line']} ({one['why']}): {printable(one['text'])}" for one in found]
        text = "\n".join(lines) or "No corrections found."
    # UTF-8 in any locale.
    typer.echo(text.encode())


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    return "".join(char if char.isprintable() else "\ufffd" for char in " ".join(text.split()))
