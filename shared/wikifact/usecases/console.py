"""Links that sign in to the console. One holds a code, not a token, since browsers keep links."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from redis import Redis, RedisError

from wikifact.errors import Unavailable

MINUTES = 10


def make(redis: Redis, console_url: str, digest: bytes) -> str:
    code = secrets.token_hex(32)
    with _needing_redis():
        redis.set(_key(code), digest, ex=MINUTES * 60)
    # A browser sends a fragment to no server, and puts it in no Referer.
    return f"{console_url}#sign-in={code}"


def redeem(redis: Redis, code: str) -> bytes | None:
    """The digest of the token that the link was made with, the first time that it is asked for."""
    taking = redis.pipeline()
    taking.get(_key(code))
    taking.delete(_key(code))
    with _needing_redis():
        digest: bytes | None = taking.execute()[0]
    return digest


def _key(code: str) -> str:
    return f"wikifact:link:{code}"


@contextmanager
def _needing_redis() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise Unavailable(
            "a sign-in link needs Redis, which is not answering; sign in with a token"
        ) from error
