"""Faults that are better named before any service starts."""

import errno
import socket

import psycopg
import redis

from wikifact.errors import Conflict, InvalidInput, Unavailable
from wikifact.settings import Settings
from wikifact.store import outages
from wikifact.store.connection import Connection
from wikifact_infra import redis_server

TIMEOUT_SECONDS = 3


def check(settings: Settings) -> None:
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
            f"Port {port} {fault}. Choose another with `wikifact up --port N` or WIKIFACT_PORT."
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
