"""Shows how a start is going: redrawn in place on a terminal, and as a few lines in a pipe."""

import re
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from wikifact_infra.logs import say

if TYPE_CHECKING:
    from rich.live import Live

REMINDER_SECONDS = 15


class Display:
    def __init__(self) -> None:
        self._began = time.monotonic()
        # When each subject's step was last said.
        self._said: dict[tuple[str, str], float] = {}
        self._live = _live_on_a_terminal()

    def show(self, lines: Mapping[str, str]) -> None:
        """Each subject's line is a step, or "step: how far"."""
        now = time.monotonic()
        if self._live:
            # The terminal may be gone, and the stack must still be stopped in order.
            with suppress(OSError):
                _draw(self._live, lines, now - self._began)
            return
        for subject, line in lines.items():
            step = (subject, line.partition(":")[0])
            if step not in self._said or now - self._said[step] >= REMINDER_SECONDS:
                self._said[step] = now
                say(f"[{now - self._began:3.0f} s] {subject}: {line}")

    def close(self) -> None:
        if self._live:
            with suppress(OSError):
                self._live.stop()


def _live_on_a_terminal() -> "Live | None":
    # Imported here, so that a supervisor in the background never holds it.
    if not sys.stderr.isatty():
        return None
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    if not console.is_interactive:
        return None
    return Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)


def _draw(live: "Live", lines: Mapping[str, str], seconds: float) -> None:
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 1))
    for subject, line in lines.items():
        percent = re.search(r": (\d+)% of ", line)
        bar = ProgressBar(100, int(percent[1]), width=12) if percent else ""
        table.add_row(subject, Text(line), bar)
    table.add_row(f"{seconds:.0f} s", style="dim")
    live.start()
    live.update(table, refresh=True)
