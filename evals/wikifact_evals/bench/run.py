"""One run of `wikifact bench`: load, measure the parts, then measure the running stack."""

import asyncio
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from wikifact.client import Client
from wikifact.domain.inputs import Search
from wikifact.errors import Unavailable
from wikifact.settings import Settings
from wikifact_embedder import models
from wikifact_embedder.passes import CORES
from wikifact_evals.bench import corpus, mem0_baseline, searching
from wikifact_evals.bench.cli import Row
from wikifact_evals.bench.corpus import Corpus
from wikifact_evals.bench.searching import Figure, Report
from wikifact_evals.scratch import scratch_settings, with_database
from wikifact_infra import stack
from wikifact_infra.logs import say

_POLL_SECONDS = 0.05

_BASE = 10_000
_RERANKER_SECONDS = 300
_AFTER_A_CLAIM_SECONDS = 20


@dataclass(frozen=True)
class BenchStack:
    """Started as a user starts it, so that the start can be timed."""

    settings: Settings

    @contextmanager
    def running(self, wiki: str | None) -> Iterator[tuple[float, float]]:
        """Yields the seconds from `wikifact up` to the wiki's first hit, and to being ready."""
        # None of the user's settings but these, so the judge is the local one and costs nothing.
        kept = ("home", "port", "cache", "embedding_model", "rerank_model")
        env = {
            name: value for name, value in os.environ.items() if not name.startswith("WIKIFACT_")
        }
        env |= {f"WIKIFACT_{name.upper()}": str(getattr(self.settings, name)) for name in kept}
        env["WIKIFACT_CLEANUP"] = "false"
        command = [sys.executable, "-P", "-m", "wikifact_cli", "up", "--detach"]
        with Client(self.settings) as client:
            started = time.perf_counter()
            up = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
            try:
                while wiki and not _finds(client, wiki) and up.poll() is None:
                    time.sleep(_POLL_SECONDS)
                first_hit = time.perf_counter() - started
                if up.wait() != 0 or (wiki and not _finds(client, wiki)):
                    raise Unavailable("the benchmark's stack did not start; see the messages above")
                yield first_hit, time.perf_counter() - started
            finally:
                up.terminate()
                up.wait()
                stack.stop(self.settings)

    def memory(self) -> dict[str, int]:
        """Each service's bytes. On Linux a page that processes share counts once (PSS)."""
        status = stack.status(self.settings)
        used = {"supervisor": _bytes(psutil.Process(status.supervisor_pid))}
        for name, health in status.services.items():
            if health.pid:
                process = psutil.Process(health.pid)
                used[name] = sum(map(_bytes, [process, *process.children(recursive=True)]))
        return used


def _finds(client: Client, wiki: str) -> bool:
    with suppress(Unavailable):
        return bool(client.search(wiki, Search(q="service", log=False)).hits)
    return False


