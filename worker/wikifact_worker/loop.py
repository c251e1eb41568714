"""Runs the RQ worker, with the sweep beside it, until it is asked to stop."""

import logging
import threading
import time
from contextlib import suppress

from redis import RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from wikifact import doorbell, service
from wikifact.errors import Unavailable
from wikifact.heartbeat import Heartbeat
from wikifact_worker import jobs
from wikifact_worker.clerk import Clerk
from wikifact_worker.sweep import Sweep

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 1
# RQ waits for a job 15 s less than this, and for a silent Redis 5 s less. Its default is 420.
_WORKER_SECONDS = 17


# The simple worker is the only kind that keeps the judge's model loaded from job to job.
class _Worker(SimpleWorker):
    max_connection_wait_time = 1.0
    asked_to_stop = False

    def handle_warm_shutdown_request(self) -> None:
        self.asked_to_stop = True

    def subscribe(self) -> None:
        """Nothing sends RQ's commands, and their listener is left behind when Redis fails."""


def work(clerk: Clerk, heartbeat: Heartbeat) -> None:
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


def _consume(clerk: Clerk) -> bool:
    """Return whether it was asked to stop. RQ also gives up on most faults of Redis."""
    # A client of its own, since RQ lengthens the socket timeout of the one that it is given.
    redis = service.open_redis(clerk.settings)
    worker = None
    with redis, suppress(RedisError):
        worker = _Worker(
            [doorbell.queue(redis)],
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
