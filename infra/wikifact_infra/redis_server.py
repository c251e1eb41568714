"""The private Redis, which keeps nothing on disk and is reached only through a socket."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import redis

from wikifact_infra.process import Process


def url(sockets: Path) -> str:
    return f"unix://{sockets}/redis.sock"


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
        with redis.Redis.from_url(address) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
