"""The routes for an admin's decisions, the list of requests, and the way to the console."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import RedirectResponse

from wikifact import heartbeat
from wikifact.domain.access import ConsoleLink
from wikifact.domain.inputs import Retraction, Reversion
from wikifact.domain.requests import RequestList, RequestListing
from wikifact.domain.views import RequestView
from wikifact.errors import Unavailable
from wikifact.usecases import facts, overview
from wikifact.usecases.console import make
from wikifact_gateway.auth import App
from wikifact_gateway.routes.facts import Wait, waited

router = APIRouter()
_WIKI = "/api/v1/wikis/{wiki}"


@router.get(_WIKI + "/requests")
def list_requests(app: App, wiki: str, listing: Annotated[RequestListing, Query()]) -> RequestList:
    """Newest first. A request's own route has its parts and its trace."""
    return overview.list_requests(app, wiki, listing)


@router.post(_WIKI + "/requests/{request_id}/retry")
async def retry(app: App, wiki: str, request_id: str, wait: Wait = 0) -> RequestView:
    """Put a failed request, or its failed parts, back in line."""
    return await waited(app, wait, partial(facts.retry, app), wiki, request_id)


@router.post(_WIKI + "/facts/{fact_id}/retract")
async def retract(
    app: App, wiki: str, fact_id: str, asked: Retraction, wait: Wait = 0
) -> RequestView:
    """Retire a fact without the judge, and re-check what rests on it."""
    return await waited(app, wait, partial(facts.retract, app), wiki, fact_id, asked)


@router.post(_WIKI + "/facts/{fact_id}/revert")
async def revert(
    app: App, wiki: str, fact_id: str, asked: Reversion | None = None, wait: Wait = 0
) -> RequestView:
    """Restore an earlier version, or a retired fact, without the judge."""
    asked = asked or Reversion()
    return await waited(app, wait, partial(facts.revert, app), wiki, fact_id, asked)


@router.get("/console", include_in_schema=False)
@router.get("/console/", include_in_schema=False)
def console(app: App) -> RedirectResponse:
    return RedirectResponse(_console_url(app))


@router.post("/console/links", include_in_schema=False)
def console_link(app: App) -> ConsoleLink:
    """Signs in with the caller's own token, so it gives them nothing that they lacked."""
    return ConsoleLink(url=make(app.redis, _console_url(app), app.caller.digest))


def _console_url(app: App) -> str:
    if app.settings.console_url:
        return app.settings.console_url
    if (pulse := heartbeat.read(app.redis, "console")).ok:
        return pulse.detail
    raise Unavailable("the console is not running; see `wikifact status`")
