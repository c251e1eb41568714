"""Runs git, only to read."""

import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wikifact.errors import WikiFactError
from wikifact_cli.checkout import Skip, check_size

# A partial clone would otherwise fetch the objects that it lacks.
_ENV = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_LITERAL_PATHSPECS": "1"}
_HEADER = re.compile(r"([0-9a-f]+) (\w+) (\d+)\n")


@dataclass(frozen=True)
class Checkout:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        top = cls(folder).ask("rev-parse", "--show-toplevel")
        return cls(Path(top)) if top else None

    def ask(self, *arguments: str) -> str | None:
        """Git's answer, or None if it has none or is not installed."""
        try:
            done = subprocess.run(
                self.command(*arguments),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
            )
        except FileNotFoundError:
            return None
        return (done.stdout.rstrip("\n") or None) if done.returncode == 0 else None

    def run(self, *arguments: str, lines: Iterable[str] = (), empty: int = 0) -> str:
        """Fetches nothing, and raises if git fails. `empty` is its status for finding nothing."""
        done = subprocess.run(
            self.command("-c", "log.follow=false", *arguments),
            input="".join(f"{line}\n" for line in lines).encode(),
            capture_output=True,
            env=os.environ | _ENV,
        )
        if done.returncode not in (0, empty):
            cause = done.stderr.decode(errors="replace").strip()
            raise WikiFactError(f"git {arguments[0]} failed: {cause}")
        return done.stdout.decode(errors="replace")

    def ignores(self, path: str | Path) -> bool:
        return bool(self.ask("check-ignore", str(path)))

    def command(self, *arguments: str) -> list[str]:
        return ["git", "-C", str(self.root), *arguments]


class Objects:
    """Commits and files, read through one process however many there are."""

    def __init__(self, checkout: Checkout) -> None:
        self._command = checkout.command("cat-file", "--batch")
        self._batch: subprocess.Popen[bytes] | None = None

    def commit(self, name: str) -> str | None:
        """The full id, if this clone has the commit."""
        found = self._object(f"{name}^{{commit}}", "commit")
        return found[0] if found else None

    def blob(self, name: str) -> tuple[str, bytes] | None:
        """The id and the content, if this clone has the file."""
        return self._object(name, "blob")

    def close(self) -> None:
        if batch := self._batch:
            self._batch = None
            # It may be in the middle of a huge file.
            batch.kill()
            batch.communicate()

    def _object(self, name: str, kind: str) -> tuple[str, bytes] | None:
        self._batch = batch = self._batch or subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ENV,
        )
        assert batch.stdin
        assert batch.stdout
        batch.stdin.write(f"{name}\n".encode())
        batch.stdin.flush()
        line = batch.stdout.readline()
        if not (header := _HEADER.fullmatch(line.decode(errors="replace"))):
            # Some versions of git stop at an object that they may not fetch.
            if not line:
                self.close()
            return None
        size = int(header[3])
        try:
            check_size(size)
        except Skip:
            self.close()
            raise
        data = batch.stdout.read(size + 1)
        if len(data) <= size:
            raise WikiFactError(f"git cannot read object {header[1]}; run `git fsck`")
        return (header[1], data[:-1]) if header[2] == kind else None
