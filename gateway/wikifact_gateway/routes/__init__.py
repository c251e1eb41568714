"""The REST routes, in one module for each noun, and what they share."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from anyio.to_thread import run_sync
from fastapi import Depends, Query, Request

from wikifact.context import Context
from wikifact.domain import limits
from wikifact.domain.views import RequestView
from wikifact_gateway.backend import Direct, context_of
from wikifact_gateway.waiting import settled


async def _context(request: Request) -> Context:
    return context_of(request)


M = TypeVar("M")
InQuery = Annotated[M, Query()]
SignedIn = Annotated[Context, Depends(_context)]
Wait = Annotated[
    float, Query(ge=0, le=limits.WAIT_SECONDS, description="Seconds to wait for it to finish")
]


async def waited(
    context: Context, wait: float, call: Callable[..., RequestView], wiki: str, *arguments: object
) -> RequestView:
    """Run a use case that returns a request, and wait for that."""
    request = await run_sync(call, context, wiki, *arguments)
    return await settled(Direct(context), wiki, request, wait)
