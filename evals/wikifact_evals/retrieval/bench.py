"""The real search code over a scratch PostgreSQL, with no other service."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wikifact import service
from wikifact.domain.facts import Fact, Version
from wikifact.domain.fields import now
from wikifact.domain.ids import new_request_id
from wikifact.domain.inputs import Search
from wikifact.domain.views import Hit
from wikifact.embedding import Embedder
from wikifact.search import hybrid
from wikifact.settings import Settings
from wikifact.store import wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Connection
from wikifact.store.writer import Writer
from wikifact_evals.retrieval.cases import Cases, Pair, Query
from wikifact_evals.retrieval.vectors import CachedEmbedder, NoEmbedder
from wikifact_infra.embedded import backing_services
from wikifact_worker.vectors import embed_batch

TOP = 5


@dataclass(frozen=True)
class Bench:
    db: Connection
    embedder: CachedEmbedder

    def load(self, cases: Cases) -> None:
        self.embedder.prepare([query.query for query in cases.queries])
        for name, texts in cases.wikis.items():
            changes, request = ChangeSet(self.db, wikis.ensure(self.db, name)), new_request_id()
            for key, text in texts.items():
                first = Version(
                    version=1, text=text, cause="imported", request_id=request, created_at=now()
                )
                changes.add(Fact(f"{name}/{key}", checked_at=now(), support=1, versions=[first]))
            writer = Writer.take_over(self.db, name)
            assert writer
            writer.commit(partial(changes.save, request))
            while embed_batch(writer, self.embedder):
                pass
        self.db.execute("ANALYZE")

    def embedding(self, vectors: bool) -> Embedder:
        return self.embedder if vectors else NoEmbedder()

    def search(
        self, query: Query, vectors: bool, limit: int = TOP, deep: bool = False
    ) -> list[Hit]:
        asked = Search(q=query.query, limit=limit, deep=deep, log=False)
        wiki = wikis.ensure(self.db, query.group)
        return hybrid.search(self.db, self.embedding(vectors), wiki, asked).hits

    def prepare_pairs(self, pairs: list[Pair]) -> None:
        self.embedder.prepare([text for pair in pairs for text in (pair.first, pair.second)])


def answers(fact_id: str, query: Query) -> bool:
    return fact_id.removeprefix(f"{query.group}/") in query.relevant


@contextmanager
def opened() -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="wikifact-") as home:
        settings = Settings(home=Path(home), database_url=None, redis_url=None)
        settings.cache.mkdir(parents=True, exist_ok=True)
        with (
            closing(sqlite3.connect(settings.cache / "eval-search.sqlite")) as cache,
            backing_services(settings) as addresses,
            service.open_database(
                settings.model_copy(update={"database_url": addresses.database_url}), 1
            ) as database,
            database.connect() as db,
        ):
            yield Bench(db, CachedEmbedder(settings, cache))
