"""Ends a process that works for an agent, with its children, once nobody can be waiting for it."""

import os
import signal
import threading
import time
from contextlib import suppress
from typing import NoReturn

# For a call under way to reach the gateway, which then finishes it alone.
GRACE_SECONDS = 3
_LOOK_SECONDS = 2


def follow_parent() -> None:
    """A pipe does not tell of the parent's death while another of its children holds it."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_LOOK_SECONDS)
        end_after(GRACE_SECONDS, 0)

    threading.Thread(target=watch, daemon=True).start()


def end_on_signals() -> None:
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it stays ignored.
        if (request := getattr(signal, name, None)) and signal.getsignal(request) != signal.SIG_IGN:
            signal.signal(request, lambda number, _: end(128 + number))


def end_after(seconds: float, status: int, words: str = "") -> None:
    timer = threading.Timer(seconds, end, [status, words])
    timer.daemon = True
    timer.start()


def end(status: int, words: str = "") -> NoReturn:
    """At once: an orderly exit would wait for threads that a pipe, git or the gateway blocks."""
    try:
        import psutil

        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error, ProcessLookupError):
                # One that was put in the background has a deadline of its own.
                if psutil.WINDOWS or os.getpgid(child.pid) == os.getpgrp():
                    child.kill()
        if words:
            os.write(2, words.encode())
    finally:
        os._exit(status)
