"""Keeping one process alive and answering."""

import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from wikifact.errors import Unavailable
from wikifact_infra import logs
from wikifact_infra.hangs import Watchdog
from wikifact_infra.process import Process
from wikifact_infra.progress import say

FIRST_DELAY_SECONDS = 0.25
LONGEST_DELAY_SECONDS = 10
# A process that lived this long was not in a crash loop.
STEADY_SECONDS = 10


def next_delay(last_delay: float, lifetime: float) -> float:
    if lifetime >= STEADY_SECONDS:
        return FIRST_DELAY_SECONDS
    return min(max(2 * last_delay, FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS)


@dataclass
class Keeper:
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
