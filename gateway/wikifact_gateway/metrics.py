"""The metrics that are read from the store at each scrape, so every gateway reports the same."""

from collections.abc import Iterator
from datetime import timedelta

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from wikifact.context import UseCases
from wikifact.store import requests, wikis
from wikifact.store.database import Connection, statements

_SQL = statements("metrics")
_QUANTILES = [0.5, 0.95, 0.99]
_WINDOW = timedelta(minutes=15)


class StoreMetrics(Collector):
    def __init__(self, app: UseCases) -> None:
        self._app = app

    def collect(self) -> Iterator[Metric]:
        services = self._app.health().services
        up = Gauge("wikifact_up", "Whether a service works", labels=["service"])
        for name, health in services.items():
            up.add_metric([name], health.ok)
        yield up
        if services["postgres"].ok:
            with self._app.database.connect() as db:
                found = [*_facts(db), *_queues(db), *_requests(db), *_spending(db)]
            yield from found


def _facts(db: Connection) -> Iterator[Metric]:
    facts = Gauge("wikifact_facts", "Facts", labels=["status"])
    overview = wikis.overview(db)
    for status in ("active", "doubted", "retired"):
        facts.add_metric([status], sum(getattr(wiki, status) for wiki in overview))
    yield facts
    [row] = db.execute(_SQL["unembedded"])
    yield Gauge("wikifact_vectors_waiting", "Texts that wait for a vector", row["entries"])


def _queues(db: Connection) -> Iterator[Metric]:
    labels = ["wiki", "lane"]
    length = Gauge("wikifact_queue_length", "Unfinished requests and parts", labels=labels)
    age = Gauge("wikifact_queue_age_seconds", "Age of the oldest of those", labels=labels)
    for row in db.execute(_SQL["queues"]):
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
    for row in db.execute(_SQL["latencies"], {"quantiles": _QUANTILES, "window": _WINDOW}):
        for quantile, seconds in zip(_QUANTILES, row["seconds"], strict=True):
            latency.add_metric([row["kind"], str(quantile)], seconds)
    yield latency


def _spending(db: Connection) -> Iterator[Metric]:
    calls = Counter("wikifact_model_calls", "Calls to a judge's model", labels=["model"])
    tokens = Counter("wikifact_model_tokens", "Their tokens", labels=["model", "direction"])
    cost = Counter("wikifact_model_cost_usd", "Their cost", labels=["model"])
    rows = db.execute(_SQL["spending"]).fetchall()
    for row in rows:
        calls.add_metric([row["model"]], row["calls"])
        cost.add_metric([row["model"]], row["dollars"])
        for direction in ("input", "output"):
            tokens.add_metric([row["model"], direction], row[direction])
    yield from (calls, tokens, cost)
    yield Gauge("wikifact_cost_today_usd", "Since midnight, UTC", sum(row["today"] for row in rows))
