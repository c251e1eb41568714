"""Waits for a request without holding a thread or a connection."""

from typing import Protocol

import anyio
from anyio.to_thread import run_sync

from wikifact.domain.documents import Document
from wikifact.domain.inputs import Search, Submission
from wikifact.domain.views import FactDetail, RequestView, SearchResult
from wikifact.errors import Unavailable

_FIRST_POLL_SECONDS = 0.02
_SLOWEST_POLL_SECONDS = 0.25


class Backend(Protocol):
    """The use cases themselves in the gateway; a client of the gateway over stdio."""

    def search(self, wiki: str, asked: Search) -> SearchResult: ...
    def fact(self, wiki: str, fact_id: str) -> FactDetail: ...
    def submit(self, wiki: str, submission: Submission) -> RequestView: ...
    def ingest(self, wiki: str, document: Document) -> RequestView: ...
    def request(self, wiki: str, request_id: str) -> RequestView: ...
    def finished(self, wiki: str, request_id: str) -> bool: ...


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
