"""One run of `wikifact bench`: load, measure the parts, then measure the running stack."""

import asyncio
import os
import platform
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from wikifact.domain.inputs import Search
from wikifact_embedder import models
from wikifact_embedder.threads import CORES
from wikifact_evals.speed import loading, parts, peer, searching, vectors
from wikifact_evals.speed.cli import Row
from wikifact_evals.speed.corpus import Corpus
from wikifact_evals.speed.figures import Figure, Report
from wikifact_evals.speed.home import Home
from wikifact_infra.progress import say

_BASE = 10_000
_RERANKER_SECONDS = 300


@dataclass(frozen=True)
class Plan:
    sizes: list[int]
    rows: frozenset[Row]
    queries: int
    clients: int
    seconds: int
    mem0: bool
    mem0_path: Path | None

    @property
    def size(self) -> int:
        """The wiki for the rows that need only one."""
        return min(self.sizes, key=lambda size: abs(size - _BASE))


def measure(plan: Plan) -> Report:
    report, facts = Report(machine=_machine()), Corpus(max(plan.sizes))
    with tempfile.TemporaryDirectory(prefix="wikifact-") as folder:
        home = Home(Path(folder) / "home")
        stored = _load(plan, home, facts, report)
        if plan.rows == {Row.RECALL}:
            return report
        probe = (loading.wiki_name(plan.size), "service")
        if Row.START in plan.rows:
            # A first start may download and convert models.
            with home.running(*probe):
                pass
        with home.running(*probe) as (first_hit, ready):
            if Row.LATENCY in plan.rows:
                _latency(plan, home, facts, stored, report)
            report.figures += _under_way(plan, home, facts)
        if Row.START in plan.rows:
            report.figures += [
                Figure(name="Warm up: first keyword search", value=first_hit, unit="s", at_most=5),
                Figure(name="Warm up: ready to judge", value=ready, unit="s"),
            ]
    return report


def _load(plan: Plan, home: Home, facts: Corpus, report: Report) -> NDArray[np.float32]:
    settings = home.settings
    encoder = models.load("encoder", settings.embedding_model, settings)
    model = models.full_name(settings.embedding_model, encoder)
    say(f"Embedding {len(facts.texts):,} facts, unless their vectors are in the cache.")
    stored = vectors.embedded(facts.texts, encoder, settings)
    with home.database() as db:
        for size in plan.sizes:
            say(f"Loading {size:,} facts.")
            loading.load(db, facts.texts[:size], stored[:size], model)
        # Or PostgreSQL would do this in the middle of a measurement.
        db.execute("VACUUM ANALYZE")
        for size in plan.sizes if Row.RECALL in plan.rows else ():
            asked = encoder.run("query", facts.queries(size, plan.queries), None)
            report.figures.append(parts.recall(db, model, stored[:size], asked))
        if Row.FLOOR in plan.rows:
            queries = facts.queries(plan.size, plan.queries)
            report.figures += parts.floor(db, encoder, model, plan.size, queries)
    return stored


def _latency(
    plan: Plan, home: Home, facts: Corpus, stored: NDArray[np.float32], report: Report
) -> None:
    with ExitStack() as open_until_measured:
        mem0 = None
        if plan.mem0 and peer.installed(plan.mem0_path):
            say("Loading mem0.")
            running = peer.running(
                home.settings, home.settings.home.parent / "peer", plan.mem0_path
            )
            mem0 = open_until_measured.enter_context(running)
            [version] = {mem0.load(facts.texts[:size], stored[:size]) for size in plan.sizes}
            report.notes.append(f"mem0 is version {version}.")
        elif plan.mem0:
            report.notes.append("mem0 was left out: install wikifact[bench], or pass --mem0-path.")
        say("Searching.")
        measured = searching.latency(home.settings.gateway(), facts, plan.sizes, plan.queries, mem0)
        report.figures += asyncio.run(measured)


def _under_way(plan: Plan, home: Home, facts: Corpus) -> Iterator[Figure]:
    size, gateway = plan.size, home.settings.gateway()
    if Row.FLOOR in plan.rows:
        yield asyncio.run(parts.empty_call(gateway, plan.queries))
    if Row.CLIENTS in plan.rows:
        say(f"Searching with {plan.clients} clients.")
        yield from asyncio.run(searching.crowd(gateway, facts, size, plan.clients, plan.seconds))
    if Row.MEMORY in plan.rows:
        yield from _memory(home, facts, size)
    # Last, since it leaves the worker with a queue.
    if Row.BUSY in plan.rows:
        say("Searching while the worker judges.")
        with home.client() as rest:
            yield from asyncio.run(searching.busy(gateway, rest, facts, size, plan.queries))


def _memory(home: Home, facts: Corpus, size: int) -> Iterator[Figure]:
    """Once each model has been used, since weights that were never read take no memory."""
    wiki, deadline = loading.wiki_name(size), time.monotonic() + _RERANKER_SECONDS
    with home.client() as rest:
        rest.submit(wiki, next(searching.claims("memory")), wait=600)
        deep = Search(q=facts.texts[0], deep=True)
        while rest.search(wiki, deep).notice and time.monotonic() < deadline:
            time.sleep(1)
    used = home.memory()
    yield Figure(
        name="Idle memory: the stack", value=sum(used.values()) / 1e9, unit="GB", at_most=3.5
    )
    for name, taken in used.items():
        yield Figure(name=f"Idle memory: {name}", value=round(taken / 1e6), unit="MB")


def _machine() -> str:
    memory, load = psutil.virtual_memory().total / 2**30, os.getloadavg()[0]
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {CORES} cores, {memory:.0f} GiB; load average {load:.1f} at the start"
