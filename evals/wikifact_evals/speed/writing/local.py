"""The local judge's sustained rate on mixed requests, and how much of it the models take.

The worker's own code runs in this process, where calls to the models can be timed.
"""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeVar

from redis import Redis

from wikifact import service
from wikifact.context import UseCases
from wikifact.domain.access import OWNER
from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Import, ImportedFact, Submission
from wikifact.embedding import Embedder, Embedding
from wikifact_evals.accuracy.cases import Cases, evidence_of
from wikifact_evals.speed import corpus
from wikifact_evals.speed.writing.services import with_embedder
from wikifact_worker.costs import StoreLedger
from wikifact_worker.judges.local.judge import LocalJudge
from wikifact_worker.judges.local.model.nli import Nli, Reading
from wikifact_worker.runner import RequestRunner

T = TypeVar("T")
_WIKI = "bench"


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


def measure(facts: int, requests: int) -> dict[str, object]:
    existing, claims = _mixed(requests)
    texts = [item.fact for item in islice(corpus.items("facts"), facts - len(existing))] + existing
    with with_embedder() as services, service.open_database(services.settings, 4) as database:
        settings = services.settings
        redis: Redis = service.open_redis(settings)
        app, nli = UseCases(database, redis, settings).acting_as(OWNER), _TimedNli(settings.cache)
        clerk = RequestRunner(
            settings, database, redis, LocalJudge(settings, nli), StoreLedger(database)
        )
        app.import_facts(_WIKI, Import(facts=[ImportedFact(text=text) for text in texts]))
        _work(clerk)
        clerk.embedder = embedder = _TimedEmbedder(redis)
        filed = [app.submit(_WIKI, claim) for claim in claims]
        seconds = _work(clerk)
        outcomes = Counter(app.request(_WIKI, request.id).outcome for request in filed)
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
    for text in [row["incoming"] for row in relation] + [row["text"] for row in raw]:
        claims.append(
            Submission(claim=text, evidence=[Evidence(kind="user", ref="chat", text=text)])
        )
    chance.shuffle(claims)
    return [row["existing"] for row in relation], claims


def _work(clerk: RequestRunner) -> float:
    started = time.perf_counter()
    while clerk.take_turn(_WIKI):
        pass
    return time.perf_counter() - started
