"""Which services work, found out within a few seconds whatever hangs."""

from collections.abc import Callable
from functools import partial

from redis import Redis, RedisError
from redis.exceptions import OutOfMemoryError

from wikifact import heartbeat
from wikifact.deadlines import answered_within
from wikifact.domain.health import Health, ServiceHealth
from wikifact.errors import DiskFull, Unavailable
from wikifact.store.database import Database
from wikifact.store.outages import NotAnswering

SECONDS = 3
SILENT = ServiceHealth(ok=False, ready=False, detail="not answering")
# Of a service whose heartbeat cannot be read, through no fault of its own.
UNKNOWN = ServiceHealth(ok=False, ready=False, detail="unknown until Redis works")


def check(database: Database, redis: Redis) -> Health:
    asked: dict[str, Callable[[], dict[str, ServiceHealth]]] = {
        "postgres": lambda: {"postgres": _of_database(database)},
        "redis": partial(through_redis, redis),
    }
    answers = answered_within(SECONDS, asked)
    services = {"postgres": SILENT, "redis": SILENT, "embedder": UNKNOWN, "worker": UNKNOWN}
    services |= answers.get("redis", {})
    own = answers.get("postgres", {}).get("postgres", SILENT)
    # The worker may have met trouble that no call to this process has.
    if own.detail or services["postgres"] == SILENT:
        services["postgres"] = own
    return Health(ok=all(service.ok for service in services.values()), services=services)


def for_strangers(health: Health) -> Health:
    """Without what may name a folder, a process, a model or a cost."""
    services = {
        name: one if one in (SILENT, UNKNOWN) else ServiceHealth(ok=one.ok, ready=one.ready)
        for name, one in health.services.items()
    }
    return Health(ok=health.ok, services=services)


def through_redis(redis: Redis) -> dict[str, ServiceHealth]:
    try:
        # A Redis that is out of memory still answers a ping.
        redis.set("wikifact:probe", 1, ex=1)
    except OutOfMemoryError:
        detail = "Redis is out of memory. Raise its maxmemory, or free some"
        return {"redis": ServiceHealth(ok=False, ready=True, detail=detail)}
    except RedisError:
        return {"redis": SILENT}
    found = {
        "redis": ServiceHealth(ok=True, ready=True),
        "embedder": heartbeat.read(redis, "embedder"),
        "worker": heartbeat.read(redis, "worker"),
    }
    passed_on = heartbeat.read(redis, "postgres")
    return found if passed_on == heartbeat.ABSENT else found | {"postgres": passed_on}


def pass_on_trouble(database: Database, redis: Redis) -> None:
    """Lets the gateway's report show what PostgreSQL has lately done to this process."""
    if database.trouble() and (found := _of_database(database)).detail:
        heartbeat.write(redis, "postgres", found)


def _of_database(database: Database) -> ServiceHealth:
    try:
        database.probe()
    except NotAnswering:
        return SILENT
    except Unavailable as error:
        return ServiceHealth(ok=False, ready=not isinstance(error, DiskFull), detail=str(error))
    lately = database.trouble()
    return ServiceHealth(ok=True, ready=True, detail=f"just now: {lately}" if lately else "")
