"""Connections to PostgreSQL, their pool, and the named statements in sql/."""

import re
import select
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from importlib import resources
from typing import Any, Self, TypeVar

import psycopg
from pgvector import Vector
from pgvector.psycopg.vector import VectorBinaryDumper
from psycopg import sql
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool, PoolTimeout

from wikifact import disk, watchdog
from wikifact.errors import DiskFull, Unavailable
from wikifact.store import outages

T = TypeVar("T")

# A cut network says nothing. Left alone, TCP retries a query for 15 minutes, and waits for its
# answer for two hours. These give up after 10 s, and do not limit how long a query may run.
OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "row_factory": dict_row,
    "connect_timeout": 5,
    "keepalives_idle": 4,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
ASK_AFTER_SECONDS = 2.0
ASKING_SECONDS = 3
_UNANSWERED_ASKS = 2
_IS_IDLE = "SELECT FROM pg_stat_activity WHERE pid = %s AND state LIKE 'idle%%'"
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


# Each statement casts its vector, so no connection has to look up the type, which is not there
# before the first migration.
psycopg.adapters.register_dumper(Vector, VectorBinaryDumper)


class Hung(psycopg.OperationalError):
    pass


class Connection(psycopg.Connection[DictRow]):
    """Gives up on a hung server, and waits for a busy one as long as it takes.

    TCP's timeouts cannot tell the two apart, since the kernel answers for a frozen process, and
    nor can a statement's timeout, which the frozen server would have to enforce.
    """

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, exchange: PQGen[T]) -> PQGen[T]:
        """psycopg resumes an exchange ten times a second, with no event if there was none."""
        heard_at, unanswered = time.monotonic(), 0
        try:
            awaited = next(exchange)
            while True:
                # Waiting for PostgreSQL is no hang of this process.
                watchdog.progress()
                if event := (yield awaited):
                    heard_at, unanswered = time.monotonic(), 0
                elif unanswered == _UNANSWERED_ASKS:
                    self.pgconn.finish()
                    raise Hung("the server has stopped answering")
                elif time.monotonic() - heard_at > ASK_AFTER_SECONDS:
                    unanswered = 0 if self._is_being_served() else unanswered + 1
                    heard_at = time.monotonic()
                awaited = exchange.send(event)
        except StopIteration as done:
            result: T = done.value
            return result

    def _is_being_served(self) -> bool:
        """Asks over a second connection. A frozen backend has not even read the statement."""
        info = self.info
        own = {"connect_timeout": ASKING_SECONDS, "password": info.password or None}
        options: dict[str, Any] = {**OPTIONS, **own}
        try:
            with _Impatient.connect(info.dsn, **options) as other:
                return not other.execute(_IS_IDLE, [info.backend_pid]).rowcount
        except (ConnectionTimeout, Hung):
            return False
        except psycopg.Error:
            # A refusal, as for too many clients, is an answer too.
            return True


class _Impatient(Connection):
    def _is_being_served(self) -> bool:
        return False


def statements(file: str) -> dict[str, str]:
    """The statements of sql/<file>.sql, each under a `-- name:` line."""
    text = resources.files(__package__).joinpath("sql", f"{file}.sql").read_text()
    _, *pieces = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def identifiers(names: Iterable[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, names))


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
        """An idle socket has something to read once it is lost, so silence needs no round trip."""
        idle = select.poll()
        idle.register(connection.fileno(), select.POLLIN)
        try:
            if idle.poll(0):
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
