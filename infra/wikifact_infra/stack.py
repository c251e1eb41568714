"""Starts and stops a home's stack, and tells the user how the start is going."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from wikifact import disk
from wikifact.errors import Conflict, Unavailable
from wikifact.settings import Settings, as_variables
from wikifact_infra import first_start, health, home, logs, pids, programs
from wikifact_infra.display import REMINDER_SECONDS, Display
from wikifact_infra.health import CONSOLE, Health, Status
from wikifact_infra.logs import say
from wikifact_infra.process import GRACE_SECONDS, end_recorded

__all__ = ["Status", "start_detached", "status", "stop"]

_NOT_SEEN = "not seen yet"


def status(settings: Settings) -> Status:
    """How each process is, and how far the install of those that do not run yet."""
    now = health.status(settings)
    with suppress(OSError):
        if now.supervisor_pid and (step := programs.progress_file(settings.home).read_text()):
            now.services["postgres"] = Health(detail=step)
    return now


def start_detached(settings: Settings, env: Mapping[str, str] = {}) -> Status:
    """Start the stack unless it runs, and return once requests can be judged.

    `env` adds variables for the services. There is no timeout, because a first start downloads
    the models; a stack that cannot start ends its supervisor, and that ends the wait.
    """
    home.prepare(settings.home)
    disk.require_room(settings.home)
    with _one_command_at_a_time(settings):
        already_running = pids.find(settings.home, "supervisor") is not None
        if not already_running:
            _launch_supervisor(settings, env)
    try:
        with closing(Progress(settings.home)) as progress:
            now = _wait_until_ready(settings, progress)
    except BaseException as error:
        # An interrupted start leaves nothing behind; a failed one has already stopped.
        if not already_running and not isinstance(error, Unavailable):
            stop(settings)
        raise
    warn_of_faults(now)
    return now


def stop(settings: Settings) -> bool:
    """Stop whatever runs from the home, and return whether anything did."""
    if not (settings.home / "run").is_dir():
        return False
    home.prepare(settings.home)
    with _one_command_at_a_time(settings):
        names = ("supervisor", *health.BACKING, *health.SERVICES)
        was_running = any(pids.find(settings.home, name) for name in names)
        if supervisor := pids.find(settings.home, "supervisor"):
            pids.end(supervisor, signal.SIGTERM, GRACE_SECONDS * len(names))
        busy = f"A supervisor that this command cannot see runs from {settings.home}. Stop it "
        with home.exclusive(settings.home, "supervisor", busy + "where it was started."):
            clear_leftovers(settings)
            pids.forget(settings.home, "supervisor")
    return was_running


def _one_command_at_a_time(settings: Settings) -> FileLock:
    return FileLock(settings.home / "run" / "command.lock")


def _launch_supervisor(settings: Settings, env: Mapping[str, str]) -> None:
    variables = {**os.environ, **as_variables(settings), **env, "WIKIFACT_HOME": str(settings.home)}
    first_start.announce(settings, variables)
    log = logs.log_file(settings.home, "supervisor")
    say(f"Starting WikiFact; logs are in {log.parent}.")
    health.failure_file(settings.home).unlink(missing_ok=True)
    with log.open("ab") as output:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "wikifact_infra"],
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    # A caller that outlives the supervisor must not keep it as a zombie.
    threading.Thread(target=child.wait, daemon=True).start()
    try:
        while child.returncode is None and not pids.find(settings.home, "supervisor"):
            time.sleep(0.05)
    except BaseException:
        child.terminate()
        raise


def _wait_until_ready(settings: Settings, progress: "Progress") -> Status:
    while True:
        now = status(settings)
        disk.require_room(settings.home)
        if now.supervisor_pid is None:
            log = logs.log_file(settings.home, "supervisor")
            raise Unavailable(
                now.failure or f"The stack stopped; see {log}. It ends: {logs.last_line(log)}"
            )
        if not now.awaited:
            return now
        progress.show(now)
        time.sleep(0.25)


def clear_leftovers(settings: Settings) -> None:
    """Stop the orphans in order. The caller holds the supervisor's lock."""
    health.failure_file(settings.home).unlink(missing_ok=True)
    programs.progress_file(settings.home).unlink(missing_ok=True)
    for name in reversed(health.SERVICES):
        end_recorded(settings.home, name)
    # While their lock is held they are no orphans: someone runs them without a supervisor.
    with suppress(Conflict), home.exclusive(settings.home, "backing", busy=""):
        for name in reversed(health.BACKING):
            end_recorded(settings.home, name)
    health.no_console_file(settings.home).unlink(missing_ok=True)
    settings.gateway_url_file.unlink(missing_ok=True)


class Progress:
    """Shows what each awaited process is doing."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._display = Display()
        self._began = time.monotonic()

    def show(self, status: Status) -> None:
        if status.services["gateway"].detail == _NOT_SEEN:
            # The services' time counts from when the servers run.
            self._began = time.monotonic()
        lines = {name: self._line(name, status.services[name]) for name in status.awaited}
        begun = {name: line for name, line in lines.items() if line != _NOT_SEEN}
        begun |= {name: one.doing for name, one in status.services.items() if one.doing}
        self._display.show(begun or {"supervisor": "starting the servers"})

    def close(self) -> None:
        self._display.close()

    def _line(self, name: str, service: Health) -> str:
        is_early = time.monotonic() - self._began < REMINDER_SECONDS
        # A process that is just launched, or loads its libraries, can look dead or hung.
        looks_down = service.detail.startswith(("not answering", "restarting"))
        if service.detail == health.RUNNING or (is_early and looks_down):
            return "starting"
        if service.detail == "starting" and not is_early:
            latest = logs.last_line(logs.log_file(self._home, name))
            return f"starting: {latest[:160]}" if latest else service.detail
        return service.detail


def warn_of_faults(status: Status) -> None:
    for name, service in status.services.items():
        if name == "postgres" and service.ok and service.detail:
            say(f"Warning: {service.detail}")
        elif not service.ok:
            state = "running but not working" if service.ready else "down"
            say(f"Warning: the {name} is {state}: {service.detail}")


def ready_line(status: Status) -> str:
    url, console = status.url, status.services.get(CONSOLE)
    also = "; `wikifact console` signs in to the console" if console and console.ok else ""
    return f"WikiFact is ready at {url} (MCP: {url}/mcp{also})."
