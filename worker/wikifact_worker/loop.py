"""Runs the RQ worker until it is asked to stop, with a sweep for work that no job announces."""

import logging
import threading
import time
from contextlib import suppress

from redis import RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from wikifact import health, queue, service
from wikifact.errors import Unavailable
from wikifact.heartbeat import Heartbeat
from wikifact.store import background, requests
from wikifact_worker import jobs
from wikifact_worker.runner import RequestRunner

IDLE_SECONDS = 10
_CLEANED_AT_ONCE = 10

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 1
# RQ waits for a job 15 s less than this, and for a silent Redis 5 s less. Its default is 420.
_WORKER_SECONDS = 17


class Sweep:
    def __init__(self, clerk: RequestRunner, heartbeat: Heartbeat) -> None:
        self._clerk = clerk
        self._heartbeat = heartbeat
        self._busy_at = self._refilled_at = time.monotonic()
        self._allowance = float(clerk.settings.cleanup_facts_per_hour)

    def once(self, now: float) -> None:
        clerk = self._clerk
        causes = [pause.cause for pause in list(clerk.pauses.values())]
        # An escalating judge goes on without its model, and so do open questions.
        notice = getattr(clerk.judge, "outage", None) or getattr(clerk.reader, "outage", None)
        self._heartbeat.report(ok=not causes, detail=causes[0] if causes else notice or "")
        health.pass_on_trouble(clerk.database, clerk.redis)
        clerk.database.require_room()
        model = clerk.embedder.model()
        with clerk.database.connect() as db:
            due = background.wikis_with_work(db, model)
        waiting = queue.waiting(clerk.redis) if due else set()
        for wiki in due:
            if wiki not in waiting:
                # It may still be marked as rung, if its job went to a worker that then died.
                queue.acknowledge(clerk.redis, wiki)
                queue.notify(clerk.redis, wiki)
        if due or clerk.worked_at > self._busy_at:
            self._busy_at = now
        elif clerk.settings.cleanup and model and now - self._busy_at >= IDLE_SECONDS:
            self._file_cleanup(now)

    def _file_cleanup(self, now: float) -> None:
        hourly = self._clerk.settings.cleanup_facts_per_hour
        self._allowance = min(hourly, self._allowance + (now - self._refilled_at) * hourly / 3600)
        self._refilled_at = now
        batch = min(_CLEANED_AT_ONCE, hourly)
        if self._allowance < batch:
            return
        with self._clerk.database.connect() as db:
            if (wiki := background.wiki_to_clean(db)) is None:
                return
            name, wiki_id = wiki
            with db.transaction():
                due = background.take_uncleaned(db, wiki_id, batch)
                requests.file(db, wiki_id, "cleanup", {"facts": due})
        self._allowance -= len(due)
        queue.notify(self._clerk.redis, name)


# The simple worker is the only kind that keeps the judge's model loaded from job to job.
class _Worker(SimpleWorker):
    max_connection_wait_time = 1.0
    asked_to_stop = False

    def handle_warm_shutdown_request(self) -> None:
        self.asked_to_stop = True

    def subscribe(self) -> None:
        """Nothing sends RQ's commands, and their listener is left behind when Redis fails."""


def work(clerk: RequestRunner, heartbeat: Heartbeat) -> None:
    jobs.clerk.set(clerk)
    stopped = threading.Event()
    sweeper = threading.Thread(target=_sweep, args=(Sweep(clerk, heartbeat), stopped), daemon=True)
    sweeper.start()
    try:
        while not _consume(clerk):
            time.sleep(1)
    finally:
        stopped.set()
        sweeper.join()


def _consume(clerk: RequestRunner) -> bool:
    """Return whether it was asked to stop. RQ also gives up on most faults of Redis."""
    # A client of its own, since RQ lengthens the socket timeout of the one that it is given.
    redis = service.open_redis(clerk.settings)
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


def _sweep(sweep: Sweep, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            sweep.once(time.monotonic())
        except (Unavailable, RedisError) as error:
            log.warning("Sweep skipped: %s", error.__cause__ or error)
        except Exception:
            log.exception("Sweep failed")
        stopped.wait(_SWEEP_SECONDS)
