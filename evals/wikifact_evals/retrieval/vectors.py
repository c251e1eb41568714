"""The embedder's models in this process, behind a cache on disk."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from wikifact.embedding import Embedder, Reply, Task
from wikifact.errors import Unavailable
from wikifact.settings import Settings

if TYPE_CHECKING:
    from wikifact_embedder.models import Models

_RERANKER_SECONDS = 300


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
        while None in (values := self._models.run(task, texts, query)):
            if task != "rerank" or time.monotonic() > deadline:
                raise Unavailable(f"the {task} model did not answer; see the messages above")
            time.sleep(1)
        return values

    @cached_property
    def _models(self) -> "Models":
        from wikifact_embedder.models import Models

        return Models(self._settings)


class NoEmbedder(Embedder):
    def __init__(self) -> None:
        pass

    def model(self) -> None:
        return None
