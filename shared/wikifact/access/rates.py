"""The limit on a token's calls. It is counted in Redis, so that all gateways share it."""

import time

from redis import Redis, RedisError

from wikifact.domain.access import Caller
from wikifact.errors import TooBusy

_WINDOW_SECONDS = 60


def count_call(redis: Redis, caller: Caller, limit: int) -> None:
    if caller.token_id is None:
        return
    window, elapsed = divmod(int(time.time()), _WINDOW_SECONDS)
    key = f"wikifact:calls:{caller.token_id}:{window}"
    counting = redis.pipeline()
    counting.incr(key)
    counting.expire(key, 2 * _WINDOW_SECONDS)
    try:
        calls, _ = counting.execute()
    except RedisError:
        # Redis may be lost at any time, and that must not lock everyone out.
        return
    if calls > limit:
        wait = _WINDOW_SECONDS - elapsed
        raise TooBusy(f"this token may make {limit:,} calls a minute; retry in {wait} s", wait)
