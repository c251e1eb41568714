"""Lets the calls of a burst share one look-up of their token, and one count in Redis."""

import time
from dataclasses import dataclass

from anyio.to_thread import run_sync

from wikifact.context import Context
from wikifact.domain.access import Caller
from wikifact.store import tokens

# Of the calls left to a token. So the count is exact near the limit, whatever other gateways do.
_UNCOUNTED_SHARE = 0.1


@dataclass
class _Admission:
    caller: Caller
    until: float
    most_calls: int
    calls: int = 0


class Admissions:
    """For use on the event loop only."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._latest: dict[bytes | None, _Admission] = {}

    async def caller(self, digest: bytes | None) -> Caller:
        """Raises Unauthorized or TooBusy."""
        now, last = time.monotonic(), self._latest.get(digest)
        if last and now < last.until and last.calls < last.most_calls:
            last.calls += 1
            return last.caller
        self._latest.pop(digest, None)
        earlier = last.calls if last else 0
        caller, left = await run_sync(self._context.admit, digest, 1 + earlier)
        # From before the look-up, so that it never outlasts the wait of whoever changed the token.
        until = now + tokens.REMEMBERED_SECONDS
        most = int(left * _UNCOUNTED_SHARE)
        meanwhile = self._latest.get(digest)
        self._latest[digest] = _Admission(caller, until, most, meanwhile.calls if meanwhile else 0)
        return caller
