"""Labelled facts and queries, under the real search code on a scratch PostgreSQL."""

import hashlib
import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from wikifact.domain.inputs import Search
from wikifact.domain.views import Hit
from wikifact.embedding import Embedder, Reply, Task
from wikifact.errors import InvalidInput, Unavailable
from wikifact.search import hybrid
from wikifact.settings import Settings
from wikifact.store import wikis
from wikifact.store.database import Connection
from wikifact_evals.case_files import read_rows
from wikifact_evals.scratch import load_facts, scratch_settings, with_database
from wikifact_worker.vectors import embed_batch

_OWN = Path(__file__).parent / "cases"
SMALL_WIKI = 5
Part = Literal["tune", "test"]

if TYPE_CHECKING:
    from wikifact_embedder.models import Models

_RERANKER_SECONDS = 300

TOP = 5


class Query(BaseModel):
    # The wiki that it searches.
    group: str
    part: Part
    kind: str
    query: str
    relevant: list[str]


class Pair(BaseModel):
    part: Part
    first: str
    second: str
    same: bool


@dataclass(frozen=True)
class SearchCases:
    # For each wiki, its facts' texts by id.
    wikis: dict[str, dict[str, str]]
    queries: list[Query]

    def part(self, part: Part) -> list[Query]:
        return [query for query in self.queries if query.part == part]


def own() -> dict[str, SearchCases]:
    """The same queries in two sizes of wiki, since keyword weights depend on the size."""
    facts, queries = read_rows(_OWN / "facts.jsonl"), read_rows(_OWN / "queries.jsonl")
    homes = {fact["id"]: f"small-{n // SMALL_WIKI}" for n, fact in enumerate(facts)}
    return {
        "whole": _cases(facts, queries),
        "small": _cases(
            [fact | {"group": homes[fact["id"]]} for fact in facts],
            [query | {"group": homes[query["near"]]} for query in queries],
        ),
    }


def public(folder: Path) -> dict[str, SearchCases]:
    """The sets that the folder holds. Of LoCoMo's conversations every second one is for tuning."""
    corpus, asked = (
        read_rows(folder / f"retrieval_{name}.jsonl") for name in ("corpus", "queries")
    )
    found = {}
    for name in ("LoCoMo", "SciFact"):
        facts, queries = (
            [row for row in rows if row.get("source") == name.lower()] for rows in (corpus, asked)
        )
        tuned = sorted({fact["group"] for fact in facts})[1::2] if name == "LoCoMo" else []
        for row in queries:
            row |= {"kind": name, "part": "tune" if row["group"] in tuned else "test"}
        if facts and queries:
            found[name] = _cases(facts, queries)
    if not found:
        raise InvalidInput(f"{folder} holds no rows whose source is locomo or scifact")
    return found


def rewordings(part: Part) -> list[Pair]:
    return [Pair(**row) for row in read_rows(_OWN / "rewordings.jsonl") if row["part"] == part]


def _cases(facts: list[dict[str, Any]], queries: list[dict[str, Any]]) -> SearchCases:
    wikis: dict[str, dict[str, str]] = defaultdict(dict)
    for fact in facts:
        wikis[fact["group"]][fact["id"]] = fact["text"]
    return SearchCases(dict(wikis), [Query(**query) for query in queries])


class CachedEmbedder(Embedder):
    def __init__(self, settings: Settings, cache: sqlite3.Connection) -> None:
        self._settings = settings
        self._cache = cache
        cache.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, value TEXT)")

    def model(self) -> str:
        return self._settings.embedding_model

    def prepare(self, queries: Sequence[str]) -> None:
        """One batch is several times quicker than its queries one by one."""
        self._send("query", queries, 0)

    def _send(
        self, task: Task, texts: Sequence[str], seconds: float, query: str | None = None
    ) -> Callable[[], Reply]:
        model = self._settings.rerank_model if task == "rerank" else self.model()
        keys = {
            text: hashlib.sha256(json.dumps([model, task, query, text]).encode()).digest()
            for text in texts
        }
        if missing := [text for text, key in keys.items() if self._read(key) is None]:
            made = zip(missing, self._run(task, missing, query), strict=True)
            with self._cache:
                self._cache.executemany(
                    "INSERT OR REPLACE INTO answers VALUES (?, ?)",
                    [(keys[text], json.dumps(values)) for text, values in made],
                )
        return lambda: Reply(model=self.model(), values=[self._read(keys[text]) for text in texts])

    def _read(self, key: bytes) -> list[float] | None:
        row = self._cache.execute("SELECT value FROM answers WHERE key = ?", [key]).fetchone()
        return json.loads(row[0]) if row else None

    def _run(self, task: Task, texts: list[str], query: str | None) -> list[list[float] | None]:
        # The reranker loads in the background, and answers None until it has.
        deadline = time.monotonic() + _RERANKER_SECONDS
        while True:
            rows = self._models.run(task, texts, query)
            values = [None if row is None else row.tolist() for row in rows]
            if None not in values:
                return values
            if task != "rerank" or time.monotonic() > deadline:
                raise Unavailable(f"the {task} model did not answer; see the messages above")
            time.sleep(1)

    @cached_property
    def _models(self) -> "Models":
        from wikifact_embedder.models import Models

        return Models(self._settings)


class NoEmbedder(Embedder):
    def __init__(self) -> None:
        pass

    def model(self) -> None:
        return None

    def _send(
        self, task: Task, texts: Sequence[str], seconds: float, query: str | None = None
    ) -> Callable[[], None]:
        return lambda: None


@dataclass(frozen=True)
class Searcher:
    db: Connection
    embedder: CachedEmbedder

    def load(self, cases: SearchCases) -> None:
        self.embedder.prepare([query.query for query in cases.queries])
        for name, texts in cases.wikis.items():
            ids = (f"{name}/{key}" for key in texts)
            writer = load_facts(self.db, name, list(zip(ids, texts.values(), strict=True)))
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
def opened() -> Iterator[Searcher]:
    with scratch_settings() as settings, with_database(settings) as db:
        settings.cache.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(settings.cache / "eval-search.sqlite")) as cache:
            yield Searcher(db, CachedEmbedder(settings, cache))
