"""Standard output and error that outlive their reader. The hooks import this, so it stays light.

A command whose reader has gone, as in `wikifact ingest docs | head -1`, finishes its change.
"""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

# What a shell reports of a program that SIGPIPE ended.
READER_GONE = 141


class _Outlet(io.FileIO):
    fault: OSError | None = None
    essential = False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.fault = error
            _discard(self.fileno())
            if self.essential:
                raise
            return super().write(data)


_outlets: dict[int, _Outlet] = {}


def protect() -> None:
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        stream = getattr(sys, name)
        if stream is None:
            # Closed by the caller. The next file to be opened would take its number.
            _discard(descriptor)
            setattr(sys, name, os.fdopen(descriptor, "w" if descriptor else "r", closefd=False))
        elif descriptor and stream is getattr(sys, f"__{name}__"):
            setattr(sys, name, _protected(stream))


def _protected(stream: io.TextIOWrapper) -> TextIO:
    outlet = _outlets[stream.fileno()] = _Outlet(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(
        io.BufferedWriter(outlet),
        stream.encoding,
        stream.errors,
        line_buffering=stream.line_buffering or stream.write_through,
    )


def _discard(descriptor: int) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    if nowhere != descriptor:
        os.dup2(nowhere, descriptor)
        os.close(nowhere)
    os.set_inheritable(descriptor, True)


@contextmanager
def essential() -> Iterator[None]:
    """For a block whose only work is its output: there a failed write raises."""
    outlet = _outlets.get(1)
    if outlet:
        outlet.essential = True
    try:
        yield
    finally:
        if outlet:
            outlet.essential = False


def status() -> int | str:
    """What a command that has otherwise succeeded exits with."""
    sys.stdout.flush()
    if not (fault := _outlets[1].fault if 1 in _outlets else None):
        return 0
    if fault.errno in (errno.EPIPE, errno.ECONNRESET):
        return READER_GONE
    return f"wikifact: cannot write the output: {fault.strerror}"
