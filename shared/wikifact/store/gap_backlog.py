"""Lets a process write gaps after its searches have answered, in a pause between them."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from wikifact.store.database import Connection, Database

log = logging.getLogger(__name__)

Write = Callable[[Connection], object]
# Past this a search writes its own gap, which holds the searchers to the writer's pace.
_MOST_WAITING = 64
_SETTLE_SECONDS = 2
_PAUSE_SECONDS = 0.05
# Searches that never pause hold a write back no longer than this.
_HELD_SECONDS = 0.5


class _Backlog:
    def __init__(self, database: Database, writer: ThreadPoolExecutor) -> None:
        self.database, self.writer = database, writer
        self.room = threading.Semaphore(_MOST_WAITING)
        self.searched_at = 0.0

    def run(self, write: Write, latest: float) -> None:
        try:
            while (left := min(self.searched_at + _PAUSE_SECONDS, latest) - time.monotonic()) > 0:
                time.sleep(left)
            with self.database.connect() as db:
                write(db)
        except Exception:
            log.exception("A gap was not logged")
        finally:
            self.room.release()


_current: _Backlog | None = None


@contextmanager
def kept(database: Database) -> Iterator[None]:
    """Outside this, a gap is written at once."""
    global _current
    with ThreadPoolExecutor(1, "gaps") as writer:
        _current = _Backlog(database, writer)
        try:
            yield
        finally:
            _current = None


def hold_back() -> None:
    """Call as a search begins. A write beside it would take its turns at the interpreter."""
    if backlog := _current:
        backlog.searched_at = time.monotonic()


def write_soon(db: Connection, write: Write) -> None:
    if (backlog := _current) and backlog.room.acquire(blocking=False):
        backlog.writer.submit(backlog.run, write, time.monotonic() + _HELD_SECONDS)
    else:
        write(db)


def settle(seconds: float = _SETTLE_SECONDS) -> None:
    """Wait for the gaps of this process's earlier searches, so that a caller sees its own."""
    if backlog := _current:
        with suppress(TimeoutError):
            backlog.writer.submit(lambda: None).result(seconds)
