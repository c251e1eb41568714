"""Takes calls from Redis, batches them, and answers each on its reply key."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from redis import Redis, RedisError

from wikifact import watchdog
from wikifact.embedding import CALLS, Call, Reply, Task

log = logging.getLogger(__name__)

Run = Callable[[Task, list[str], str | None], list[NDArray[np.float32] | None]]
_QUERIES_A_BATCH = 32
_REPLY_SECONDS = 60
# Twice as long as any caller waits.
_STUCK_SECONDS = 60
_NICENESS = 5


class Server:
    def __init__(self, redis: Redis, model: str, run: Run) -> None:
        self._redis = redis
        self._model = model
        self._run = run

    def serve(self, stopped: threading.Event) -> None:
        """Each task has a thread. One that fails stops them all, so that the service restarts."""
        with ThreadPoolExecutor(len(CALLS)) as threads:
            lanes = [threads.submit(self._serve, task, stopped) for task in CALLS]
            for lane in lanes:
                lane.add_done_callback(lambda _: stopped.set())
        for lane in lanes:
            lane.result()

    def _serve(self, task: Task, stopped: threading.Event) -> None:
        if task == "document":
            give_way()
        while not stopped.is_set():
            try:
                if calls := self._take(task):
                    with watchdog.job(_STUCK_SECONDS):
                        self._answer(calls)
            except RedisError as error:
                log.warning("Waiting for Redis: %s", error)
                stopped.wait(0.5)

    def _take(self, task: Task) -> list[Call]:
        """The next calls whose callers still wait."""
        with self._redis.pipeline(transaction=False) as pipeline:
            pipeline.blpop([CALLS[task]], timeout=0.5)
            # Any other call is a batch already, and another embedder may be free for the next.
            if task == "query":
                pipeline.lpop(CALLS[task], _QUERIES_A_BATCH - 1)
            first, *others = pipeline.execute()
        entries = [*(first or [])[1:], *(entry for more in others for entry in more or [])]
        return [
            call for call in map(Call.model_validate_json, entries) if call.deadline > time.time()
        ]

    def _answer(self, calls: list[Call]) -> None:
        texts = [text for call in calls for text in call.texts]
        rows = self._run(calls[0].task, texts, calls[0].query)
        values = (None if row is None else np.asarray(row).tolist() for row in rows)
        with self._redis.pipeline(transaction=False) as pipeline:
            for call in calls:
                reply = Reply(model=self._model, values=[next(values) for _ in call.texts])
                pipeline.rpush(call.reply_to, reply.model_dump_json())
                pipeline.expire(call.reply_to, _REPLY_SECONDS)
            pipeline.execute()


def give_way() -> None:
    """Lower this thread's priority, and that of the threads that it starts."""
    # Elsewhere the whole process has one priority.
    if sys.platform == "linux":
        os.nice(_NICENESS)
