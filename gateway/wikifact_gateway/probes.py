"""Routes for supervisors and monitors."""

from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Receive, Scope, Send

from wikifact.domain.views import Health
from wikifact.store import requests
from wikifact.usecases import UseCases
from wikifact_gateway.auth import App

router = APIRouter()


@router.get("/healthz")
async def alive() -> dict[str, bool]:
    return {"ok": True}


@router.get("/readyz")
def ready(app: App, response: Response) -> Health:
    """200 when requests can be judged and searched by vector, and 503 otherwise."""
    health = app.health()
    response.status_code = 200 if health.ok else 503
    return health


@router.get("/metrics")
def metrics(app: App) -> Response:
    app.caller.check(None, "read")
    return Response(generate_latest(_Gauges(app)), media_type=CONTENT_TYPE_LATEST)


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


class _Gauges(Collector):
    """Read from the store at each scrape, so every gateway reports the same."""

    def __init__(self, app: UseCases) -> None:
        self._app = app

    def collect(self) -> Iterator[Metric]:
        services = self._app.health().services
        up = GaugeMetricFamily("wikifact_up", "Whether a service works", labels=["service"])
        for name, health in services.items():
            up.add_metric([name], health.ok)
        yield up
        if not services["postgres"].ok:
            return
        facts = GaugeMetricFamily("wikifact_facts", "Facts", labels=["status"])
        wikis = self._app.wikis().wikis
        for status in ("active", "doubted", "retired"):
            facts.add_metric([status], sum(getattr(wiki, status) for wiki in wikis))
        yield facts
        filed = GaugeMetricFamily("wikifact_requests", "Requests", labels=["status", "outcome"])
        with self._app.database.connect() as db:
            for status, outcome, count in requests.totals(db):
                filed.add_metric([status, outcome], count)
        yield filed
