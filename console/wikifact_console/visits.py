"""Tells how long no browser has had the console open."""

import time

from starlette.types import ASGIApp, Receive, Scope, Send

from wikifact.console_port import HEALTH_PATH


class Visits:
    """An open tab holds a WebSocket, which the server's pings end if the browser has vanished."""

    def __init__(self) -> None:
        self._open = 0
        self._ended_at = time.monotonic()

    @property
    def idle_seconds(self) -> float:
        return 0 if self._open else time.monotonic() - self._ended_at

    def counting(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "lifespan" or scope["path"] == HEALTH_PATH:
                return await app(scope, receive, send)
            self._open += 1
            try:
                await app(scope, receive, send)
            finally:
                self._open -= 1
                self._ended_at = time.monotonic()

        return counted
