"""How the embedder and the worker say that they are alive, through Redis."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from redis import Redis, RedisError

from wikifact.domain.views import ServiceHealth

Service = Literal["embedder", "worker", "console"]
_BEAT_SECONDS = 1
_EXPIRY_SECONDS = 6


def read(redis: Redis, service: Service) -> ServiceHealth:
    with suppress(RedisError):
        if pulse := redis.get(f"wikifact:pulse:{service}"):
            return ServiceHealth.model_validate_json(pulse)
    return ServiceHealth(ok=False, ready=False, detail="not running")


class Heartbeat:
    def __init__(self, redis: Redis, service: Service) -> None:
        self._redis = redis
        self._key = f"wikifact:pulse:{service}"
        self._health = ServiceHealth(ok=False, ready=False, pid=os.getpid(), detail="starting")

    def report(self, *, ok: bool, detail: str = "") -> None:
        self._health = ServiceHealth(ok=ok, ready=True, pid=os.getpid(), detail=detail)
        self._beat()

    @contextmanager
    def beating(self) -> Iterator[None]:
        stopped = threading.Event()

        def keep_beating() -> None:
            self._beat()
            while not stopped.wait(_BEAT_SECONDS):
                self._beat()

        thread = threading.Thread(target=keep_beating, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
            with suppress(RedisError):
                self._redis.delete(self._key)

    def _beat(self) -> None:
        # Read once, since `report` changes it from another thread.
        health = self._health
        # A replica that is still starting does not hide one that serves.
        with suppress(RedisError):
            pulse = health.model_dump_json()
            self._redis.set(self._key, pulse, ex=_EXPIRY_SECONDS, nx=not health.ready)
