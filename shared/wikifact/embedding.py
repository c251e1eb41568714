"""Calls to the embedder. A call is a Redis list entry with a deadline and a reply key."""

import logging
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Literal, get_args

from pydantic import BaseModel
from redis import Redis, RedisError

from wikifact import heartbeat

log = logging.getLogger(__name__)

Task = Literal["query", "document", "rerank"]
# Each task has a list of its own, so a search waits behind neither of the others.
CALLS: dict[Task, str] = {task: f"wikifact:embed:{task}" for task in get_args(Task)}

_QUERY_SECONDS = 2
_RERANK_SECONDS = 10
_DOCUMENT_SECONDS = 30
_RESENT_AFTER_SECONDS = (4, 12)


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


class Embedder:
    """Every method answers None, without raising, while no embedder serves."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def model(self) -> str | None:
        beat = heartbeat.read(self._redis, "embedder")
        return beat.detail if beat.ok else None

    def query(self, text: str) -> Embedding | None:
        return self.start_query(text)()

    def start_query(self, text: str) -> Callable[[], Embedding | None]:
        """Set the embedder to work. Call the result, once, to wait for the vector."""
        reply = self._send("query", [text], _QUERY_SECONDS)
        return lambda: _embeddings(reply(), 1)[0]

    def documents(self, texts: Sequence[str]) -> list[Embedding | None]:
        return _embeddings(self._send("document", texts, _DOCUMENT_SECONDS)(), len(texts))

    def rerank(self, query: str, texts: Sequence[str]) -> list[float] | None:
        reply = self._send("rerank", texts, _RERANK_SECONDS, query)()
        scores = [value[0] for value in reply.values if value] if reply else []
        return scores if len(scores) == len(texts) else None

    def _send(
        self, task: Task, texts: Sequence[str], seconds: float, query: str | None = None
    ) -> Callable[[], Reply | None]:
        call = Call(
            task=task,
            texts=list(texts),
            query=query,
            reply_to=f"wikifact:embed:reply:{secrets.token_hex(8)}",
            deadline=time.time() + seconds,
        )
        if not texts:
            return lambda: None
        try:
            self._redis.rpush(CALLS[task], call.model_dump_json())
        except RedisError as error:
            log.warning("No %s vectors: %s", task, error)
            return lambda: None
        return partial(self._receive, call)

    def _receive(self, call: Call) -> Reply | None:
        calls = CALLS[call.task]
        try:
            # Whether an embedder serves is asked only by a caller who has to wait anyway.
            if isinstance(ready := self._redis.lpop(call.reply_to), bytes):
                return Reply.model_validate_json(ready)
            entry = call.model_dump_json()
            # Short waits stay under the socket's timeout and notice an embedder that died.
            for waited in count(1):
                if self.model() is None:
                    break
                if popped := self._redis.blpop([call.reply_to], timeout=1):
                    return Reply.model_validate_json(popped[1])
                if time.time() >= call.deadline:
                    break
                # A wipe of Redis, or an embedder that restarts quickly, loses a call unnoticed.
                if waited in _RESENT_AFTER_SECONDS and self._redis.lpos(calls, entry) is None:
                    self._redis.rpush(calls, entry)
            self._redis.lrem(calls, 1, entry)
        except RedisError as error:
            log.warning("No %s vectors: %s", call.task, error)
        return None


def _embeddings(reply: Reply | None, count: int) -> list[Embedding | None]:
    if reply is None:
        return [None] * count
    return [Embedding(reply.model, values) if values else None for values in reply.values]
