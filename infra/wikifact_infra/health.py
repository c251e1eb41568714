"""How the stack is: each process's own answer, and what the gateway reports of them.

No probe of a process goes through another service, so none blames a victim.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import psutil
import psycopg
import redis
from pydantic import BaseModel, ValidationError

from wikifact import console_port, disk, heartbeat, own_gateway, watchdog
from wikifact import health as reported_health
from wikifact.deadlines import answered_within
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_infra import logs, pids, postgres, redis_server
from wikifact_infra.home import socket_folder

BACKING = ("postgres", "redis")
# Agents need no console, so the stack runs on without one that cannot start.
CONSOLE = "console"
SERVICES = ("embedder", "worker", "gateway", CONSOLE)
# The detail of a service that answers, and whose heartbeat cannot be read.
RUNNING = "running"
_HEARTBEATS_RETURN_SECONDS = 10
_STATUS_SECONDS = reported_health.SECONDS + 1
# For one probe.
SECONDS = 2
_HEALTH_PATHS = {"gateway": "/healthz", "console": console_port.HEALTH_PATH}


class Health(BaseModel):
    """A worker that is ready but not ok runs with its judge paused."""

    pid: int | None = None
    ok: bool = False
    ready: bool = False
    detail: str = ""
    # What a ready service does besides, such as a download.
    doing: str = ""


_UNSEEN = Health(ok=True, ready=True, detail="your own, and unknown until the gateway answers")


class _Report(BaseModel):
    services: dict[str, Health]


@dataclass(frozen=True)
class Status:
    services: dict[str, Health]
    url: str | None
    supervisor_pid: int | None
    failure: str | None

    @property
    def awaited(self) -> list[str]:
        return [
            name
            for name, health in self.services.items()
            if health.detail == RUNNING or (not health.ready and (name != CONSOLE or health.pid))
        ]

    @property
    def ok(self) -> bool:
        return self.supervisor_pid is not None and all(h.ok for h in self.services.values())


def failure_file(home: Path) -> Path:
    """Says why the last supervisor gave up."""
    return home / "run" / "failure"


def no_console_file(home: Path) -> Path:
    """Exists while a stack runs that was started without its console."""
    return home / "run" / "no-console"


def status(settings: Settings) -> Status:
    home = settings.home
    supervisor = pids.find(home, "supervisor")
    running = {name: found for name in BACKING + SERVICES if (found := pids.find(home, name))}
    url = _read(settings.gateway_url_file) if supervisor or "gateway" in running else None
    answers = answered_within(_STATUS_SECONDS, _questions(home, running, url))
    report: dict[str, Health] = answers.get("report") or answers.get("heartbeats", {})
    if "redis" in running and _is_new(running["redis"]):
        # It has yet to hear the heartbeats again.
        report = {
            name: one for name, one in report.items() if one.detail != heartbeat.ABSENT.detail
        }
    services = {}
    for name in BACKING + SERVICES:
        if name == CONSOLE and no_console_file(home).exists():
            continue
        if name in running and not answers.get(name):
            services[name] = _of_silent(name, running[name], supervised=bool(supervisor))
        elif name == CONSOLE and name in running:
            services[name] = answers.get("console's page") or _starting(running[name].pid)
        elif name in running:
            services[name] = _of_running(name, running[name], report.get(name))
        elif name in BACKING and "gateway" in running and not pids.is_recorded(home, name):
            # The user's own server, which may be on another machine.
            services[name] = report.get(name, _UNSEEN).model_copy(update={"pid": None})
        elif supervisor and pids.is_recorded(home, name):
            ending = logs.last_line(logs.log_file(home, name))
            services[name] = Health(detail=f"restarting; its log ends: {ending}")
        elif name == CONSOLE and supervisor and (held := listens_at(supervisor)):
            services[name] = Health(ok=True, ready=True, detail=f"{held}/ (starts when opened)")
        else:
            services[name] = Health(detail="not seen yet" if supervisor else "stopped")
    if full := disk.shortage(home / "postgres"):
        services["postgres"] = Health(pid=services["postgres"].pid, detail=str(full))
    return Status(services, url, supervisor.pid if supervisor else None, _read(failure_file(home)))


def _questions(
    home: Path, running: dict[str, psutil.Process], url: str | None
) -> dict[str, Callable[[], Any]]:
    questions: dict[str, Callable[[], Any]] = {
        name: partial(answers, home, name, process) for name, process in running.items()
    }
    # What is frozen is not asked again, even through the gateway, which would use up the time.
    live = {name for name, process in running.items() if not is_frozen(name, process)}
    both_private = running.keys() >= set(BACKING)
    if url and "gateway" in live and (live >= set(BACKING) or not both_private):
        questions["report"] = partial(_ask_gateway, home, url)
    if "redis" in live:
        questions["heartbeats"] = partial(_ask_redis, home)
    if CONSOLE in live:
        questions["console's page"] = partial(_ask_console, running[CONSOLE])
    return questions


def _of_silent(name: str, process: psutil.Process, *, supervised: bool) -> Health:
    if is_frozen(name, process):
        detail = "not answering: stopped by a signal"
        return Health(pid=process.pid, detail=detail + "; it will be restarted" * supervised)
    return Health(pid=process.pid, detail="not answering: it is hung, or very busy")


def _is_new(process: psutil.Process) -> bool:
    return bool(time.time() - process.create_time() < _HEARTBEATS_RETURN_SECONDS)


def _starting(pid: int) -> Health:
    return Health(pid=pid, detail="starting")


def _of_running(name: str, process: psutil.Process, reported: Health | None) -> Health:
    pid = process.pid
    if reported is None and name == "gateway" and not listens_at(process):
        return _starting(pid)
    if reported is None or reported.detail == reported_health.UNKNOWN.detail:
        # It has answered for itself. Whatever keeps more from being known is named on its own line.
        return Health(pid=pid, ok=True, ready=True, detail="" if name in BACKING else RUNNING)
    if reported.detail == heartbeat.ABSENT.detail:
        return _starting(pid)
    # A heartbeat outlives its process by a few seconds.
    if name in SERVICES and reported.pid not in (None, pid) and not _runs(reported.pid):
        return _starting(pid)
    return reported.model_copy(update={"pid": pid})


def _runs(pid: int | None) -> bool:
    try:
        return pids.is_alive(psutil.Process(pid))
    except psutil.Error:
        return False


def _ask_gateway(home: Path, url: str) -> dict[str, Health]:
    try:
        gateway = own_gateway.choose(home, url, None, named=False)
        _, answer = gateway.call("/readyz", _STATUS_SECONDS)
        report = _Report.model_validate_json(answer)
    except (Unavailable, OSError, ValidationError):
        return {}
    return report.services | {"gateway": Health(ok=True, ready=True)}


def _ask_redis(home: Path) -> dict[str, Health]:
    with (
        socket_folder(home) as sockets,
        redis_server.client(redis_server.url(sockets), SECONDS) as client,
    ):
        found = reported_health.through_redis(client)
    return {name: Health(**health.model_dump()) for name, health in found.items()}


def _ask_console(process: psutil.Process) -> Health | None:
    try:
        url = listens_at(process)
        serves = url and _health_page(url, CONSOLE) == HTTPStatus.OK
    except OSError:
        return None
    return Health(pid=process.pid, ok=True, ready=True, detail=f"{url}/") if serves else None


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip() or None
    except OSError:
        return None


def answers(home: Path, name: str, process: psutil.Process) -> bool:
    """A refusal is an answer: a process that is starting or failing is not hung."""
    if is_frozen(name, process):
        return False
    if name == "postgres":
        return _server_answers(home, _ask_postgres)
    if name == "redis":
        return _server_answers(home, _ping_redis)
    if not _touches_pid_file(home, name):
        return False
    if name in _HEALTH_PATHS and (url := listens_at(process)):
        try:
            _health_page(url, name)
        except OSError as error:
            return not isinstance(error, TimeoutError)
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


def _health_page(url: str, name: str) -> int:
    status, _ = own_gateway.Gateway(url, None).call(_HEALTH_PATHS[name], SECONDS)
    return status


def _touches_pid_file(home: Path, name: str) -> bool:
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
        pass
    return True


def _ask_postgres(sockets: Path) -> None:
    psycopg.connect(postgres.url(sockets), connect_timeout=SECONDS).close()


def _ping_redis(sockets: Path) -> None:
    with redis_server.client(redis_server.url(sockets), SECONDS) as client:
        client.ping()
