"""The benchmark's own stack, started as a user starts it."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from wikifact import service
from wikifact.client import Client
from wikifact.domain.inputs import Search
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact.store.database import Connection
from wikifact_evals.scratch import free_port
from wikifact_infra import stack
from wikifact_infra.embedded import backing_services

_POLL_SECONDS = 0.05


class Home:
    def __init__(self, folder: Path) -> None:
        self.settings = Settings(
            home=folder, port=free_port(), url=None, token=None, database_url=None, redis_url=None
        )

    def client(self) -> Client:
        return Client(self.settings)

    @contextmanager
    def database(self) -> Iterator[Connection]:
        """PostgreSQL alone, while the stack is down."""
        with backing_services(self.settings) as addresses:
            settings = self.settings.model_copy(update={"database_url": addresses.database_url})
            with service.open_database(settings, 1) as database, database.connect() as db:
                yield db

    @contextmanager
    def running(self, wiki: str, word: str) -> Iterator[tuple[float, float]]:
        """Yields the seconds from `wikifact up` to the first hit for `word`, and to being ready."""
        # None of the user's settings but these, so the judge is the local one and costs nothing.
        kept = ("home", "port", "cache", "embedding_model", "rerank_model")
        env = {
            name: value for name, value in os.environ.items() if not name.startswith("WIKIFACT_")
        }
        env |= {f"WIKIFACT_{name.upper()}": str(getattr(self.settings, name)) for name in kept}
        env["WIKIFACT_CLEANUP"] = "false"
        command = [sys.executable, "-P", "-m", "wikifact_cli", "up", "--detach"]
        with self.client() as client:
            started = time.perf_counter()
            up = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
            try:
                while not _finds(client, wiki, word) and up.poll() is None:
                    time.sleep(_POLL_SECONDS)
                first_hit = time.perf_counter() - started
                if up.wait() != 0 or not _finds(client, wiki, word):
                    raise Unavailable("the benchmark's stack did not start; see the messages above")
                yield first_hit, time.perf_counter() - started
            finally:
                up.terminate()
                up.wait()
                stack.stop(self.settings)

    def memory(self) -> dict[str, int]:
        """Each service's bytes. On Linux a page that processes share counts once (PSS)."""
        status = stack.status(self.settings)
        used = {"supervisor": _bytes(psutil.Process(status.supervisor_pid))}
        for name, health in status.services.items():
            if health.pid:
                process = psutil.Process(health.pid)
                used[name] = sum(map(_bytes, [process, *process.children(recursive=True)]))
        return used


def _finds(client: Client, wiki: str, word: str) -> bool:
    with suppress(Unavailable):
        return bool(client.search(wiki, Search(q=word, log=False)).hits)
    return False


def _bytes(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return 0
