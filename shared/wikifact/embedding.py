"""Calls to the embedder. A call is a Redis list entry with a deadline and a reply key."""

import logging
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel
from redis import Redis, RedisError

from wikifact import heartbeat

log = logging.getLogger(__name__)

# Searches have a list of their own, which the embedder empties first.
URGENT_CALLS = "wikifact:embed:urgent"
BULK_CALLS = "wikifact:embed:bulk"
Task = Literal["query", "document", "rerank"]

_QUERY_SECONDS = 2
_RERANK_SECONDS = 10
_DOCUMENT_SECONDS = 30


class Call(BaseModel):
    task: Task
    texts: list[str]
    # What the texts are reranked against.
    query: str | None = None
    reply_to: str
    deadline: float


class Reply(BaseModel):
    model: str
    # For each text its vector, or its one score when reranking; None where the model failed.
    values: list[list[float] | None]


@dataclass(frozen=True)
class Embedding:
    model: str
    values: list[float]

    @property
    def dimensions(self) -> int:
        return len(self.values)

    @property
    def literal(self) -> str:
        """pgvector's text form."""
        return str(self.values)


class Embedder:
    """Every method answers None, without raising, while no embedder serves."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def model(self) -> str | None:
        pulse = heartbeat.read(self._redis, "embedder")
        return pulse.detail if pulse.ok else None

    def query(self, text: str) -> Embedding | None:
        return _embeddings(self._call("query", [text], _QUERY_SECONDS), 1)[0]

    def documents(self, texts: Sequence[str]) -> list[Embedding | None]:
        return _embeddings(self._call("document", texts, _DOCUMENT_SECONDS), len(texts))

    def rerank(self, query: str, texts: Sequence[str]) -> list[float] | None:
        reply = self._call("rerank", texts, _RERANK_SECONDS, query)
        scores = [value[0] for value in reply.values if value] if reply else []
        return scores if len(scores) == len(texts) else None

    def _call(
        self, task: Task, texts: Sequence[str], seconds: float, query: str | None = None
    ) -> Reply | None:
        call = Call(
            task=task,
            texts=list(texts),
            query=query,
            reply_to=f"wikifact:embed:reply:{secrets.token_hex(8)}",
            deadline=time.time() + seconds,
        )
        if self.model() is None:
            return None
        try:
            calls = BULK_CALLS if task == "document" else URGENT_CALLS
            self._redis.rpush(calls, call.model_dump_json())
            # Short waits stay under the socket's timeout and notice an embedder that died.
            while True:
                if popped := self._redis.blpop([call.reply_to], timeout=1):
                    return Reply.model_validate_json(popped[1])
                if time.time() >= call.deadline or self.model() is None:
                    return None
        except RedisError as error:
            log.warning("No %s vectors: %s", task, error)
            return None


def _embeddings(reply: Reply | None, count: int) -> list[Embedding | None]:
    if reply is None:
        return [None] * count
    return [Embedding(reply.model, values) if values else None for values in reply.values]
