"""How the stack is: the gateway's report, checked against the processes that really run."""

from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil
from pydantic import BaseModel, ValidationError

from wikifact.settings import Settings
from wikifact_infra import logs, pids

BACKING = ("postgres", "redis")
SERVICES = ("embedder", "worker", "gateway")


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
        return [name for name, health in self.services.items() if not health.ready]

    @property
    def ok(self) -> bool:
        return self.supervisor_pid is not None and all(h.ok for h in self.services.values())


def failure_file(home: Path) -> Path:
    """Says why the last supervisor gave up."""
    return home / "run" / "failure"


def status(settings: Settings) -> Status:
    home = settings.home
    supervisor = pids.find(home, "supervisor")
    running = {name: p.pid for name in BACKING + SERVICES if (p := pids.find(home, name))}
    url = _read(settings.gateway_url_file) if supervisor or "gateway" in running else None
    report = _ask_gateway(url) if url and "gateway" in running else {}
    services = {}
    for name in BACKING + SERVICES:
        if name in running:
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
        # No proxy applies to loopback, and plain HTTP needs no certificates loaded.
        response = httpx2.get(f"{url}/readyz", timeout=10, trust_env=False, verify=False)
        report = _Report.model_validate_json(response.content)
    except (httpx2.HTTPError, ValidationError):
        return {}
    return report.services | {"gateway": Health(ok=True, ready=True)}


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip() or None
    except OSError:
        return None
