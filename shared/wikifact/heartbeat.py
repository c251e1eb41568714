"""How the embedder and the worker say that they are alive, through Redis."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from redis import Redis, RedisError

from wikifact import progress
from wikifact.domain.health import ServiceHealth

Service = Literal["embedder", "worker", "console", "postgres"]
ABSENT = ServiceHealth(ok=False, ready=False, detail="not running")
_BEAT_SECONDS = 1
_EXPIRY_SECONDS = 6


def read(redis: Redis, service: Service) -> ServiceHealth:
    with suppress(RedisError):
        if beat := redis.get(_key(service)):
            return ServiceHealth.model_validate_json(beat)
    return ABSENT


def write(redis: Redis, service: Service, health: ServiceHealth) -> None:
    # A replica that is still starting does not hide one that serves.
    with suppress(RedisError):
        beat = health.model_dump_json()
        redis.set(_key(service), beat, ex=_EXPIRY_SECONDS, nx=not health.ready)


def _key(service: Service) -> str:
    return f"wikifact:pulse:{service}"


class Heartbeat:
    def __init__(self, redis: Redis, service: Service) -> None:
        self._redis = redis
        self._service = service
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
                self._redis.delete(_key(self._service))

    def _beat(self) -> None:
        health = self._health
        # Once a service is ready, others read its detail: the embedder's names its model.
        if step := progress.current():
            health = health.model_copy(update={"doing" if health.ready else "detail": step})
        write(self._redis, self._service, health)
