"""Holds the console's port, so that the console itself need run only while someone has it open."""

import select
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import quote

from wikifact import console_port, heartbeat
from wikifact.console_port import Loan
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_infra.restarts import Restarter

_REQUEST_SECONDS = 30
_LINE_BYTES = 65_536


class Port:
    """Answers while no console runs. After a visit, connections wait in line for the console."""

    def __init__(self, loan: Loan) -> None:
        self._loan = loan
        self._broken = False
        self._accepting = threading.Lock()
        self._answering = threading.Event()
        self.visited = threading.Event()
        self.url = console_port.url(loan.listener)
        loan.listener.setblocking(False)
        self.take_back()
        threading.Thread(target=self._accept, daemon=True).start()

    def lend(self) -> socket.socket:
        return console_port.lend(self._loan)

    def take_back(self, *, broken: bool = False) -> None:
        with self._accepting:
            self._broken = broken
            self.visited.clear()
            self._answering.set()

    def _accept(self) -> None:
        listener = self._loan.listener
        while self._answering.wait() and listener.fileno() >= 0:
            # The listener may be closed at any moment.
            with suppress(OSError, ValueError):
                select.select([listener], [], [])
                with self._accepting:
                    if self._answering.is_set():
                        caller, _ = listener.accept()
                        threading.Thread(target=self._serve, args=(caller,), daemon=True).start()

    def _serve(self, caller: socket.socket) -> None:
        caller.settimeout(_REQUEST_SECONDS)
        with suppress(OSError), caller, caller.makefile("rb") as request:
            match request.readline(_LINE_BYTES).split():
                case [_, target, version] if version.startswith(b"HTTP/"):
                    caller.sendall(self._answer(target))
                    # Closing with some of the request unread would reset the connection.
                    caller.shutdown(socket.SHUT_WR)
                    while request.read1():
                        pass

    def _answer(self, target: bytes) -> bytes:
        # One slash, or a browser would read what follows as another host.
        path = "/" + quote(target.lstrip(b"/"), safe="/?&=%+:;,@!$'()*")
        with self._accepting:
            if self._broken:
                words = "The console cannot start. `wikifact status` says why.\n"
                return _response(HTTPStatus.SERVICE_UNAVAILABLE, "Content-Type: text/plain", words)
            if path == console_port.HEALTH_PATH:
                return _response(HTTPStatus.OK, "Content-Type: text/plain", "ok")
            self._answering.clear()
            self.visited.set()
        # The browser asks again, and keeps the fragment, which may hold a sign-in code.
        return _response(HTTPStatus.TEMPORARY_REDIRECT, f"Location: {path}")


def _response(status: HTTPStatus, header: str, body: str = "") -> bytes:
    lines = [f"HTTP/1.1 {status.value} {status.phrase}", header, f"Content-Length: {len(body)}"]
    return "\r\n".join([*lines, "Cache-Control: no-store", "Connection: close", "", body]).encode()


@contextmanager
def held_port(settings: Settings) -> Iterator[Port]:
    with console_port.listen(settings) as listener, tempfile.TemporaryFile() as sessions:
        yield Port(Loan(listener, sessions))


@dataclass(kw_only=True)
class OnDemand(Restarter):
    """Starts the console at a visit, and restarts it unless it has ended for want of visitors."""

    port: Port
    pulse: heartbeat.Heartbeat
    _waiting: bool = field(default=True, init=False)

    def tend(self) -> None:
        if self._waiting:
            if not self.port.visited.is_set():
                return
            self._waiting, self._restart_at = False, 0
        elif self.process.exit_code() == 0:
            self.process.stop()
            self._waiting = True
            self.port.take_back()
            return
        try:
            super().tend()
        except Unavailable:
            self.pulse.report(ok=False)
            self.port.take_back(broken=True)
            raise
