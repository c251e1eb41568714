"""The folders, sockets and locks of a home."""

import fcntl
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from wikifact import owner_token
from wikifact.errors import Conflict, Unavailable

# A socket's path holds about 100 bytes, and this one also goes into URLs and lists unquoted.
PLAIN_SHORT_PATH = re.compile(r"[\w./-]{1,80}", re.ASCII)


@contextmanager
def socket_folder(home: Path) -> Iterator[Path]:
    """Yield a name for the home's `run` folder that fits in a socket address."""
    folder = home / "run"
    if PLAIN_SHORT_PATH.fullmatch(str(folder)):
        yield folder
        return
    parent = tempfile.gettempdir()
    if not PLAIN_SHORT_PATH.fullmatch(f"{parent}/wikifact-12345678/run"):
        parent = "/tmp"
    with tempfile.TemporaryDirectory(prefix="wikifact-", dir=parent) as private:
        alias = Path(private, "run")
        alias.symlink_to(folder)
        descriptor = os.open(private, os.O_RDONLY)
        try:
            # systemd's cleaner of old temporary files spares a locked folder.
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            yield alias
        finally:
            os.close(descriptor)


def prepare(home: Path) -> None:
    """Make the home and its token. The home's mode is what guards PostgreSQL and Redis."""
    if os.name != "posix":
        raise Unavailable("The local stack needs Linux or macOS. On Windows, run it under WSL.")
    try:
        for folder in (home, home / "run", home / "logs"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _require_own(folder)
            folder.chmod(0o700)
        owner_token.ensure(home)
    except OSError as error:
        raise Unavailable(
            f"Cannot use {home} as the home ({error}). Set WIKIFACT_HOME to a folder of your own."
        ) from error


def _require_own(folder: Path) -> None:
    found = folder.stat()
    if found.st_uid != os.geteuid():
        raise PermissionError(f"it belongs to user {found.st_uid}")
    if found.st_mode & 0o1002 == 0o1002:
        raise PermissionError("it is shared by all users")


@contextmanager
def exclusive(home: Path, name: str, busy: str) -> Iterator[None]:
    """Hold a lock that the kernel frees however its holder ends."""
    lock = FileLock(home / "run" / f"{name}.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise Conflict(busy) from None
    try:
        yield
    finally:
        lock.release()
