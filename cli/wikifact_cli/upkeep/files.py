"""The files that these commands read and write. `-` is standard input or output."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from wikifact.errors import Conflict, InvalidInput

STREAM = Path("-")
Force = Annotated[bool, typer.Option("--force", help="Write over an existing file.")]


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    if path == STREAM:
        yield sys.stdin.buffer
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    with file:
        yield file


@contextmanager
def writing(path: Path, force: bool) -> Iterator[IO[bytes]]:
    """The file gets its name only when it is whole, and only its owner can read it."""
    try:
        if path == STREAM:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():
            # A device or a pipe must not be replaced.
            with path.open("wb") as file:
                yield file
        elif path.exists() and not force:
            raise Conflict(f"{path} exists; choose another name, or pass --force")
        else:
            with tempfile.TemporaryDirectory(prefix=".wikifact-", dir=path.parent) as folder:
                draft = Path(folder, "partial")
                draft.touch(0o600)
                with draft.open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
