"""Checks on every call, before any route or tool runs: its host, its caller, its size."""

import re
from contextlib import suppress
from ipaddress import ip_address

from anyio import CapacityLimiter, move_on_after
from anyio.to_thread import run_sync
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wikifact.context import Context
from wikifact.domain import limits
from wikifact.domain.access import NOBODY
from wikifact.errors import TooBusy, Unauthorized, WikiFactError
from wikifact.settings import Settings
from wikifact.store import tokens
from wikifact_gateway.admissions import Admissions

# By the path below /api/v1/wikis/{wiki}/.
_LARGER_BODIES = {
    "import": limits.BULK_BODY_BYTES,
    "verify": limits.BULK_BODY_BYTES,
    "sync": limits.BULK_BODY_BYTES,
    "pages/reindex": limits.BULK_BODY_BYTES,
    "archive": limits.ARCHIVE_BODY_BYTES,
}
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^\s:/@\[\]]+))(?::\d{1,5})?")

# A supervisor's probes, and a redirect to the console, which asks for the token itself.
OPEN_PATHS = frozenset({"/healthz", "/readyz", "/console", "/console/"})
_PROBE_SECONDS = 0.8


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
        limit = _LARGER_BODIES.get("".join(scope["path"].split("/", 5)[5:]), limits.BODY_BYTES)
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


class SignIn:
    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app = app
        self._context = context
        self._admissions = Admissions(context)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            try:
                scope["context"] = await self._for_caller(scope)
            except WikiFactError as error:
                app = refusal(error)
        await app(scope, receive, send)

    async def _for_caller(self, scope: Scope) -> Context:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        given = token.strip() if scheme.lower() == "bearer" else ""
        context, digest = self._context, tokens.digest_of(given)
        if found := tokens.as_owner(context.settings.home, digest):
            return context.acting_as(found)
        if scope["path"] not in OPEN_PATHS:
            return context.acting_as(await self._admissions.caller(digest if given else None))
        if given and scope["path"] == "/readyz":
            # It tells a token's holder more, and must answer even while PostgreSQL hangs.
            with move_on_after(_PROBE_SECONDS), suppress(WikiFactError):
                return await run_sync(
                    context.signed_in, given, abandon_on_cancel=True, limiter=CapacityLimiter(1)
                )
        return context.acting_as(NOBODY)


def refusal(error: WikiFactError) -> JSONResponse:
    headers = {}
    if isinstance(error, TooBusy):
        headers["Retry-After"] = str(error.retry_seconds)
    if isinstance(error, Unauthorized):
        headers["WWW-Authenticate"] = "Bearer"
    return JSONResponse({"detail": str(error)}, error.status, headers)
