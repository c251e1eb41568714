"""The private PostgreSQL, reached only through a socket in the home."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
import psycopg

from wikifact.errors import Unavailable
from wikifact.store.database import OPTIONS, Connection
from wikifact_infra import non_root, pids
from wikifact_infra.process import Process
from wikifact_infra.programs import USE_YOUR_OWN

# The user's locale and PG* variables are meant for other servers.
ENV = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
INITDB_OPTIONS = (
    "--username=wikifact",
    "--auth-local=trust",
    "--auth-host=reject",
    "--encoding=UTF8",
    "--locale=C",
    # Built in, so that no upgrade of the system's libraries reorders an index.
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
)
SERVER_OPTIONS = (
    "--listen_addresses=",
    "--port=5432",
    "--unix_socket_permissions=0700",
    "--timezone=UTC",
    "--log_timezone=UTC",
    "--log_checkpoints=off",
    # Holds the indexes of 100,000 facts. Their vectors come as quickly from the system's cache.
    "--shared_buffers=256MB",
    # Handing a read from that cache to another process takes longer than making it.
    "--io_method=sync",
)


def url(sockets: Path, database: str = "wikifact") -> str:
    return f"postgresql://wikifact@/{database}?host={sockets}&port=5432"


@contextmanager
def running(home: Path, programs: Path, sockets: Path) -> Iterator[Process]:
    data = home / "postgres"
    launcher, owner = _launcher(programs)
    if not data.exists():
        _initialise(data, [*launcher, programs / "initdb"], owner)
    _hand_over(data, owner)
    listen = f"--unix_socket_directories={sockets}"
    command = [*launcher, programs / "postgres", "-D", data, listen, *SERVER_OPTIONS]
    server = Process(home, "postgres", command, ENV, partial(_clear_remains, data, sockets))
    try:
        server.start()
        server.wait_until(partial(_has_database, sockets))
        yield server
    finally:
        server.stop()


def _launcher(programs: Path) -> tuple[list[str | Path], int]:
    """Return the words to put before a PostgreSQL command, and the uid that will own its files."""
    if os.geteuid() != 0:
        return [], os.geteuid()
    refusals = []
    for method, owner in non_root.FILE_OWNERS.items():
        launcher: list[str | Path] = [sys.executable, "-I", non_root.__file__, method]
        trial = _run([*launcher, programs / "postgres", "--version"])
        if trial.returncode == 0:
            return launcher, owner
        refusals.append(trial.stderr.strip())
    raise Unavailable(
        "PostgreSQL refuses to run as root, and this system won't let it run as another user "
        f"({'; '.join(refusals)}). Run WikiFact as an ordinary user, or {USE_YOUR_OWN}."
    )


def _initialise(data: Path, initdb: list[str | Path], owner: int) -> None:
    # The folder gets its real name only when it is whole.
    draft = data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    _hand_over(draft, owner)
    result = _run([*initdb, *INITDB_OPTIONS, "--pgdata", draft])
    if result.returncode != 0:
        raise Unavailable(
            f"Could not create a database in {data} ({' '.join(result.stderr.split())}). "
            f"Set WIKIFACT_HOME to a folder on a local disk with free space, or {USE_YOUR_OWN}."
        )
    draft.rename(data)


def _hand_over(data: Path, owner: int) -> None:
    """PostgreSQL must own its folder, and a home can move between a host and a container."""
    if data.stat().st_uid != owner:
        for path in [*data.rglob("*"), data]:
            os.chown(path, owner, -1, follow_symlinks=False)


def _clear_remains(data: Path, sockets: Path) -> None:
    """After a kill, busy backends live on, and the lock files name a pid that may be reused."""
    folder = str(data.resolve())
    for process in psutil.process_iter(["name", "cwd"]):
        if process.info["name"] == "postgres" and process.info["cwd"] == folder:
            pids.end(process, signal.SIGQUIT, grace_seconds=5)
    (data / "postmaster.pid").unlink(missing_ok=True)
    (sockets / ".s.PGSQL.5432.lock").unlink(missing_ok=True)


def _has_database(sockets: Path) -> bool:
    try:
        connection = Connection.connect(url(sockets, "postgres"), **OPTIONS)
    except psycopg.OperationalError:
        return False
    with connection:
        if not connection.execute("SELECT FROM pg_database WHERE datname = 'wikifact'").rowcount:
            connection.execute("CREATE DATABASE wikifact")
    return True


def _run(command: list[str | Path]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, env=ENV, cwd="/", capture_output=True, text=True)
