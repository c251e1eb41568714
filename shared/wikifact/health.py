"""Which services answer."""

from collections.abc import Callable

from redis import Redis, RedisError

from wikifact import heartbeat
from wikifact.domain.views import Health, ServiceHealth
from wikifact.errors import Unavailable
from wikifact.store.database import Database


def check(database: Database, redis: Redis) -> Health:
    def ping_database() -> None:
        with database.connect() as db:
            db.execute("SELECT 1")

    services = {
        "postgres": _answers(ping_database),
        "redis": _answers(redis.ping),
        "embedder": heartbeat.read(redis, "embedder"),
        "worker": heartbeat.read(redis, "worker"),
    }
    return Health(ok=all(service.ok for service in services.values()), services=services)


def _answers(ping: Callable[[], object]) -> ServiceHealth:
    try:
        ping()
    except (RedisError, Unavailable):
        return ServiceHealth(ok=False, ready=False, detail="not answering")
    return ServiceHealth(ok=True, ready=True)
