"""One process of the stack, with its log and its pid file."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from wikifact import disk, watchdog
from wikifact.errors import Unavailable
from wikifact_infra import logs, pids

GRACE_SECONDS = 15
# On SIGTERM PostgreSQL would wait for every client to leave.
STOP_SIGNALS = {"postgres": signal.SIGINT}


def end_recorded(home: Path, name: str) -> None:
    """Stop the process of this name, whoever started it."""
    if process := pids.find(home, name):
        pids.end(process, STOP_SIGNALS.get(name, signal.SIGTERM), GRACE_SECONDS)
        pids.kill_group(process.pid)
    pids.forget(home, name)


@dataclass
class Process:
    home: Path
    name: str
    command: Sequence[str | Path]
    env: Mapping[str, str] = field(repr=False)
    before_start: Callable[[], None] | None = None
    stdin: Callable[[], socket.socket] | None = None
    _child: subprocess.Popen[bytes] | None = field(default=None, init=False)

    @property
    def log(self) -> Path:
        return logs.log_file(self.home, self.name)

    def start(self) -> None:
        self.stop()
        if self.before_start:
            self.before_start()
        with self.log.open("ab") as log, self.stdin() if self.stdin else nullcontext() as stdin:
            self._child = subprocess.Popen(
                self.command,
                env={**self.env, watchdog.FILE_VARIABLE: str(pids.file(self.home, self.name))},
                stdin=stdin.fileno() if stdin else subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Ctrl-C must reach only the supervisor, which stops the others in order.
                start_new_session=True,
            )
        try:
            pids.record(self.home, self.name, self._child.pid)
        except BaseException:
            self.stop()
            raise

    def exit_code(self) -> int | None:
        return self._child.poll() if self._child else None

    def stop(self) -> None:
        end_recorded(self.home, self.name)
        if self._child:
            # Its pid file may have been deleted.
            self._child.kill()
            self._child.wait()
            pids.kill_group(self._child.pid)
            self._child = None

    def wait_until(self, answers: Callable[[], bool]) -> None:
        """Wait while the process lives: recovery after a crash takes as long as it takes."""
        while not answers():
            if self.exit_code() is not None:
                disk.require_room(self.home)
                raise Unavailable(
                    f"{self.name} did not start; see {self.log}. "
                    f"It ends: {logs.last_line(self.log)}"
                )
            time.sleep(0.05)
