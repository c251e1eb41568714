"""The console's port, and how its supervisor lends it to a console that runs only when wanted."""

import os
import socket
import sys
from typing import IO, NamedTuple

from wikifact.errors import InvalidInput
from wikifact.settings import Settings

# Set for a console whose standard input is the socket that `lend` returned.
LENT_VARIABLE = "WIKIFACT_CONSOLE_PORT_IS_LENT"
# Asking for it is no visit: it neither starts the console nor keeps it running.
HEALTH_PATH = "/_stcore/health"


class Loan(NamedTuple):
    listener: socket.socket
    # A file with no name, which lasts as long as the port is held, so that sessions do too.
    sessions: IO[bytes]


def listen(settings: Settings) -> socket.socket:
    port = settings.console_port
    if not settings.in_container:
        try:
            # The gateway may not have taken its own port yet.
            return socket.create_server(("127.0.0.1", 0 if port == settings.port else port))
        except OSError:
            return socket.create_server(("127.0.0.1", 0))
    # A container's port is published under its number, so it cannot move.
    family = socket.AF_INET6 if settings.host.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(settings.host), port), family=family)
    except OSError as error:
        raise InvalidInput(f"the console cannot listen on port {port}: {error}") from error


def url(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}/"


def lend(loan: Loan) -> socket.socket:
    """Sent, not inherited: a console that listens before it can answer would count as hung."""
    ours, theirs = socket.socketpair()
    with ours:
        socket.send_fds(ours, [b"."], [part.fileno() for part in loan])
    return theirs


def borrow() -> Loan | None:
    if not os.environ.get(LENT_VARIABLE):
        return None
    with socket.socket(fileno=os.dup(sys.stdin.fileno())) as lender:
        _, (listener, sessions), _, _ = socket.recv_fds(lender, 1, len(Loan._fields))
    return Loan(socket.socket(fileno=listener), os.fdopen(sessions, "r+b", buffering=0))
