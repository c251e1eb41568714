"""Tells the worker that a wiki has work. A lost notice only delays it until the next sweep."""

import logging

from redis import Redis, RedisError
from rq import Queue
from rq.job import Job
from rq.serializers import JSONSerializer

log = logging.getLogger(__name__)

QUEUE = "wikifact"
_JOB = "wikifact_worker.jobs.serve"
_NOTIFIED_SECONDS = 60


def notify(redis: Redis, wiki: str) -> None:
    try:
        # One waiting job a wiki, so that a burst in one wiki does not queue ahead of the others.
        if redis.set(_notified(wiki), 1, nx=True, ex=_NOTIFIED_SECONDS):
            job_queue(redis).enqueue(_JOB, wiki, job_timeout=-1, result_ttl=0, failure_ttl=60)
    except RedisError as error:
        log.warning("Could not wake the worker: %s", error)


def acknowledge(redis: Redis, wiki: str) -> None:
    redis.delete(_notified(wiki))


def waiting(redis: Redis) -> set[str]:
    """The wikis that have a job in the queue."""
    jobs = Job.fetch_many(job_queue(redis).get_job_ids(), redis, JSONSerializer)
    return {job.args[0] for job in jobs if job}


def job_queue(redis: Redis) -> Queue:
    return Queue(QUEUE, connection=redis, serializer=JSONSerializer)


def _notified(wiki: str) -> str:
    return f"wikifact:rung:{wiki}"
