"""Finds out who calls, before any route or tool runs."""

from contextlib import suppress
from typing import Annotated, cast

from anyio import CapacityLimiter, move_on_after
from anyio.to_thread import run_sync
from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from wikifact.context import UseCases
from wikifact.domain.access import NOBODY
from wikifact.errors import TooBusy, Unauthorized, WikiFactError
from wikifact.store import tokens

# A supervisor's probes, and a redirect to the console, which asks for the token itself.
OPEN_PATHS = frozenset({"/healthz", "/readyz", "/console", "/console/"})
_PROBE_SECONDS = 0.8


class SignIn:
    def __init__(self, app: ASGIApp, use_cases: UseCases) -> None:
        self._app = app
        self._use_cases = use_cases

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            try:
                scope["use_cases"] = await self._for_caller(scope)
            except WikiFactError as error:
                app = refusal(error)
        await app(scope, receive, send)

    async def _for_caller(self, scope: Scope) -> UseCases:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        given = token.strip() if scheme.lower() == "bearer" else ""
        app = self._use_cases
        if found := tokens.as_owner(app.settings.home, tokens.digest_of(given)):
            return app.acting_as(found)
        if scope["path"] not in OPEN_PATHS:
            return await run_sync(app.signed_in, given)
        if given and scope["path"] == "/readyz":
            # It tells a token's holder more, and must answer even while PostgreSQL hangs.
            with move_on_after(_PROBE_SECONDS), suppress(WikiFactError):
                return await run_sync(
                    app.signed_in, given, abandon_on_cancel=True, limiter=CapacityLimiter(1)
                )
        return app.acting_as(NOBODY)


def refusal(error: WikiFactError) -> JSONResponse:
    headers = {}
    if isinstance(error, TooBusy):
        headers["Retry-After"] = str(error.retry_seconds)
    if isinstance(error, Unauthorized):
        headers["WWW-Authenticate"] = "Bearer"
    return JSONResponse({"detail": str(error)}, error.status, headers)


def use_cases_of(request: Request) -> UseCases:
    return cast(UseCases, request.scope["use_cases"])


async def _use_cases(request: Request) -> UseCases:
    return use_cases_of(request)


App = Annotated[UseCases, Depends(_use_cases)]
