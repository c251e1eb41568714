"""Waits for a request without holding a thread or a connection."""

from typing import TYPE_CHECKING, TypeAlias

import anyio
from anyio.to_thread import run_sync

from wikifact.domain import limits
from wikifact.domain.pages import EditResult
from wikifact.domain.views import RequestView
from wikifact.errors import Unavailable

_FIRST_POLL_SECONDS = 0.02
_SLOWEST_POLL_SECONDS = 0.25

if TYPE_CHECKING:
    from wikifact.client import Client
    from wikifact_gateway.backend import Direct

# The use cases themselves in the gateway; a client of the gateway over stdio.
Backend: TypeAlias = "Direct | Client"


async def settled(backend: Backend, wiki: str, request: RequestView, seconds: float) -> RequestView:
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


async def committed(
    backend: Backend, wiki: str, result: EditResult, seconds: float = limits.WAIT_SECONDS
) -> EditResult:
    """Raises Conflict if the worker refused it, and returns it queued if the time runs out."""
    if result.request is None or not result.waiting:
        return result
    return result.after(await settled(backend, wiki, result.request, seconds))
