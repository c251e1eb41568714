"""A whole stack of its own for a run, which leaves the user's wikis alone."""

import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from wikifact.client import Client
from wikifact.settings import Settings
from wikifact_infra import stack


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
