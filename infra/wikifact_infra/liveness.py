"""Whether one process answers. No probe goes through another service, so none blames a victim."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import psycopg
import redis

from wikifact import watchdog
from wikifact_infra import pids, postgres, redis_server
from wikifact_infra.home import socket_folder

SECONDS = 2
_HEALTH_PATHS = {"gateway": "/healthz", "console": "/_stcore/health"}


def answers(home: Path, name: str, process: psutil.Process) -> bool:
    """A refusal is an answer: a process that is starting or failing is not hung."""
    if is_frozen(name, process):
        return False
    if name == "postgres":
        return _server_answers(home, _ask_postgres)
    if name == "redis":
        return _server_answers(home, _ask_redis)
    if not _has_pulse(home, name):
        return False
    if name in _HEALTH_PATHS and (url := listens_at(process)):
        try:
            get(url + _HEALTH_PATHS[name], SECONDS)
        except httpx2.HTTPError as error:
            return not isinstance(error, httpx2.TimeoutException)
    return True


def is_frozen(name: str, process: psutil.Process) -> bool:
    """Stopped by a signal. One stopped backend may hold a lock that all of PostgreSQL needs."""
    members = family(process) if name == "postgres" else [process]
    return psutil.STATUS_STOPPED in map(state, members)


def family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def state(process: psutil.Process) -> str:
    try:
        return str(process.status())
    except psutil.Error:
        return str(psutil.STATUS_DEAD)


def listens_at(process: psutil.Process) -> str | None:
    """The console's port moves if it is taken, so the process is asked which one it has."""
    with suppress(psutil.Error):
        for socket in process.net_connections("tcp"):
            if socket.status == psutil.CONN_LISTEN:
                host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(socket.laddr.ip, socket.laddr.ip)
                return f"http://{f'[{host}]' if ':' in host else host}:{socket.laddr.port}"
    return None


def get(url: str, seconds: float, headers: dict[str, str] | None = None) -> httpx2.Response:
    # No proxy applies to this machine, and plain HTTP needs no certificates loaded.
    return httpx2.get(url, headers=headers, timeout=seconds, trust_env=False, verify=False)


def _has_pulse(home: Path, name: str) -> bool:
    first = pids.touched_at(home, name)
    if first is None or 0 <= time.time() - first < 2 * watchdog.SECONDS:
        return True
    # Its age alone says little, since the clock jumps when a laptop wakes.
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.05)
        if pids.touched_at(home, name) != first:
            return True
    return False


def _server_answers(home: Path, ask: Callable[[Path], None]) -> bool:
    try:
        with socket_folder(home) as sockets:
            ask(sockets)
    except (psycopg.errors.ConnectionTimeout, redis.TimeoutError):
        return False
    except (psycopg.Error, redis.RedisError, OSError):
        return True
    return True


def _ask_postgres(sockets: Path) -> None:
    psycopg.connect(postgres.url(sockets), connect_timeout=SECONDS).close()


def _ask_redis(sockets: Path) -> None:
    with redis_server.client(redis_server.url(sockets), SECONDS) as client:
        client.ping()
