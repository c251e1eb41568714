"""PostgreSQL and Redis for a home: the named ones, checked before use, or else private ones."""

import errno
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import psycopg
import redis

from wikifact.errors import Conflict, InvalidInput, Unavailable
from wikifact.settings import Settings
from wikifact.store import outages
from wikifact.store.database import Connection
from wikifact_infra import home, pids, postgres, redis_server
from wikifact_infra.home import socket_folder
from wikifact_infra.process import Process
from wikifact_infra.programs import installed_programs

TIMEOUT_SECONDS = 3


@contextmanager
def database_url(settings: Settings) -> Iterator[str]:
    """A private PostgreSQL that is not running is started for the time of the block."""
    if settings.database_url:
        check_database(settings.database_url)
        yield settings.database_url
    elif pids.find(settings.home, "postgres"):
        with socket_folder(settings.home) as folder:
            yield postgres.url(folder)
    else:
        with backing_services(settings) as addresses:
            yield addresses.database_url


def has_database(settings: Settings) -> bool:
    return bool(settings.database_url) or (settings.home / "postgres").is_dir()


def runs_elsewhere(settings: Settings) -> bool:
    """Whether WIKIFACT_URL names a gateway whose database these settings do not lead to."""
    return (
        bool(settings.url) and not settings.database_url and not settings.gateway_url_file.exists()
    )


@dataclass(frozen=True)
class Addresses:
    database_url: str = field(repr=False)
    redis_url: str = field(repr=False)
    private: tuple[Process, ...] = ()


@contextmanager
def backing_services(settings: Settings) -> Iterator[Addresses]:
    """Install, start and at last stop whichever of the two has no URL in the settings."""
    if settings.database_url and settings.redis_url:
        yield Addresses(settings.database_url, settings.redis_url)
        return
    home.prepare(settings.home)
    busy = f"PostgreSQL and Redis of {settings.home} are in use. Run `wikifact down` first."
    with ExitStack() as stack:
        stack.enter_context(home.exclusive(settings.home, "backing", busy))
        programs = installed_programs(settings)
        sockets = stack.enter_context(socket_folder(settings.home))
        private = [
            stack.enter_context(server.running(settings.home, programs, sockets))
            for server, given in (
                (postgres, settings.database_url),
                (redis_server, settings.redis_url),
            )
            if not given
        ]
        yield Addresses(
            settings.database_url or postgres.url(sockets),
            settings.redis_url or redis_server.url(sockets),
            tuple(private),
        )


def preflight(settings: Settings) -> None:
    check_port(settings.port, str(settings.host))
    if settings.database_url:
        check_database(settings.database_url)
    if settings.redis_url:
        check_redis(settings.redis_url)


def check_port(port: int, host: str = "127.0.0.1") -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise InvalidInput(f"WIKIFACT_HOST {host} is no address of this machine.") from error
        fault = "is taken" if error.errno == errno.EADDRINUSE else f"can't be used ({error})"
        raise Conflict(
            f"Port {port} {fault}. Set WIKIFACT_PORT to another, or start the stack with"
            " `wikifact up --detach --port N`."
        ) from error


def check_database(url: str) -> None:
    remedy = "Correct WIKIFACT_DATABASE_URL, or unset it to use a private PostgreSQL."
    try:
        with Connection.connect(url, connect_timeout=TIMEOUT_SECONDS) as connection:
            vector = connection.execute(
                "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"
            ).fetchone()
    except psycopg.ProgrammingError:
        # The parser's message quotes the URL, password and all.
        raise InvalidInput(
            f"The database URL is not like postgresql://USER:PASSWORD@HOST/DATABASE. {remedy}"
        ) from None
    except psycopg.Error as error:
        if not isinstance(outage := outages.named(error), outages.NotAnswering):
            raise outage from error
        cause = str(error).partition("\n")[0]
        raise Unavailable(f"Cannot reach PostgreSQL ({cause}). {remedy}") from error
    if vector is None:
        raise Unavailable(
            "The PostgreSQL at WIKIFACT_DATABASE_URL lacks pgvector. Install pgvector 0.8+ there, "
            "or unset the variable to use a private PostgreSQL."
        )


def check_redis(url: str) -> None:
    remedy = "Correct WIKIFACT_REDIS_URL, or unset it to use a private Redis."
    try:
        with redis_server.client(url, TIMEOUT_SECONDS) as client:
            client.ping()
    except (ValueError, TypeError):
        raise InvalidInput(
            f"The Redis URL is not like redis://:PASSWORD@HOST:PORT/0. {remedy}"
        ) from None
    except redis.RedisError as error:
        raise Unavailable(f"Cannot reach Redis ({error}). {remedy}") from error
