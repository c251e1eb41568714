"""Waits for an edit of pages to commit, without holding a thread."""

from typing import TYPE_CHECKING, TypeAlias

from wikifact.domain import limits
from wikifact.pages.views import EditResult
from wikifact_gateway.waiting import settled

if TYPE_CHECKING:
    from wikifact.pages.client import PageClient
    from wikifact.pages.usecases import Pages

# The use cases themselves in the gateway; a client of the gateway over stdio.
PageBackend: TypeAlias = "Pages | PageClient"


async def committed(
    backend: PageBackend, wiki: str, result: EditResult, seconds: float = limits.WAIT_SECONDS
) -> EditResult:
    """Raises Conflict if the worker refused it, and returns it queued if the time runs out."""
    if result.request is None or not result.waiting:
        return result
    return result.after(await settled(backend.core, wiki, result.request, seconds))
