"""What `wikifact scan` prints."""

import json
import sys
from functools import cache
from pathlib import Path

from wikifact.errors import WikiFactError
from wikifact_cli.transcripts.scanner import scan


def report(transcript: Path, as_json: bool) -> str:
    # Here, so that the other commands start without the secret scanner.
    from wikifact.safety.secrets import mask

    masked = cache(mask)
    found = [{**vars(one), "text": masked(one.text)} for one in scan(transcript)]
    if as_json:
        return json.dumps({"candidates": found}, ensure_ascii=False)
    lines = [f"line {one['line']} ({one['why']}): {printable(one['text'])}" for one in found]
    return "\n".join(lines) or "No corrections found."


def shortcut(arguments: list[str]) -> bool:
    """Runs a plain `scan FILE [--json]`, and says whether it was one.

    Loading the full command line would take half of the one second that a scan may take.
    """
    files = [argument for argument in arguments if argument != "--json"]
    if len(files) != 1 or files[0].startswith("-"):
        return False
    try:
        text = report(Path(files[0]), "--json" in arguments)
    except WikiFactError as error:
        sys.exit(f"wikifact: {error}")
    sys.stdout.buffer.write(f"{text}\n".encode())
    return True


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    return "".join(char if char.isprintable() else "\ufffd" for char in " ".join(text.split()))
