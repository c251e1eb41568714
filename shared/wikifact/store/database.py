"""The connection pool, and the named statements in sql/."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from typing import Self

import psycopg
from psycopg.errors import IdleInTransactionSessionTimeout
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool

from wikifact.errors import Unavailable

Connection = psycopg.Connection[DictRow]

_SESSION = """
SET timezone = 'UTC';
SET jit = off;
SET hnsw.iterative_scan = relaxed_order;
SET hnsw.ef_search = 100;
-- A service that is paused or cut off must not hold its locks, or its connection, for ever.
SET idle_in_transaction_session_timeout = '20s';
SET tcp_keepalives_idle = '30s';
SET tcp_keepalives_interval = '10s';
SET tcp_keepalives_count = 3
"""
# A cut network says nothing. Left alone, TCP retries a query for 15 minutes, and waits for its
# answer for two hours. These give up after 10 s, and do not limit how long a query may run.
_CONNECTING = {
    "connect_timeout": 5,
    "keepalives_idle": 4,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}


def statements(file: str) -> dict[str, str]:
    """The statements of sql/<file>.sql, each under a `-- name:` line."""
    text = resources.files(__package__).joinpath("sql", f"{file}.sql").read_text()
    _, *pieces = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


class Database:
    def __init__(self, url: str, max_connections: int = 16) -> None:
        self._pool = ConnectionPool(
            url,
            connection_class=Connection,
            kwargs={"autocommit": True, "row_factory": dict_row, **_CONNECTING},
            configure=self._configure,
            check=self._check,
            min_size=1,
            max_size=max_connections,
            timeout=5,
            # Short, or the pool's backoff outlasts an outage.
            reconnect_timeout=3,
            open=True,
        )

    @staticmethod
    def _configure(connection: Connection) -> None:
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
    def connect(self) -> Iterator[Connection]:
        """Autocommits; `transaction()` on it is SERIALIZABLE."""
        try:
            with self._pool.connection() as connection:
                yield connection
        except (psycopg.OperationalError, IdleInTransactionSessionTimeout) as error:
            raise Unavailable(
                "PostgreSQL is not answering; try again shortly, or see `wikifact status`"
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()
