"""Checks on every route, before anything reads the body."""

import re
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wikifact.domain import limits
from wikifact.settings import Settings

_LARGER_BODIES = {
    "import": limits.BULK_BODY_BYTES,
    "verify": limits.BULK_BODY_BYTES,
    "reindex": limits.BULK_BODY_BYTES,
    "archive": limits.ARCHIVE_BODY_BYTES,
}
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^\s:/@\[\]]+))(?::\d{1,5})?")


class KnownHostsOnly:
    """Keeps web pages out: by DNS rebinding (Host), or by a cross-site request (Origin)."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        own = [str(settings.host), *settings.allowed_hosts]
        self._names = {"localhost", "127.0.0.1", "::1", *(_name(name) or name for name in own)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host, origin = _name(headers.get("host", "")), headers.get("origin")
            # Rebinding needs a name, so a bare address is safe.
            if host not in self._names and not _is_address(host):
                problem = "the Host header must be localhost, or in WIKIFACT_ALLOWED_HOSTS"
                app = _refusal(421, problem)
            elif origin is not None and _name(origin.partition("://")[2]) not in self._names:
                app = _refusal(403, "requests from pages of another site are refused")
        await app(scope, receive, send)


def _name(authority: str) -> str:
    found = _AUTHORITY.fullmatch(authority.lower())
    return found[1] or found[2] if found else ""


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = _LARGER_BODIES.get(scope["path"].rpartition("/")[2], limits.BODY_BYTES)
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
