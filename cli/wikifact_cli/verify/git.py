"""Runs git for reading only: a few processes, however many files there are."""

import os
import subprocess
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from wikifact.errors import WikiFactError
from wikifact_cli.verify.text import check_size

# A partial clone would otherwise fetch the objects that it lacks.
_ENV = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_LITERAL_PATHSPECS": "1"}


class Git(ExitStack):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self._command = ["git", "-C", str(root), "-c", "log.follow=false"]
        self._batches: dict[str, subprocess.Popen[bytes]] = {}

    def run(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        done = subprocess.run(
            [*self._command, *arguments],
            input="".join(f"{line}\n" for line in lines).encode(),
            capture_output=True,
            env=os.environ | _ENV,
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise WikiFactError(f"git {arguments[0]} failed: {cause}")
        return done.stdout.decode(errors="replace")

    def find(self, name: str, kind: str) -> tuple[str, int] | None:
        """The id and size of an object, if this clone has one of that name and kind."""
        fields = self._ask("--batch-check", name).readline().decode(errors="replace").split()
        if not fields:
            # Some versions of git stop at an object that they may not fetch.
            del self._batches["--batch-check"]
        if len(fields) == 3 and fields[1] == kind and fields[2].isdigit():
            return fields[0], int(fields[2])
        return None

    def blob(self, name: str) -> bytes | None:
        if not (found := self.find(name, "blob")):
            return None
        check_size(found[1])
        answer = self._ask("--batch", found[0])
        answer.readline()
        data = answer.read(found[1] + 1)
        if len(data) <= found[1]:
            raise WikiFactError(f"git cannot read object {found[0]}; run `git fsck`")
        return data[:-1]

    def _ask(self, mode: str, name: str) -> IO[bytes]:
        if mode not in self._batches:
            self._batches[mode] = self.enter_context(
                subprocess.Popen(
                    [*self._command, "cat-file", mode],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | _ENV,
                )
            )
        process = self._batches[mode]
        assert process.stdin
        assert process.stdout
        process.stdin.write(f"{name}\n".encode())
        process.stdin.flush()
        return process.stdout
