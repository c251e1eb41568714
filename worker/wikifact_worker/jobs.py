"""Runs the RQ worker and its one job, with a sweep for work that no job announces."""

import logging
import math
import threading
import time
from contextlib import suppress
from contextvars import ContextVar

from redis import RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from wikifact import health, queue, service
from wikifact.domain.commands import Cleanup, Expire
from wikifact.errors import Unavailable
from wikifact.heartbeat import Heartbeat
from wikifact.store import background, requests
from wikifact.store.database import Connection
from wikifact_worker.runner import RequestRunner

log = logging.getLogger(__name__)

IDLE_SECONDS = 10
_CLEANED_AT_ONCE = 10
_SWEEP_SECONDS = 1
_LAPSE_SECONDS = 60
_LAPSED_AT_ONCE = 500
# RQ waits for a job 15 s less than this, and for a silent Redis 5 s less. Its default is 420.
_WORKER_SECONDS = 17

# RQ calls `serve` by name, so the process's runner reaches it through a variable.
_runner: ContextVar[RequestRunner] = ContextVar("runner")


def serve(wiki: str) -> None:
    try:
        _runner.get().serve(wiki)
    except RedisError as error:
        log.warning("Left %s for later: %s", wiki, error)


# The simple worker is the only kind that keeps the judge's model loaded from job to job.
class _Worker(SimpleWorker):
    max_connection_wait_time = 1.0
    asked_to_stop = False

    def handle_warm_shutdown_request(self) -> None:
        self.asked_to_stop = True

    def subscribe(self) -> None:
        """Nothing sends RQ's commands, and their listener is left behind when Redis fails."""


def work(runner: RequestRunner, heartbeat: Heartbeat) -> None:
    _runner.set(runner)
    stopped = threading.Event()
    sweeper = threading.Thread(target=_sweep, args=(Sweep(runner, heartbeat), stopped), daemon=True)
    sweeper.start()
    try:
        while not _consume(runner):
            time.sleep(1)
    finally:
        stopped.set()
        sweeper.join()


def _consume(runner: RequestRunner) -> bool:
    """Return whether it was asked to stop. RQ also gives up on most faults of Redis."""
    # A client of its own, since RQ lengthens the socket timeout of the one that it is given.
    redis = service.open_redis(runner.settings)
    worker = None
    with redis, suppress(RedisError):
        worker = _Worker(
            [queue.job_queue(redis)],
            connection=redis,
            serializer=JSONSerializer,
            worker_ttl=_WORKER_SECONDS,
        )
        worker.work(logging_level="WARNING")
    return worker is not None and worker.asked_to_stop


class Sweep:
    def __init__(self, runner: RequestRunner, heartbeat: Heartbeat) -> None:
        self._runner = runner
        self._heartbeat = heartbeat
        self._busy_at = self._refilled_at = time.monotonic()
        self._lapsed_at = -math.inf
        self._allowance = float(runner.settings.cleanup_facts_per_hour)

    def once(self, now: float) -> None:
        runner = self._runner
        causes = [pause.cause for pause in list(runner.pauses.values())]
        # An escalating judge goes on without its model, and so do open questions.
        notice = getattr(runner.judge, "outage", None) or getattr(runner.reader, "outage", None)
        self._heartbeat.report(ok=not causes, detail=causes[0] if causes else notice or "")
        health.pass_on_trouble(runner.database, runner.redis)
        runner.database.require_room()
        model = runner.embedder.model()
        with runner.database.connect() as db:
            if now - self._lapsed_at >= _LAPSE_SECONDS:
                self._lapsed_at = now
                file_lapses(db)
            due = background.wikis_with_work(db, model)
        waiting = queue.waiting(runner.redis) if due else set()
        for wiki in due:
            if wiki not in waiting:
                # It may still be marked as notified, if its job went to a worker that then died.
                queue.acknowledge(runner.redis, wiki)
                queue.notify(runner.redis, wiki)
        if due or runner.worked_at > self._busy_at:
            self._busy_at = now
        elif runner.settings.cleanup and model and now - self._busy_at >= IDLE_SECONDS:
            self._file_cleanup(now)

    def _file_cleanup(self, now: float) -> None:
        hourly = self._runner.settings.cleanup_facts_per_hour
        self._allowance = min(hourly, self._allowance + (now - self._refilled_at) * hourly / 3600)
        self._refilled_at = now
        batch = min(_CLEANED_AT_ONCE, hourly)
        if self._allowance < batch:
            return
        with self._runner.database.connect() as db:
            if (wiki := background.wiki_to_clean(db)) is None:
                return
            name, wiki_id = wiki
            with db.transaction():
                due = background.take_uncleaned(db, wiki_id, batch)
                requests.file(db, wiki_id, Cleanup(facts=due))
        self._allowance -= len(due)
        queue.notify(self._runner.redis, name)


def file_lapses(db: Connection) -> None:
    for wiki_id, ids in background.lapsed(db, _LAPSED_AT_ONCE).items():
        # The key files it once a day, however long it waits in the queue or if it fails.
        requests.file(
            db, wiki_id, Expire(facts=ids), f"lapsed {time.strftime('%F')} {' '.join(ids)}"
        )


def _sweep(sweep: Sweep, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            sweep.once(time.monotonic())
        except (Unavailable, RedisError) as error:
            log.warning("Sweep skipped: %s", error.__cause__ or error)
        except Exception:
            log.exception("Sweep failed")
        stopped.wait(_SWEEP_SECONDS)
