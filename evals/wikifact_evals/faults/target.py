"""A stack of the run's own that can be broken. Whatever is killed restarts by itself."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Protocol, TypeVar

import httpx2
import psycopg

from wikifact.errors import WikiFactError
from wikifact_evals.faults.traps import Traps

WORKERS = ("worker", "worker2")
T = TypeVar("T")


class Target(Protocol):
    gateway_url: str
    database_url: str
    traps: Traps
    services: tuple[str, ...]
    # Those that were restarted as hung, and that the run had not stopped.
    taken_for_hung: list[str]

    @property
    def token(self) -> str: ...
    def kill(self, *services: str) -> None: ...
    def paused(self, service: str) -> AbstractContextManager[None]: ...
    def cut_off(self, service: str) -> AbstractContextManager[None]: ...
    def hung(self, service: str) -> AbstractContextManager[None]: ...
    def disk_filled(self) -> AbstractContextManager[None]: ...
    def wipe_redis(self) -> None: ...
    def restart_postgres(self) -> None: ...


class Stalled(WikiFactError):
    """What the run waited for did not happen within its bound."""


def eventually(
    what: str, condition: Callable[[], T | None], seconds: float, every: float = 0.2
) -> T:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(psycopg.OperationalError, httpx2.TransportError):
            if result := condition():
                return result
        time.sleep(every)
    raise Stalled(f"waited {seconds:g} s for {what}")


def is_ready(target: Target) -> bool:
    return readiness(target).is_success


def readiness(target: Target, token: str | None = None) -> httpx2.Response:
    """Only a caller with a token is told the causes."""
    url = f"{target.gateway_url}/readyz"
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # Plain HTTP needs no certificates loaded.
    return httpx2.get(url, headers=headers, timeout=15, trust_env=False, verify=False)
