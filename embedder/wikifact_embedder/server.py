"""Takes calls from Redis, batches them, and answers each on its reply key."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import cast

from redis import Redis, RedisError

from wikifact.embedding import BULK_CALLS, URGENT_CALLS, Call, Reply, Task

log = logging.getLogger(__name__)

Run = Callable[[Task, list[str], str | None], list[list[float] | None]]
_CALLS_A_BATCH = 32
# Searches wait for at most this many of a bulk call's texts.
_BULK_SLICE = 16
_REPLY_SECONDS = 60


class Server:
    def __init__(self, redis: Redis, model: str, run: Run) -> None:
        self._redis = redis
        self._model = model
        self._run = run

    def serve(self, stopped: threading.Event) -> None:
        while not stopped.is_set():
            try:
                if popped := self._redis.blpop([URGENT_CALLS, BULK_CALLS], timeout=0.5):
                    for call in _due([popped[1]]):
                        self._answer(call)
            except RedisError as error:
                log.warning("Waiting for Redis: %s", error)
                stopped.wait(0.5)

    def _answer(self, call: Call) -> None:
        if call.task != "document":
            self._answer_urgent([call])
            return
        values = []
        for start in range(0, len(call.texts), _BULK_SLICE):
            values += self._run(call.task, call.texts[start : start + _BULK_SLICE], None)
            self._answer_urgent([])
        self._reply(call, values)

    def _answer_urgent(self, calls: list[Call]) -> None:
        batches: dict[tuple[Task, str | None], list[Call]] = defaultdict(list)
        waiting = cast(list[bytes] | None, self._redis.lpop(URGENT_CALLS, _CALLS_A_BATCH))
        for call in calls + _due(waiting or []):
            batches[call.task, call.query].append(call)
        for (task, query), batch in batches.items():
            values = iter(self._run(task, [text for call in batch for text in call.texts], query))
            for call in batch:
                self._reply(call, [next(values) for _ in call.texts])

    def _reply(self, call: Call, values: list[list[float] | None]) -> None:
        with self._redis.pipeline(transaction=False) as pipeline:
            pipeline.rpush(call.reply_to, Reply(model=self._model, values=values).model_dump_json())
            pipeline.expire(call.reply_to, _REPLY_SECONDS)
            pipeline.execute()


def _due(entries: Sequence[bytes | str]) -> list[Call]:
    """The calls whose callers still wait."""
    calls = [Call.model_validate_json(entry) for entry in entries]
    return [call for call in calls if call.deadline > time.time()]
