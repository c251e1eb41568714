"""Benchmarks of the worker: judging, cascades, imports, and several workers."""

import math
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from redis import Redis

from wikifact import service
from wikifact.client import Client
from wikifact.context import Context
from wikifact.domain.access import OWNER
from wikifact.domain.inputs import Import, ImportedFact, Submission
from wikifact.domain.views import RequestView
from wikifact.embedding import Embedder, Embedding
from wikifact.errors import Unavailable
from wikifact.settings import Settings, as_variables
from wikifact.usecases.facts import import_facts, submit
from wikifact.usecases.requests import get_request
from wikifact_evals.bench import corpus
from wikifact_evals.bench.slow_model import slow_model, stream
from wikifact_evals.case_files import Cases, evidence_of, stated
from wikifact_evals.measuring import peak_memory, seconds_of
from wikifact_evals.scratch import (
    eventually,
    free_port,
    scratch_settings,
    scratch_stack,
    with_servers,
)
from wikifact_infra import pids
from wikifact_worker.costs import StoredCosts
from wikifact_worker.judges.local.judge import LocalJudge
from wikifact_worker.judges.local.nli import Nli, Reading
from wikifact_worker.runner import RequestRunner

T = TypeVar("T")
_WIKI = "bench"

_START_SECONDS = 600
_AT_ONCE = 16
_SAMPLE_SECONDS = 0.2

_WIKIS = [f"wiki-{number}" for number in range(4)]


@dataclass(frozen=True)
class Services:
    """Started one by one, in any number."""

    settings: Settings
    running: ExitStack

    def start(self, name: str, env: Mapping[str, str] = {}) -> None:
        quiet = {"WIKIFACT_LOG_LEVEL": "ERROR"}
        variables = {**os.environ, **as_variables(self.settings), **quiet, **env}
        process = subprocess.Popen([sys.executable, "-P", "-m", f"wikifact_{name}"], env=variables)
        self.running.enter_context(process)
        self.running.callback(process.terminate)


@contextmanager
def with_embedder() -> Iterator[Services]:
    with scratch_settings() as private, with_servers(private) as settings, ExitStack() as running:
        services = Services(settings.model_copy(update={"cleanup": False}), running)
        services.start("embedder")
        with service.open_redis(settings) as redis:
            eventually("the embedder", Embedder(redis).model, _START_SECONDS)
        yield services


@dataclass(frozen=True)
class Drained:
    requests: list[RequestView]

    @property
    def seconds(self) -> float:
        last = max(request.finished_at or request.created_at for request in self.requests)
        return (last - min(request.created_at for request in self.requests)).total_seconds()

    @property
    def with_parts(self) -> list[RequestView]:
        return [one for request in self.requests for one in (request, *request.parts)]

    @property
    def outcomes(self) -> list[str | None]:
        return [request.outcome for request in self.with_parts]


def drain(claims: Iterable[tuple[Client, str, Submission]]) -> Drained:
    filed = [(client, wiki, client.submit(wiki, claim).id) for client, wiki, claim in claims]
    return Drained([client.request(wiki, filed_id, math.inf) for client, wiki, filed_id in filed])


def contents(client: Client, wiki: str) -> list[tuple[str, str, int, float]]:
    """A wiki without its ids and times."""
    return [(f.text, f.status, f.version, f.confidence) for f in client.all_facts(wiki)]


class _Timing:
    seconds = 0.0

    def timed(self, call: Callable[..., T], *arguments: object) -> T:
        started = time.perf_counter()
        result = call(*arguments)
        self.seconds += time.perf_counter() - started
        return result


class _TimedNli(Nli, _Timing):
    def read(self, premise: str, hypothesis: str) -> Reading:
        return self.timed(super().read, premise, hypothesis)


class _TimedEmbedder(Embedder, _Timing):
    def documents(self, texts: Sequence[str]) -> list[Embedding | None]:
        return self.timed(super().documents, texts)


def judging(facts: int, requests: int) -> dict[str, object]:
    """The worker's own code runs in this process, where calls to the models can be timed."""
    existing, claims = _mixed(requests)
    texts = [item.fact for item in islice(corpus.items("facts"), facts - len(existing))] + existing
    with with_embedder() as services, service.open_database(services.settings, 4) as database:
        settings = services.settings
        redis: Redis = service.open_redis(settings)
        context = Context(database, redis, settings).acting_as(OWNER)
        nli = _TimedNli(settings.cache)
        runner = RequestRunner(
            settings, database, redis, LocalJudge(settings, nli), StoredCosts(database)
        )
        import_facts(context, _WIKI, Import(facts=[ImportedFact(text=text) for text in texts]))
        _work(runner)
        runner.embedder = embedder = _TimedEmbedder(redis)
        filed = [submit(context, _WIKI, claim) for claim in claims]
        seconds = _work(runner)
        outcomes = Counter(get_request(context, _WIKI, request.id).outcome for request in filed)
    return {
        "facts": facts,
        "requests": dict(outcomes.most_common()),
        "seconds a request (target: 0.75 or less)": round(seconds / len(claims), 3),
        "share inside models (target: 0.85 or more)": round(
            (nli.seconds + embedder.seconds) / seconds, 3
        ),
        "share inside the NLI model alone": round(nli.seconds / seconds, 3),
    }


