"""Restarts a process that died or hung, and spares one that is only busy, starved or just woken."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from wikifact.errors import Unavailable
from wikifact_infra import health, logs, pids
from wikifact_infra.logs import say
from wikifact_infra.process import Process

_LOOKS_A_LIMIT = 10
# While it answers. Each look takes processor time from searches.
_CALM_LOOKS_A_LIMIT = 3
# A silent process that computes gets this many times the limit, in processor time.
BUSY_ALLOWANCE = 6
_AT_WORK = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)

FIRST_DELAY_SECONDS = 0.25
LONGEST_DELAY_SECONDS = 10
# A process that lived this long was not in a crash loop.
STEADY_SECONDS = 10


@dataclass
class Silence:
    """Counts only the time in which a process could have answered, and did not."""

    limit: float
    seconds: float = 0

    def add(self, elapsed: float, computed: float, at_work: bool) -> None:
        if at_work:
            self.seconds += computed / BUSY_ALLOWANCE
        else:
            # A longer gap means that the watcher itself was asleep or starved.
            self.seconds += min(elapsed, self.limit / _LOOKS_A_LIMIT + health.SECONDS)

    @property
    def too_long(self) -> bool:
        return self.seconds >= self.limit


class Watchdog:
    """Looks in a thread of its own, since each look at a hung process takes seconds."""

    def __init__(self, home: Path, name: str, limit: float) -> None:
        self._home, self._name, self._limit = home, name, limit
        self.hung: psutil.Process | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        stopped = threading.Event()
        threading.Thread(target=self._watch, args=(stopped,), daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def _watch(self, stopped: threading.Event) -> None:
        silence, suspect, looked_at, used = Silence(self._limit), None, 0.0, 0.0
        while not stopped.wait(self._limit / (_LOOKS_A_LIMIT if suspect else _CALM_LOOKS_A_LIMIT)):
            with suppress(psutil.Error):
                process = pids.find(self._home, self._name)
                if process is None or health.answers(self._home, self._name, process):
                    suspect = self.hung = None
                    continue
                now, used_now = time.monotonic(), sum(process.cpu_times()[:2])
                if process != suspect:
                    silence, suspect = Silence(self._limit), process
                else:
                    silence.add(now - looked_at, used_now - used, self._at_work(process))
                looked_at, used = now, used_now
                self.hung = process if silence.too_long else None

    def _at_work(self, process: psutil.Process) -> bool:
        """Whether any part of it computes, or waits for a processor or a disk."""
        if health.is_frozen(self._name, process):
            return False
        parts = health.family(process)
        # Only Linux gives a thread's state. There a process's is that of its first thread.
        for thread in process.threads() if psutil.LINUX else ():
            with suppress(psutil.Error):
                parts.append(psutil.Process(thread.id))
        return any(health.state(part) in _AT_WORK for part in parts)


def next_delay(last_delay: float, lifetime: float) -> float:
    if lifetime >= STEADY_SECONDS:
        return FIRST_DELAY_SECONDS
    return min(max(2 * last_delay, FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS)


@dataclass
class Restarter:
    process: Process
    watchdog: Watchdog | None = None
    deaths: int = 0
    _delay: float = 0
    _started_at: float = field(default_factory=time.monotonic)
    _restart_at: float | None = None

    def tend(self) -> None:
        """Note a death or a hang, or make the restart that is due. Raises if none can help."""
        if self._restart_at is None:
            if (code := self.process.exit_code()) == os.EX_CONFIG:
                raise Unavailable(
                    f"The {self.process.name} cannot run: {logs.last_line(self.process.log)}"
                )
            if code == -signal.SIGKILL:
                self._schedule("was killed, which usually means too little memory", silently=True)
            elif code is not None:
                self._schedule(f"was killed by signal {-code}" if code < 0 else f"exited ({code})")
            elif self.watchdog and (hung := self.watchdog.hung) and hung.is_running():
                with suppress(psutil.NoSuchProcess):
                    hung.kill()
                self._schedule("stopped answering, and was killed", silently=True)
        elif time.monotonic() >= self._restart_at:
            self._started_at, self._restart_at = time.monotonic(), None
            try:
                self.process.start()
            except OSError as error:
                self._schedule(f"could not start ({error})")

    def _schedule(self, event: str, *, silently: bool = False) -> None:
        """`silently`: the process had no chance to say why it ended, so its log is told."""
        if silently:
            logs.append(self.process.log, f"It {event}.")
        now = time.monotonic()
        self.deaths += 1
        self._delay = next_delay(self._delay, now - self._started_at)
        self._restart_at = now + self._delay
        say(f"{time.strftime('%F %T')} {self.process.name} {event}; restart in {self._delay:g} s.")
