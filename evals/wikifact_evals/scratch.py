"""A stack of its own for a run, which leaves the user's wikis alone, and the ways to reach it."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import mcp
import psycopg
from mcp.client.streamable_http import streamable_http_client

from wikifact import service
from wikifact.client import Client
from wikifact.embedding import Embedder
from wikifact.errors import Unavailable, WikiFactError
from wikifact.own_gateway import Gateway
from wikifact.settings import Settings, as_variables
from wikifact_infra import stack
from wikifact_infra.backing import backing_services

_START_SECONDS = 600
T = TypeVar("T")


@contextmanager
def scratch_stack(env: Mapping[str, str] = {}) -> Iterator[Client]:
    """`env` adds WIKIFACT_* variables for the services."""
    with tempfile.TemporaryDirectory(prefix="wikifact-") as home:
        settings = Settings(
            home=Path(home),
            port=free_port(),
            url=None,
            token=None,
            database_url=None,
            redis_url=None,
        )
        # Blank, so that the services do not inherit the user's own.
        private = {"WIKIFACT_DATABASE_URL": "", "WIKIFACT_REDIS_URL": "", "WIKIFACT_URL": ""}
        quiet = {"WIKIFACT_CLEANUP": "false", "WIKIFACT_CONSOLE": "false"}
        try:
            stack.start_detached(settings, {**private, **quiet, **env})
            with Client(settings) as client:
                yield client
        finally:
            stack.stop(settings)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@asynccontextmanager
async def over_http(
    gateway: Gateway, path: str = "/mcp", **options: Any
) -> AsyncIterator[mcp.Client]:
    async with httpx2.AsyncClient(headers=gateway.headers, timeout=300, trust_env=False) as http:
        transport = streamable_http_client(gateway.url + path, http_client=http)
        async with mcp.Client(transport, **options) as client:
            yield client


@dataclass(frozen=True)
class Services:
    settings: Settings
    running: ExitStack

    def start(self, name: str, env: Mapping[str, str] = {}) -> None:
        quiet = {"WIKIFACT_LOG_LEVEL": "ERROR"}
        variables = {**os.environ, **as_variables(self.settings), **quiet, **env}
        process = subprocess.Popen([sys.executable, "-P", "-m", f"wikifact_{name}"], env=variables)
        self.running.enter_context(process)
        self.running.callback(process.terminate)


@contextmanager
def with_embedder() -> Iterator[Services]:
    with ExitStack() as running:
        home = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="wikifact-")))
        settings = Settings(home=home, database_url=None, redis_url=None, cleanup=False)
        addresses = running.enter_context(backing_services(settings))
        urls = {"database_url": addresses.database_url, "redis_url": addresses.redis_url}
        services = Services(settings.model_copy(update=urls), running)
        services.start("embedder")
        with service.open_redis(services.settings) as redis:
            wait_for("the embedder", Embedder(redis).model)
        yield services


def wait_for(what: str, ready: Callable[[], object]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not ready():
        if time.monotonic() > deadline:
            raise Unavailable(f"{what} did not start within {_START_SECONDS} s")
        time.sleep(0.1)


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
