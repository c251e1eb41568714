"""The connection pool, and the named statements in sql/."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from importlib import resources
from typing import Self

import psycopg
from psycopg_pool import ConnectionPool, PoolTimeout

from wikifact import disk
from wikifact.errors import DiskFull, Unavailable
from wikifact.store import outages
from wikifact.store.connection import OPTIONS, Connection

__all__ = ["Connection", "Database", "statements"]

_SESSION = """
SET timezone = 'UTC';
SET jit = off;
SET lock_timeout = '10s';
SET hnsw.iterative_scan = relaxed_order;
SET hnsw.ef_search = 100;
-- A service that is paused or cut off must not hold its locks, or its connection, for ever.
SET idle_in_transaction_session_timeout = '20s';
SET tcp_keepalives_idle = '30s';
SET tcp_keepalives_interval = '10s';
SET tcp_keepalives_count = 3
"""
_PROBE = """
SET lock_timeout = '1s';
SELECT FROM wikis, facts, entries, requests LIMIT 0
"""
_TRIAL_WRITE = (
    "CREATE TEMPORARY TABLE trial AS SELECT repeat('x', 1000) FROM generate_series(1, 999)"
)
_LATELY_SECONDS = 15


def statements(file: str) -> dict[str, str]:
    """The statements of sql/<file>.sql, each under a `-- name:` line."""
    text = resources.files(__package__).joinpath("sql", f"{file}.sql").read_text()
    _, *pieces = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


class Database:
    def __init__(self, url: str, max_connections: int = 16) -> None:
        self._url = url
        self._folder = outages.private_folder(url)
        self._trouble: tuple[Unavailable, float] | None = None
        self._pool = ConnectionPool(
            url,
            connection_class=Connection,
            kwargs=OPTIONS,
            configure=self._configure,
            check=self._check,
            min_size=1,
            max_size=max_connections,
            timeout=5,
            # Short, or the pool's backoff outlasts an outage.
            reconnect_timeout=3,
            open=True,
        )

    def _configure(self, connection: Connection) -> None:
        # The pool tells a waiting caller only that no connection came.
        with self._naming_outages():
            connection.execute(_SESSION)
        connection.isolation_level = psycopg.IsolationLevel.SERIALIZABLE

    def _check(self, connection: Connection) -> None:
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.OperationalError:
            # After a restart they are all dead, and the pool would pause between finding each.
            self._pool.drain()
            raise

    @contextmanager
    def connect(self, *, patient: bool = False) -> Iterator[Connection]:
        """Autocommits; `transaction()` on it is SERIALIZABLE. `patient` outwaits any lock."""
        with self._naming_outages():
            if patient:
                with Connection.connect(self._url, **OPTIONS) as connection:
                    self._configure(connection)
                    connection.execute("SET lock_timeout = 0")
                    yield connection
            else:
                with self._pool.connection() as connection:
                    yield connection

    def require_room(self) -> None:
        """Refuses new work before a private server would crash on it."""
        if self._folder:
            disk.require_room(self._folder)

    def probe(self) -> None:
        """Raises what a caller would meet. It takes no turn in the pool, which may be busy."""
        self.require_room()
        with self._naming_outages(), Connection.connect(self._url, **OPTIONS) as connection:
            connection.execute(_PROBE)
            if isinstance(self.trouble(), DiskFull):
                connection.execute(_TRIAL_WRITE)
                self._trouble = None

    def trouble(self) -> Unavailable | None:
        """What went wrong lately, short of an outage. A full disk stays until it is probed."""
        cause, at = self._trouble or (None, 0)
        lately = time.monotonic() - at < _LATELY_SECONDS
        return cause if lately or isinstance(cause, DiskFull) else None

    def name_of(self, error: psycopg.Error) -> Unavailable:
        cause = outages.named(error, self._folder)
        if isinstance(cause, outages.NotAnswering):
            earlier, at = self._trouble or (None, 0)
            if earlier is None or time.monotonic() - at > _LATELY_SECONDS:
                return cause
            if isinstance(earlier, DiskFull) and not self._folder:
                # A server elsewhere that goes down after this has crashed for want of room.
                cause = copy(earlier)
            else:
                return copy(earlier) if isinstance(error, PoolTimeout) else cause
        # A copy, since the one that is raised would keep its traceback's frames alive.
        self._trouble = (copy(cause), time.monotonic())
        return cause

    @contextmanager
    def _naming_outages(self) -> Iterator[None]:
        try:
            yield
        except outages.OUTAGES as error:
            raise self.name_of(error) from error
        except MemoryError as error:
            raise Unavailable("WikiFact is out of memory. Free some, and try again") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()
