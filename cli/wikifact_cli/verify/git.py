"""Runs git for reading only: a few processes, however many files there are."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from wikifact.errors import WikiFactError
from wikifact_cli.verify.text import Skip, check_size

# A partial clone would otherwise fetch the objects that it lacks.
_ENV = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_LITERAL_PATHSPECS": "1"}
_HEADER = re.compile(r"([0-9a-f]+) (\w+) (\d+)\n")


class Git:
    def __init__(self, root: Path) -> None:
        self._command = ["git", "-C", str(root), "-c", "log.follow=false"]
        self._batch: subprocess.Popen[bytes] | None = None

    def run(self, *arguments: str, lines: Iterable[str] = (), empty: int = 0) -> str:
        """`empty` is the exit status by which this command says that it found nothing."""
        done = subprocess.run(
            [*self._command, *arguments],
            input="".join(f"{line}\n" for line in lines).encode(),
            capture_output=True,
            env=os.environ | _ENV,
        )
        if done.returncode not in (0, empty):
            cause = done.stderr.decode(errors="replace").strip()
            raise WikiFactError(f"git {arguments[0]} failed: {cause}")
        return done.stdout.decode(errors="replace")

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
            [*self._command, "cat-file", "--batch"],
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
