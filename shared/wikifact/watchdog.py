"""How a service shows its supervisor that it has not hung: it keeps touching its pid file.

Unlike the heartbeat this needs no other service, and no free space on the disk.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

FILE_VARIABLE = "WIKIFACT_PID_FILE"
SECONDS = 0.5


@dataclass
class _Job:
    patience: float
    advanced_at: float


_jobs: dict[int, _Job] = {}


def start() -> None:
    # Removed, so that no child of this process beats in its name.
    if file := os.environ.pop(FILE_VARIABLE, None):
        threading.Thread(target=_beat, args=(file,), daemon=True).start()


@contextmanager
def job(patience: float) -> Iterator[None]:
    """The beat stops while this thread has gone so many seconds without `progress`."""
    _jobs[threading.get_ident()] = _Job(patience, time.monotonic())
    try:
        yield
    finally:
        del _jobs[threading.get_ident()]


def progress() -> None:
    if current := _jobs.get(threading.get_ident()):
        current.advanced_at = time.monotonic()


def _beat(file: str) -> None:
    while True:
        now = time.monotonic()
        if all(now - one.advanced_at < one.patience for one in list(_jobs.values())):
            with suppress(OSError):
                os.utime(file)
        time.sleep(SECONDS)
