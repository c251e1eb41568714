"""Services started one by one, in any number, on a PostgreSQL and Redis of their own."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from wikifact import service
from wikifact.embedding import Embedder
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_infra.embedded import backing_services
from wikifact_infra.environment import as_variables

_START_SECONDS = 600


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
