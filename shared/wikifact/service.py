"""What every service does as it starts."""

import logging
import sys
import time
from collections.abc import Callable

import psycopg
from pydantic import ValidationError
from redis import Redis

from wikifact import logs, watchdog
from wikifact.domain.fields import one_line
from wikifact.domain.validation import explain_settings
from wikifact.errors import InvalidInput, WikiFactError
from wikifact.safety.secrets import mask
from wikifact.settings import Settings
from wikifact.store import outages
from wikifact.store.database import Database
from wikifact.store.schema import migrate

log = logging.getLogger(__name__)

# sysexits' EX_CONFIG: tells the supervisor that a restart will not help.
CANNOT_START = 78
_REDIS_SECONDS = 5


def run(main: Callable[[Settings], None]) -> None:
    """A service that dies says why on a last line of plain text, which the user is shown."""
    watchdog.start()
    try:
        settings = Settings()
        package = sys.modules[main.__module__].__package__ or "wikifact"
        logs.start(package.partition(".")[0].removeprefix("wikifact_"), settings.log_level)
        main(settings)
    except (ValidationError, WikiFactError) as error:
        problem = explain_settings(error) if isinstance(error, ValidationError) else str(error)
        print(one_line(mask(problem)), file=sys.stderr)
        sys.exit(CANNOT_START)
    except MemoryError:
        sys.exit("Out of memory. Free some, or see the sizing guide.")
    except Exception as error:
        # Python's own report of it would not be masked.
        log.exception("Stopped by an error")
        sys.exit(one_line(mask(f"{type(error).__name__}: {error}")))


def open_database(settings: Settings, max_connections: int) -> Database:
    """Waits for PostgreSQL, then migrates it."""
    url = _required(settings.database_url, "WIKIFACT_DATABASE_URL")
    while True:
        try:
            migrate(url)
        except psycopg.OperationalError as error:
            cause = outages.named(error, outages.private_folder(url))
            silent = isinstance(cause, outages.NotAnswering)
            log.warning("Waiting for PostgreSQL: %s", error if silent else cause)
            time.sleep(1)
        else:
            return Database(url, max_connections)


def open_redis(settings: Settings) -> Redis:
    url = _required(settings.redis_url, "WIKIFACT_REDIS_URL")
    return Redis.from_url(url, socket_timeout=_REDIS_SECONDS, socket_connect_timeout=_REDIS_SECONDS)


def _required(value: str | None, name: str) -> str:
    if value is None:
        raise InvalidInput(f"{name} is not set; set it, or start the services with `wikifact up`")
    return value
