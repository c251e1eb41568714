"""What a run makes for itself, to leave the user's own alone: a stack, wikis and a repository."""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import psycopg

from wikifact import service
from wikifact.client import Client
from wikifact.domain.facts import Fact, Version
from wikifact.domain.fields import now
from wikifact.domain.ids import new_request_id
from wikifact.errors import Unavailable
from wikifact.settings import Settings, as_variables
from wikifact.store import wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Connection
from wikifact.store.writer import Writer
from wikifact_infra import stack
from wikifact_infra.backing import backing_services

T = TypeVar("T")
_FACTS_A_COMMIT = 5_000
_SETTLE_SECONDS = 900
# Blank, so that the services do not inherit the user's own.
_PRIVATE = {"WIKIFACT_DATABASE_URL": "", "WIKIFACT_REDIS_URL": "", "WIKIFACT_URL": ""}
_QUIET = {"WIKIFACT_CLEANUP": "false", "WIKIFACT_CONSOLE": "false"}


@contextmanager
def scratch_settings() -> Iterator[Settings]:
    """For a new home and port, with none of the user's servers."""
    with tempfile.TemporaryDirectory(prefix="wikifact-") as home:
        unset: dict[str, Any] = dict.fromkeys(("url", "token", "database_url", "redis_url"))
        yield Settings(home=Path(home), port=free_port(), **unset)


@contextmanager
def with_servers(settings: Settings) -> Iterator[Settings]:
    """Runs PostgreSQL and Redis alone, and yields the settings with their addresses."""
    with backing_services(settings) as started:
        urls = {"database_url": started.database_url, "redis_url": started.redis_url}
        yield settings.model_copy(update=urls)


@contextmanager
def with_database(settings: Settings) -> Iterator[Connection]:
    with (
        with_servers(settings) as served,
        service.open_database(served, 1) as database,
        database.connect() as db,
    ):
        yield db


@contextmanager
def scratch_stack(env: Mapping[str, str] = {}) -> Iterator[Client]:
    """`env` adds WIKIFACT_* variables for the services."""
    with scratch_settings() as settings:
        try:
            stack.start_detached(settings, {**_PRIVATE, **_QUIET, **env})
            with Client(settings) as client:
                yield client
        finally:
            stack.stop(settings)


@contextmanager
def scratch_stack_of(program: Sequence[str]) -> Iterator[Client]:
    """Run by a `wikifact` command, which may be another version's."""
    with scratch_settings() as settings:
        env = os.environ | as_variables(settings) | _PRIVATE | _QUIET
        run = partial(subprocess.run, env=env, stdout=subprocess.DEVNULL, check=True)
        try:
            run([*program, "up", "--detach"])
            with Client(settings) as client:
                yield client
        finally:
            run([*program, "down"])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Stalled(Unavailable):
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


def settle(client: Client) -> None:
    """Waits for work that outlives a reply, such as the re-checks that a caller files."""
    eventually(
        "the wikis' last requests",
        lambda: not any(wiki.open_requests for wiki in client.wikis().wikis),
        _SETTLE_SECONDS,
    )


def new_wiki() -> str:
    return f"eval-{secrets.token_hex(6)}"


def git(folder: Path, *arguments: str) -> str:
    # The user's own hooks, signing and GIT_DIR must not reach this repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=WikiFact", "-c", "user.email=eval@example.invalid"]
    # After a large commit git would pack in the background, even as the folder is removed.
    unpacked = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")
    command = ["git", "-C", str(folder), *author, *unpacked, *arguments]
    return subprocess.check_output(command, env=env).decode(errors="replace").strip()


def load_facts(db: Connection, name: str, facts: Sequence[tuple[str, str]]) -> Writer:
    """Stores each id and text as an imported fact, with no worker and so with no vector."""
    wiki, request = wikis.ensure(db, name), new_request_id()
    writer = Writer.take_over(db, name)
    assert writer
    for start in range(0, len(facts), _FACTS_A_COMMIT):
        changes = ChangeSet(db, wiki)
        for fact_id, text in facts[start : start + _FACTS_A_COMMIT]:
            first = Version(
                version=1, text=text, cause="imported", request_id=request, created_at=now()
            )
            changes.add(Fact(fact_id, checked_at=now(), support=1, versions=[first]))
        writer.commit(partial(changes.save, request))
    return writer
