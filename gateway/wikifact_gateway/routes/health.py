"""Routes for supervisors and monitors, their metrics, and the record of each HTTP call."""

import logging
import random
import re
import time
from collections.abc import Iterator
from datetime import timedelta
from http import HTTPMethod

from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    Metric,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wikifact import logs
from wikifact.context import Context
from wikifact.domain.access import NOBODY
from wikifact.domain.health import Health
from wikifact.domain.ids import ID_PATTERN
from wikifact.health import for_strangers
from wikifact.store import metrics as stored
from wikifact.store import requests, wikis
from wikifact.store.database import Connection
from wikifact_gateway.routes import SignedIn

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

_QUANTILES = [0.5, 0.95, 0.99]
_WINDOW = timedelta(minutes=15)


@router.get("/healthz")
async def alive() -> dict[str, bool]:
    """200 while the gateway runs. It needs no token."""
    return {"ok": True}


@router.get("/readyz")
async def ready(context: SignedIn, response: Response) -> Health:
    """200 when requests can be judged and searched by vector, and 503 otherwise."""
    # Not in the shared threads, which calls to a hung server may all be holding.
    health = await run_sync(context.health, limiter=CapacityLimiter(1))
    response.status_code = 200 if health.ok else 503
    return for_strangers(health) if context.caller == NOBODY else health


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(context: SignedIn) -> Response:
    """In Prometheus's format. It needs a token that can read all wikis."""
    context.caller.check(None, "read")
    text = generate_latest(StoreMetrics(context)) + generate_latest(_OWN_METRICS)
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
    if context := scope.get("context"):
        logs.note(actor=context.caller.name)
    given = scope.get("path_params", {})
    if "wiki" in given and status < 400:
        logs.note(wiki=given["wiki"])
    if _ID.fullmatch(given.get("request_id", "")):
        logs.note(request_id=given["request_id"])
    log.log(level, "HTTP call")


class StoreMetrics(Collector):
    def __init__(self, context: Context) -> None:
        self._context = context

    def collect(self) -> Iterator[Metric]:
        services = self._context.health().services
        up = Gauge("wikifact_up", "Whether a service works", labels=["service"])
        for name, health in services.items():
            up.add_metric([name], health.ok)
        yield up
        if services["postgres"].ok:
            with self._context.database.connect() as db:
                found = [*_facts(db), *_queues(db), *_requests(db), *_spending(db)]
            yield from found


def _facts(db: Connection) -> Iterator[Metric]:
    facts = Gauge("wikifact_facts", "Facts", labels=["status"])
    overview = wikis.overview(db)
    for status in ("active", "doubted", "retired"):
        facts.add_metric([status], sum(getattr(wiki, status) for wiki in overview))
    yield facts
    yield Gauge("wikifact_vectors_waiting", "Texts that wait for a vector", stored.unembedded(db))


def _queues(db: Connection) -> Iterator[Metric]:
    labels = ["wiki", "lane"]
    length = Gauge("wikifact_queue_length", "Unfinished requests and parts", labels=labels)
    age = Gauge("wikifact_queue_age_seconds", "Age of the oldest of those", labels=labels)
    for row in stored.queues(db):
        length.add_metric([row["wiki"], row["lane"]], row["waiting"])
        age.add_metric([row["wiki"], row["lane"]], max(row["age"], 0))
    yield from (length, age)


def _requests(db: Connection) -> Iterator[Metric]:
    filed = Gauge("wikifact_requests", "Requests and parts", labels=["status", "outcome"])
    for status, outcome, count in requests.totals(db):
        filed.add_metric([status, outcome], count)
    yield filed
    latency = Gauge(
        "wikifact_request_latency_seconds",
        f"From filing to finish, for those of the last {_WINDOW.seconds // 60} minutes",
        labels=["kind", "quantile"],
    )
    for row in stored.latencies(db, _QUANTILES, _WINDOW):
        for quantile, seconds in zip(_QUANTILES, row["seconds"], strict=True):
            latency.add_metric([row["kind"], str(quantile)], seconds)
    yield latency


def _spending(db: Connection) -> Iterator[Metric]:
    calls = Counter("wikifact_model_calls", "Calls to a judge's model", labels=["model"])
    tokens = Counter("wikifact_model_tokens", "Their tokens", labels=["model", "direction"])
    cost = Counter("wikifact_model_cost_usd", "Their cost", labels=["model"])
    rows = stored.spending(db)
    for row in rows:
        calls.add_metric([row["model"]], row["calls"])
        cost.add_metric([row["model"]], row["dollars"])
        for direction in ("input", "output"):
            tokens.add_metric([row["model"], direction], row[direction])
    yield from (calls, tokens, cost)
    yield Gauge("wikifact_cost_today_usd", "Since midnight, UTC", sum(row["today"] for row in rows))
