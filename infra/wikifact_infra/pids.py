"""Pid files that cannot be mistaken for a later process with the same pid."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil


def record(home: Path, name: str, pid: int) -> None:
    draft = file(home, name).with_suffix(".new")
    draft.write_text(f"{pid} {_birth(psutil.Process(pid))}\n")
    draft.replace(file(home, name))


def forget(home: Path, name: str) -> None:
    file(home, name).unlink(missing_ok=True)


def is_recorded(home: Path, name: str) -> bool:
    return file(home, name).exists()


def touched_at(home: Path, name: str) -> float | None:
    try:
        return file(home, name).stat().st_mtime
    except FileNotFoundError:
        return None


def find(home: Path, name: str) -> psutil.Process | None:
    """Return the recorded process if it still runs."""
    try:
        pid, birth = file(home, name).read_text().split()
        process = psutil.Process(int(pid))
        return process if _birth(process) == birth and is_alive(process) else None
    except (OSError, ValueError, psutil.Error):
        return None


def is_alive(process: psutil.Process) -> bool:
    # A container without an init never collects its zombies.
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end(process: psutil.Process, request: signal.Signals, grace_seconds: float) -> None:
    """Ask a process to end, and kill it if it outstays the grace."""
    with suppress(psutil.NoSuchProcess):
        process.send_signal(request)
        # A suspended process hears nothing else.
        process.resume()
        if not _ended_within(process, grace_seconds):
            process.kill()
            _ended_within(process, 10)


def kill_group(leader: int) -> None:
    """Kill whatever a process that has just ended left behind."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _ended_within(process: psutil.Process, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while is_alive(process):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _birth(process: psutil.Process) -> str:
    # Linux counts from boot, and its boot time moves whenever the clock is set.
    return f"{process.create_time() - (psutil.boot_time() if psutil.LINUX else 0):.2f}"


def file(home: Path, name: str) -> Path:
    return home / "run" / f"{name}.pid"
