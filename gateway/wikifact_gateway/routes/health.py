"""Routes for supervisors and monitors, and the record of each HTTP call."""

import logging
import random
import re
import time
from http import HTTPMethod

from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wikifact import logs
from wikifact.domain.access import NOBODY
from wikifact.domain.health import Health
from wikifact.domain.ids import ID_PATTERN
from wikifact.health import for_strangers
from wikifact_gateway.auth import App
from wikifact_gateway.metrics import StoreMetrics

log = logging.getLogger(__name__)
router = APIRouter()

_POLLED = frozenset({"/healthz", "/readyz", "/metrics"})
_METHODS = frozenset(HTTPMethod)
_ID = re.compile(ID_PATTERN)
_OWN_METRICS = CollectorRegistry()
_SECONDS = Histogram(
    "wikifact_http_seconds",
    "This gateway's HTTP calls, with any time that the caller chose to wait",
    ["method", "route", "status"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 15, 60),
    registry=_OWN_METRICS,
)


@router.get("/healthz")
async def alive() -> dict[str, bool]:
    return {"ok": True}


@router.get("/readyz")
async def ready(app: App, response: Response) -> Health:
    """200 when requests can be judged and searched by vector, and 503 otherwise."""
    # Not in the shared threads, which calls to a hung server may all be holding.
    health = await run_sync(app.health, limiter=CapacityLimiter(1))
    response.status_code = 200 if health.ok else 503
    return for_strangers(health) if app.caller == NOBODY else health


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(app: App) -> Response:
    app.caller.check(None, "read")
    text = generate_latest(StoreMetrics(app)) + generate_latest(_OWN_METRICS)
    return Response(text, media_type=CONTENT_TYPE_LATEST)


class Observed:
    """Gives each call an id, times it, and logs its route, but none of the caller's text."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        call_id, started, status = f"{random.getrandbits(64):016x}", time.perf_counter(), 500

        async def marking(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                own = (b"x-request-id", call_id.encode())
                message = {**message, "headers": [*message.get("headers", ()), own]}
            await send(message)

        with logs.carrying(call_id=call_id):
            try:
                await self._app(scope, receive, marking)
            except Exception:
                # The server logs it too, but without the call's id.
                log.exception("Unhandled error")
                raise
            finally:
                _record(scope, status, time.perf_counter() - started)
        return None


def _record(scope: Scope, status: int, seconds: float) -> None:
    method = scope["method"] if scope["method"] in _METHODS else "other"
    # FastAPI's routes name themselves. The MCP endpoints do not, but their paths are fixed.
    fixed = scope["path"] if "endpoint" in scope and not scope.get("path_params") else "other"
    route = getattr(scope.get("route"), "path", fixed)
    _SECONDS.labels(method, route, status).observe(seconds)
    level = logging.DEBUG if route in _POLLED else logging.INFO
    if not log.isEnabledFor(level):
        return
    logs.note(method=method, route=route, status=status, ms=round(seconds * 1000, 1))
    if use_cases := scope.get("use_cases"):
        logs.note(actor=use_cases.caller.name)
    given = scope.get("path_params", {})
    if "wiki" in given and status < 400:
        logs.note(wiki=given["wiki"])
    if _ID.fullmatch(given.get("request_id", "")):
        logs.note(request_id=given["request_id"])
    log.log(level, "HTTP call")
