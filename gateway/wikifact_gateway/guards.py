"""Checks on every route, before anything reads the body."""

import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wikifact.domain import limits

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE)


class LocalCallersOnly:
    """Keeps web pages out: by DNS rebinding (Host), or by a cross-site request (Origin)."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host, origin = headers.get("host", ""), headers.get("origin")
            if not _LOOPBACK.fullmatch(host):
                app = _refusal(421, "the Host header must be localhost or 127.0.0.1")
            elif origin is not None and not _LOOPBACK.fullmatch(origin.partition("://")[2]):
                app = _refusal(403, "requests from pages of another site are refused")
        await app(scope, receive, send)


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        bulk = scope["path"].endswith(("/import", "/verify"))
        limit = limits.BULK_BODY_BYTES if bulk else limits.BODY_BYTES
        problem = f"the body is over the limit of {limit // 1024**2} MiB"
        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            return await _refusal(413, problem)(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, problem)
            return message

        return await self._app(scope, counted, send)


def _refusal(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)
