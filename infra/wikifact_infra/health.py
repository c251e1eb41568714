"""How the stack is: the gateway's report, checked against the processes that really run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil
from pydantic import BaseModel, ValidationError

from wikifact.settings import Settings
from wikifact_infra import logs, pids

BACKING = ("postgres", "redis")
# Agents need no console, so the stack runs on without one that cannot start.
CONSOLE = "console"
SERVICES = ("embedder", "worker", "gateway", CONSOLE)


class Health(BaseModel):
    """A worker that is ready but not ok runs with its judge paused."""

    pid: int | None = None
    ok: bool = False
    ready: bool = False
    detail: str = ""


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
            if not health.ready and (name != CONSOLE or health.pid)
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
    running = {name: p.pid for name in BACKING + SERVICES if (p := pids.find(home, name))}
    url = _read(settings.gateway_url_file) if supervisor or "gateway" in running else None
    report = _ask_gateway(url) if url and "gateway" in running else {}
    services = {}
    for name in BACKING + SERVICES:
        if name == CONSOLE and no_console_file(home).exists():
            continue
        if name == CONSOLE and name in running:
            services[name] = _ask_console(running[name])
        elif name in running:
            services[name] = _of_running(name, running[name], report.get(name))
        elif name in BACKING and name in report and not pids.is_recorded(home, name):
            # The user's own server, which may be on another machine.
            services[name] = report[name].model_copy(update={"pid": None})
        elif supervisor and pids.is_recorded(home, name):
            ending = logs.last_line(logs.log_file(home, name))
            services[name] = Health(detail=f"restarting; its log ends: {ending}")
        else:
            services[name] = Health(detail="not seen yet" if supervisor else "stopped")
    return Status(services, url, supervisor.pid if supervisor else None, _read(failure_file(home)))


def _of_running(name: str, pid: int, reported: Health | None) -> Health:
    if reported is None:
        if name in BACKING:
            return Health(pid=pid, ok=True, ready=True)
        return Health(pid=pid, detail="waiting for the gateway to answer")
    # A heartbeat outlives its process by a few seconds.
    if name in SERVICES and reported.pid not in (None, pid) and not _runs(reported.pid):
        return Health(pid=pid, detail="starting")
    return reported.model_copy(update={"pid": pid})


def _runs(pid: int | None) -> bool:
    try:
        return pids.is_alive(psutil.Process(pid))
    except psutil.Error:
        return False


def _ask_gateway(url: str) -> dict[str, Health]:
    try:
        report = _Report.model_validate_json(_get(f"{url}/readyz").content)
    except (httpx2.HTTPError, ValidationError):
        return {}
    return report.services | {"gateway": Health(ok=True, ready=True)}


def _ask_console(pid: int) -> Health:
    """Its port moves if it is taken, so the process is asked which one it listens on."""
    with suppress(psutil.Error, httpx2.HTTPError):
        for socket in psutil.Process(pid).net_connections("tcp"):
            if socket.status == psutil.CONN_LISTEN:
                url = f"http://127.0.0.1:{socket.laddr.port}/"
                if _get(f"{url}_stcore/health").is_success:
                    return Health(pid=pid, ok=True, ready=True, detail=url)
    return Health(pid=pid, detail="starting")


def _get(url: str) -> httpx2.Response:
    # No proxy applies to loopback, and plain HTTP needs no certificates loaded.
    return httpx2.get(url, timeout=10, trust_env=False, verify=False)


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip() or None
    except OSError:
        return None
