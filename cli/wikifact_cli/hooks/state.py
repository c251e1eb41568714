"""What the hooks remember: small private files in the home, which hold no prompt or fact text."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from wikifact import own_gateway

KEPT_FILES = 1_000
# Opens the note of a compaction, which ends with the size of the transcript then.
COMPACTED = "compacted "

# The user may take a while to approve the call.
_VALID_SECONDS = 3600


def path_for(*key: str) -> Path:
    name = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]
    return own_gateway.home() / "hooks" / name


def append(path: Path, text: str) -> bool:
    """False if it cannot be kept. Whatever must happen only once then does not happen."""
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _make_room(path.parent)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
            file.write(text.encode())
        os.utime(path)
    except OSError:
        return False
    return True


def written_within(path: Path, seconds: float) -> bool:
    try:
        return abs(time.time() - path.stat().st_mtime) < seconds
    except OSError:
        return False


def _make_room(folder: Path) -> None:
    files = list(os.scandir(folder))
    if len(files) >= KEPT_FILES:
        # Another hook may be doing the same.
        with suppress(FileNotFoundError):
            for old in sorted(files, key=lambda file: file.stat().st_mtime)[: -KEPT_FILES // 2]:
                Path(old.path).unlink()


class Notes:
    """The things that have happened in one conversation, a line each."""

    def __init__(self, session: str, agent: str) -> None:
        self._path = path_for("conversation", session, agent)
        self._read()

    def _read(self) -> None:
        try:
            self._lines = self._path.read_text("utf-8", "replace").splitlines()
        except OSError:
            self._lines = []

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The hooks of parallel tool calls take turns, and each sees the others' notes."""
        # Windows has no such module, and its `wikifact mcp` imports this one.
        import fcntl

        with ExitStack() as held:
            if append(self._path, ""):
                fcntl.flock(held.enter_context(self._path.open("rb")), fcntl.LOCK_EX)
                self._read()
            yield

    def __contains__(self, note: str) -> bool:
        return note in self._lines

    def add(self, note: str) -> bool:
        self._lines.append(note)
        return append(self._path, f"{note}\n")

    def first_time(self, note: str) -> bool:
        """Keeps the note, and says whether it is new."""
        return note not in self and self.add(note)

    def after(self, opening: str) -> list[str]:
        """The rest of each note that opens so, from the last compaction on."""
        found: list[str] = []
        for line in self._lines:
            if line.startswith(COMPACTED):
                found.clear()
            if line.startswith(opening):
                found.append(line.removeprefix(opening))
        return found


def leave_receipt(arguments: dict[str, Any]) -> None:
    append(_path(arguments), "")


def take_receipt(arguments: dict[str, Any]) -> bool:
    path = _path(arguments)
    with suppress(OSError):
        if written_within(path, _VALID_SECONDS):
            path.unlink()
            return True
    return False


def _path(arguments: dict[str, Any]) -> Path:
    given = {k: v for k, v in arguments.items() if v is not None and k != "conversation"}
    return path_for("looked", json.dumps(given, sort_keys=True))
