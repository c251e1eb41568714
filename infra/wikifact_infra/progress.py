"""What the user reads while the stack starts."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from wikifact_infra import logs
from wikifact_infra.health import CONSOLE, Status

REMINDER_SECONDS = 15


def say(message: str) -> None:
    # The terminal may be gone, and the stack must still be stopped in order.
    with suppress(OSError):
        print(message, file=sys.stderr, flush=True)


class Progress:
    """Says what is awaited when that changes, and now and then what the slow ones are doing."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._began = self._said_at = time.monotonic()
        self._awaited: list[str] = []

    def show(self, status: Status) -> None:
        now = time.monotonic()
        overdue = now - self._said_at > REMINDER_SECONDS
        if status.awaited == self._awaited and not overdue:
            return
        self._awaited, self._said_at = status.awaited, now
        say(f"[{now - self._began:3.0f} s] Waiting for {', '.join(status.awaited)}.")
        for name in status.awaited if overdue else ():
            health = status.services[name]
            latest = logs.last_line(logs.log_file(self._home, name)) if health.pid else ""
            say(f"        {name}: {health.detail}" + (f" | {latest[:160]}" if latest else ""))


def warn_of_faults(status: Status) -> None:
    for name, health in status.services.items():
        if name == "postgres" and health.ok and health.detail:
            say(f"Warning: {health.detail}")
        elif not health.ok:
            state = "running but not working" if health.ready else "down"
            say(f"Warning: the {name} is {state}: {health.detail}")


def ready_line(status: Status) -> str:
    url, console = status.url, status.services.get(CONSOLE)
    also = "; `wikifact console` signs in to the console" if console and console.ok else ""
    return f"WikiFact is ready at {url} (MCP: {url}/mcp{also})."