def _bytes(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return 0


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
    report = Report(machine=_machine())
    if Row.NEW in plan.rows:
        report.figures += _new_stack()
    if plan.rows == {Row.NEW}:
        return report
    facts = Corpus(max(plan.sizes))
    with scratch_settings() as settings:
        bench = BenchStack(settings)
        stored = _load(plan, bench, facts, report)
        if plan.rows <= {Row.RECALL, Row.NEW}:
            return report
        probe = corpus.wiki_name(plan.size)
        if Row.START in plan.rows:
            # A first start may download and convert models.
            with bench.running(probe):
                pass
        with bench.running(probe) as (first_hit, ready):
            if Row.LATENCY in plan.rows:
                _latency(plan, bench, facts, stored, report)
            report.figures += _under_way(plan, bench, facts)
        if Row.START in plan.rows:
            report.figures += [
                Figure(name="Warm up: first keyword search", value=first_hit, unit="s", at_most=5),
                Figure(name="Warm up: ready to judge", value=ready, unit="s"),
            ]
    return report


def _load(plan: Plan, bench: BenchStack, facts: Corpus, report: Report) -> NDArray[np.float32]:
    settings = bench.settings
    encoder = models.load("encoder", settings.embedding_model, settings)
    model = models.full_name(settings.embedding_model, encoder)
    say(f"Embedding {len(facts.texts):,} facts, unless their vectors are in the cache.")
    stored = corpus.embedded(facts.texts, encoder, settings)
    with with_database(settings) as db:
        for size in plan.sizes:
            say(f"Loading {size:,} facts.")
            corpus.load(db, facts.texts[:size], stored[:size], model)
        # Or PostgreSQL would do this in the middle of a measurement.
        db.execute("VACUUM ANALYZE")
        for size in plan.sizes if Row.RECALL in plan.rows else ():
            asked = encoder.run("query", facts.queries(size, plan.queries), None)
            report.figures.append(searching.recall(db, model, stored[:size], asked))
        if Row.FLOOR in plan.rows:
            queries = facts.queries(plan.size, plan.queries)
            report.figures += searching.floor(db, encoder, model, plan.size, queries)
    return stored


def _latency(
    plan: Plan, bench: BenchStack, facts: Corpus, stored: NDArray[np.float32], report: Report
) -> None:
    with ExitStack() as open_until_measured:
        mem0 = None
        if plan.mem0 and mem0_baseline.installed(plan.mem0_path):
            say("Loading mem0.")
            running = mem0_baseline.running(plan.mem0_path)
            mem0 = open_until_measured.enter_context(running)
            [version] = {mem0.load(facts.texts[:size], stored[:size]) for size in plan.sizes}
            report.notes.append(f"mem0 is version {version}.")
        elif plan.mem0:
            report.notes.append("mem0 was left out: install wikifact[bench], or pass --mem0-path.")
        say("Searching.")
        measured = searching.latency(
            bench.settings.gateway(), facts, plan.sizes, plan.queries, mem0
        )
        report.figures += asyncio.run(measured)


def _under_way(plan: Plan, bench: BenchStack, facts: Corpus) -> Iterator[Figure]:
    size, gateway = plan.size, bench.settings.gateway()
    if Row.FLOOR in plan.rows:
        yield asyncio.run(searching.empty_call(gateway, plan.queries))
    if Row.CLIENTS in plan.rows:
        say(f"Searching with {plan.clients} clients.")
        yield from asyncio.run(searching.crowd(gateway, facts, size, plan.clients, plan.seconds))
    if Row.MEMORY in plan.rows:
        yield from _memory(bench, facts, size)
    # Last, since it leaves the worker with a queue.
    if Row.BUSY in plan.rows:
        say("Searching while the worker judges.")
        with Client(bench.settings) as rest:
            yield from asyncio.run(searching.busy(gateway, rest, facts, size, plan.queries))


def _memory(bench: BenchStack, facts: Corpus, size: int) -> Iterator[Figure]:
    """Once each model has been used, since weights that were never read take no memory."""
    wiki, deadline = corpus.wiki_name(size), time.monotonic() + _RERANKER_SECONDS
    with Client(bench.settings) as rest:
        rest.submit(wiki, next(searching.claims("memory")), wait=600)
        deep = Search(q=facts.texts[0], deep=True)
        while rest.search(wiki, deep).notice and time.monotonic() < deadline:
            time.sleep(1)
    yield from _memory_figures("Idle memory", bench.memory(), at_most=1.2)


def _new_stack() -> list[Figure]:
    say(f"Starting an empty stack, to measure it {_AFTER_A_CLAIM_SECONDS} s after one claim.")
    with scratch_settings() as settings, (bench := BenchStack(settings)).running(None):
        with Client(settings) as rest:
            rest.submit("new", next(searching.claims("new")), wait=600)
        time.sleep(_AFTER_A_CLAIM_SECONDS)
        return list(_memory_figures("Memory when new", bench.memory(), at_most=0.9))


def _memory_figures(what: str, used: dict[str, int], at_most: float) -> Iterator[Figure]:
    whole = sum(used.values()) / 1e9
    yield Figure(name=f"{what}: the stack", value=whole, unit="GB", at_most=at_most)
    for name, taken in used.items():
        yield Figure(name=f"{what}: {name}", value=round(taken / 1e6), unit="MB")


def _machine() -> str:
    memory, load = psutil.virtual_memory().total / 2**30, os.getloadavg()[0]
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {CORES} cores, {memory:.0f} GiB; load average {load:.1f} at the start"