def _mixed(count: int) -> tuple[list[str], list[Submission]]:
    """Held-out cases: claims with file or command evidence, claims on a fact, and raw messages."""
    cases, chance = Cases("heldout"), random.Random(0)
    support, relation, raw = (
        chance.sample(rows, min(len(rows), count // 3))
        for rows in map(cases.rows, ("support", "relation", "claims"))
    )
    claims = [Submission(claim=row["claim"], evidence=evidence_of(row)) for row in support]
    claims += map(stated, [row["incoming"] for row in relation] + [row["text"] for row in raw])
    chance.shuffle(claims)
    return [row["existing"] for row in relation], claims


def _work(runner: RequestRunner) -> float:
    started = time.perf_counter()
    while runner.take_turn(_WIKI):
        pass
    return time.perf_counter() - started


def remote(requests: int, call_seconds: float) -> dict[str, object]:
    def run(at_once: int) -> tuple[Drained, object]:
        with (
            slow_model(call_seconds) as judge,
            scratch_stack(judge | {"WIKIFACT_JUDGE_CALLS_AT_ONCE": str(at_once)}) as client,
        ):
            drained = drain((client, "bench", claim) for claim in stream(requests))
            return drained, contents(client, "bench")

    with ThreadPoolExecutor(2) as pool:
        (serial, serial_wiki), (ahead, ahead_wiki) = pool.map(run, (1, _AT_ONCE))
    return {
        "requests": requests,
        "seconds, one call at a time": round(serial.seconds, 1),
        f"seconds, {_AT_ONCE} calls at once": round(ahead.seconds, 1),
        "times the rate (target: 8 or more)": round(serial.seconds / ahead.seconds, 1),
        "same outcomes and final wiki": (serial.outcomes, serial_wiki)
        == (ahead.outcomes, ahead_wiki),
        "model calls, one at a time": _calls(serial),
        "model calls, at once": _calls(ahead),
    }


def _calls(drained: Drained) -> int:
    return sum(len(request.model_calls) for request in drained.with_parts)


def cascades(sizes: Sequence[int]) -> dict[str, object]:
    """One correction of a fact on which all the others rest, each of which needs the judge."""
    figures: dict[str, object] = {}
    for size in sizes:
        root = ImportedFact(key="root", text="The gateway listens on port 8080.")
        resting = [
            ImportedFact(text=f"Client {n} reaches the gateway on port 8080.", rests_on=["root"])
            if n % 2
            else ImportedFact(text=f"Client {n} needs a route to the gateway.", rests_on=["root"])
            for n in range(size)
        ]
        with scratch_stack() as client:
            ids = client.import_facts(_WIKI, Import(facts=[root, *resting]), math.inf).fact_ids
            claim = stated("The gateway listens on port 9090.", corrects=ids[0])
            cost = _watched(client, size, partial(client.submit, _WIKI, claim, math.inf))
            statuses = Counter(fact.status for fact in client.all_facts(_WIKI))
        figures[f"{size:,} dependents"] = cost | {"facts afterwards": dict(statuses)}
    return figures


def imports(sizes: Sequence[int]) -> dict[str, object]:
    """One request, until every fact has its vector."""
    figures: dict[str, object] = {}
    for size in sizes:
        batch = Import(
            facts=[ImportedFact(text=item.fact) for item in islice(corpus.items("facts"), size)]
        )
        with scratch_stack() as client:
            cost = _watched(client, size, partial(client.import_facts, _WIKI, batch, math.inf))
            figures[f"{size:,} facts"] = cost | {"stored": client.wikis().wikis[0].active}
    return figures


def _watched(client: Client, size: int, work: Callable[[], object]) -> dict[str, object]:
    processes = {
        name: process
        for name in ("worker", "gateway", "embedder")
        if (process := pids.find(client.settings.home, name))
    }
    with peak_memory(processes, _SAMPLE_SECONDS) as peaks:
        seconds = seconds_of(work)
    return {
        "seconds": round(seconds, 1),
        "ms each": round(1000 * seconds / size, 2),
        "peak MB": {name: peak // 1024**2 for name, peak in peaks.items()},
    }


def spread(claims_a_wiki: int, call_seconds: float) -> dict[str, object]:
    """With the slow stand-in, since on one machine local judges would share the same cores."""
    (one, first), (two, second) = (
        _spread_over(copies, claims_a_wiki, call_seconds) for copies in (1, 2)
    )
    calls = Counter(call.model for request in two.with_parts for call in request.model_calls)
    return {
        "requests": f"{claims_a_wiki} in each of {len(_WIKIS)} wikis",
        "seconds, one gateway and worker": round(one.seconds, 1),
        "seconds, two of each": round(two.seconds, 1),
        "times the rate": round(one.seconds / two.seconds, 2),
        "model calls by worker": dict(sorted(calls.items())),
        "same outcomes and final wikis": (one.outcomes, first) == (two.outcomes, second),
    }


def _spread_over(copies: int, claims_a_wiki: int, call_seconds: float) -> tuple[Drained, object]:
    with (
        slow_model(call_seconds) as judge,
        with_embedder() as services,
        ExitStack() as open_clients,
    ):
        clients = []
        for number in range(1, copies + 1):
            alone = {
                "WIKIFACT_JUDGE_MODEL": f"worker-{number}",
                "WIKIFACT_JUDGE_CALLS_AT_ONCE": "1",
            }
            services.start("worker", judge | alone)
            port = free_port()
            services.start("gateway", {"WIKIFACT_PORT": str(port)})
            client = Client(Settings(home=services.settings.home, port=port, url=None, token=None))
            clients.append(open_clients.enter_context(client))
            eventually("a gateway", partial(_answers, client), _START_SECONDS)
        drained = drain(
            (clients[turn % copies], wiki, claim)
            for seed, wiki in enumerate(_WIKIS)
            for turn, claim in enumerate(stream(claims_a_wiki, seed))
        )
        return drained, [contents(clients[-1], wiki) for wiki in _WIKIS]


def _answers(client: Client) -> bool:
    with suppress(Unavailable):
        client.wikis()
        return True
    return False
