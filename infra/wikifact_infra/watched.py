"""A container's command: `python -m wikifact_infra.watched SERVICE` runs it until it ends or hangs.

Docker restarts a container that ends, but not one that is only unhealthy.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from wikifact.domain.validation import explain_settings
from wikifact.settings import Settings
from wikifact.watchdog import FILE_VARIABLE, SECONDS
from wikifact_infra import pids
from wikifact_infra.restarts import Watchdog

_SERVICES = ("gateway", "console", "embedder", "worker")


def run(name: str, command: Sequence[str], limit: float) -> int:
    """Returns the service's exit status, as a shell gives it."""
    # Not the real home, which containers share or mount read-only.
    with TemporaryDirectory() as folder:
        home = Path(folder)
        pid_file = pids.file(home, name)
        pid_file.parent.mkdir()
        child = subprocess.Popen(command, env={**os.environ, FILE_VARIABLE: str(pid_file)})
        for request in (signal.SIGTERM, signal.SIGINT):
            signal.signal(request, lambda number, _: child.send_signal(number))
        pids.record(home, name, child.pid)
        watchdog = Watchdog(home, name, limit)
        with watchdog.watching():
            while child.poll() is None and not watchdog.hung:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(SECONDS)
        if child.poll() is None:
            child.kill()
            print(f"The {name} stopped answering, and was killed.", file=sys.stderr)
        status = child.wait()
    return status if status >= 0 else 128 - status


def main(name: str) -> int:
    if name not in _SERVICES:
        sys.exit(f"Name one of {', '.join(_SERVICES)}.")
    try:
        limit = Settings().hang_seconds
    except ValidationError as error:
        print(explain_settings(error), file=sys.stderr)
        return os.EX_CONFIG
    return run(name, [sys.executable, "-P", "-m", f"wikifact_{name}"], limit)


if __name__ == "__main__":
    sys.exit(main(" ".join(sys.argv[1:])))
