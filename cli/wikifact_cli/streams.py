"""The files that commands read and write. `-` is standard input or output."""

import fcntl
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated

import typer

from wikifact.domain.fields import storable
from wikifact.errors import Conflict, InvalidInput
from wikifact.text.decoding import decode
from wikifact_cli import output

STREAM = Path("-")
_SCRATCH, _PARTIAL = ".wikifact-", "partial"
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


def text_of(path: Path) -> str:
    try:
        return storable(decode(sys.stdin.buffer.read() if path == STREAM else path.read_bytes()))
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None
    except (InvalidInput, ValueError) as error:
        raise InvalidInput(f"{path}: it {error}") from None


@contextmanager
def writing(path: Path, force: bool) -> Iterator[IO[bytes]]:
    """The file gets its name only when it is whole, and only its owner can read it."""
    try:
        if path == STREAM:
            with output.essential():
                yield sys.stdout.buffer
                sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():
            # A device or a pipe must not be replaced.
            with path.open("wb") as file:
                yield file
        else:
            _remove_leftovers(path.parent)
            if path.exists() and not force:
                raise Conflict(f"{path} exists; choose another name, or pass --force")
            with (
                tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=path.parent) as folder,
                _locked(Path(folder)),
            ):
                draft = Path(folder, _PARTIAL)
                draft.touch(0o600)
                with draft.open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None


def _remove_leftovers(parent: Path) -> None:
    """A run that lives holds its folder's lock from before it has a partial file."""
    for folder in parent.glob(f"{_SCRATCH}*"):
        with suppress(OSError):
            if (folder / _PARTIAL).exists():
                with _locked(folder) as descriptor:
                    os.unlink(_PARTIAL, dir_fd=descriptor)
                    folder.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield descriptor
    finally:
        os.close(descriptor)
