"""A container's command: `python -m wikifact_infra.watched SERVICE` runs it until it ends or hangs.

Docker restarts a container that ends, but not one that is only unhealthy.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from wikifact.console_port import LENT_VARIABLE
from wikifact.domain.validation import explain_settings
from wikifact.errors import InvalidInput
from wikifact.settings import Settings
from wikifact.watchdog import FILE_VARIABLE, SECONDS
from wikifact_infra import pids
from wikifact_infra.console import held_port
from wikifact_infra.restarts import Watchdog

_SERVICES = ("gateway", "console", "embedder", "worker")
_STOP_REQUESTS = (signal.SIGTERM, signal.SIGINT)


def run(name: str, command: Sequence[str], limit: float, stdin: int | None = None) -> int:
    """Returns the service's exit status, as a shell gives it."""
    # Not the real home, which containers share or mount read-only.
    with TemporaryDirectory() as folder:
        home = Path(folder)
        pid_file = pids.file(home, name)
        pid_file.parent.mkdir()
        env = {**os.environ, FILE_VARIABLE: str(pid_file)}
        child = subprocess.Popen(command, env=env, stdin=stdin)
        for request in _STOP_REQUESTS:
            signal.signal(request, lambda number, _: child.send_signal(number))
        pids.record(home, name, child.pid)
        watchdog = Watchdog(home, name, limit)
        with watchdog.watching():
            while child.poll() is None and not watchdog.hung:
                time.sleep(SECONDS)
        if child.poll() is None:
            child.kill()
            print(f"The {name} stopped answering, and was killed.", file=sys.stderr)
        status = child.wait()
    return status if status >= 0 else 128 - status


def run_console(command: Sequence[str], settings: Settings) -> int:
    """Runs it from each visit until it is idle."""
    os.environ[LENT_VARIABLE] = "true"
    with held_port(settings) as port:
        while True:
            for request in _STOP_REQUESTS:
                signal.signal(request, signal.SIG_DFL)
            port.visited.wait()
            with port.lend() as loan:
                if status := run("console", command, settings.hang_seconds, loan.fileno()):
                    return status
            port.take_back()


def main(name: str) -> int:
    if name not in _SERVICES:
        sys.exit(f"Name one of {', '.join(_SERVICES)}.")
    command = [sys.executable, "-P", "-m", f"wikifact_{name}"]
    try:
        settings = Settings()
        if name == "console":
            return run_console(command, settings)
    except (ValidationError, InvalidInput) as error:
        problem = explain_settings(error) if isinstance(error, ValidationError) else error
        print(problem, file=sys.stderr)
        return os.EX_CONFIG
    return run(name, command, settings.hang_seconds)


if __name__ == "__main__":
    sys.exit(main(" ".join(sys.argv[1:])))
