"""The private Redis, which keeps nothing on disk and is reached only through a socket."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import redis

from wikifact_infra.process import Process


def url(sockets: Path) -> str:
    return f"unix://{sockets}/redis.sock"


def client(address: str, seconds: float) -> redis.Redis:
    return redis.Redis.from_url(address, socket_timeout=seconds, socket_connect_timeout=seconds)


@contextmanager
def running(home: Path, programs: Path, sockets: Path) -> Iterator[Process]:
    command: list[str | Path] = [
        programs / "redis-server",
        *("--port", "0"),
        *("--unixsocket", sockets / "redis.sock"),
        *("--unixsocketperm", "700"),
        *("--dir", sockets),
        *("--save", ""),
        *("--appendonly", "no"),
    ]
    server = Process(home, "redis", command, {"LC_ALL": "C"})
    try:
        server.start()
        server.wait_until(partial(_answers, url(sockets)))
        yield server
    finally:
        server.stop()


def _answers(address: str) -> bool:
    try:
        with client(address, 5) as connection:
            return bool(connection.ping())
    except redis.RedisError:
        return False
