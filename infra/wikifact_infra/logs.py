"""One bounded log file a process, and lines for the terminal."""

import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 5_000_000
TAIL_BYTES = 8_000


def log_file(home: Path, name: str) -> Path:
    return home / "logs" / f"{name}.log"


def size(log: Path) -> int:
    try:
        return log.stat().st_size
    except FileNotFoundError:
        return 0


def trim_all(home: Path) -> None:
    """Move each full log's text to NAME.log.1, in place, since its process keeps it open."""
    for log in (home / "logs").glob("*.log"):
        if size(log) > MAX_BYTES:
            # A full disk is no reason to stop the stack, and the truncation frees some of it.
            with suppress(OSError):
                shutil.copyfile(log, f"{log}.1")
            with suppress(OSError):
                os.truncate(log, 0)


def append(log: Path, line: str) -> None:
    with suppress(OSError), log.open("a") as file:
        file.write(f"{line}\n")


def last_line(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(0, size(log) - TAIL_BYTES))
            lines = file.read().decode(errors="replace").strip().splitlines()
    except FileNotFoundError:
        return ""
    return message_of(lines[-1].strip()) if lines else ""


def message_of(line: str) -> str:
    """What a person needs of a log's line, which may also be plain text."""
    try:
        record = json.loads(line)
        return " ".join([record["message"], *record.get("exception", "").splitlines()[-1:]])
    except (ValueError, LookupError, TypeError, AttributeError):
        return line


def say(message: str) -> None:
    # The terminal may be gone, and the stack must still be stopped in order.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)
