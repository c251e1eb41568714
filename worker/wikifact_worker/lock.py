"""The Redis lock that makes one worker a wiki's writer.

It only saves duplicate work. What makes a second writer harmless is the fencing number.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import Redis, RedisError
from redis.exceptions import LockNotOwnedError

log = logging.getLogger(__name__)


@contextmanager
def wiki_lock(redis: Redis, wiki: str, seconds: float) -> Iterator[bool]:
    """Yields whether the lock was free, and renews it until the block ends."""
    lock = redis.lock(f"wikifact:lock:{wiki}", timeout=seconds, thread_local=False)
    if not lock.acquire(blocking=False):
        yield False
        return
    released = threading.Event()

    def renew() -> None:
        while not released.wait(seconds / 3):
            try:
                lock.reacquire()
            except LockNotOwnedError:
                log.warning("Lost the lock on %s; another worker may take it over", wiki)
                return
            except RedisError as error:
                log.warning("Could not renew the lock on %s: %s", wiki, error)

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield True
    finally:
        released.set()
        renewer.join()
        with suppress(RedisError):
            lock.release()
