"""Where the private PostgreSQL and Redis listen."""

import fcntl
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
