"""Waits for a request without holding a thread or a connection."""

from typing import Protocol

import anyio
from anyio.to_thread import run_sync

from wikifact.domain.views import RequestView
from wikifact.errors import Unavailable

_FIRST_POLL_SECONDS = 0.02
_SLOWEST_POLL_SECONDS = 0.25


class Requests(Protocol):
    def request(self, wiki: str, request_id: str) -> RequestView: ...
    def finished(self, wiki: str, request_id: str) -> bool: ...


async def settled(
    backend: Requests, wiki: str, request: RequestView, seconds: float
) -> RequestView:
    """The request once it has finished, or as it stands when the time is up."""
    if request.finished or not seconds:
        return request
    pause = _FIRST_POLL_SECONDS
    try:
        with anyio.move_on_after(seconds):
            while not await run_sync(backend.finished, wiki, request.id):
                await anyio.sleep(pause)
                pause = min(pause * 1.1, _SLOWEST_POLL_SECONDS)
        return await run_sync(backend.request, wiki, request.id)
    except Unavailable:
        # It is stored. An error now would make the caller think that it was not.
        return request
