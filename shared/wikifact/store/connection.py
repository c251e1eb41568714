"""A connection that gives up on a hung server, and waits for a busy one as long as it takes.

TCP's timeouts cannot tell the two apart, since the kernel answers for a frozen process, and nor
can a statement's timeout, which the frozen server would have to enforce.
"""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout
from psycopg.rows import DictRow, dict_row

from wikifact import watchdog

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


class Hung(psycopg.OperationalError):
    pass


class Connection(psycopg.Connection[DictRow]):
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
