"""The routes for an admin's decisions, the list of requests, and the way to the console."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import RedirectResponse

from wikifact import heartbeat
from wikifact.access import links
from wikifact.access.models import ConsoleLink
from wikifact.domain.views import RequestView
from wikifact.errors import Unavailable
from wikifact.oversight import decisions, reading
from wikifact.oversight.models import RequestListing, RequestPage, Retraction, Reversion
from wikifact_gateway.auth import App
from wikifact_gateway.routes import Wait, waited

router = APIRouter()
_WIKI = "/api/v1/wikis/{wiki}"


@router.get(_WIKI + "/requests")
def list_requests(app: App, wiki: str, listing: Annotated[RequestListing, Query()]) -> RequestPage:
    """Newest first. A request's own route has its parts and its trace."""
    return reading.list_requests(app, wiki, listing)


@router.post(_WIKI + "/requests/{request_id}/retry")
async def retry(app: App, wiki: str, request_id: str, wait: Wait = 0) -> RequestView:
    """Put a failed request, or its failed parts, back in line."""
    return await waited(app, wait, partial(decisions.retry, app), wiki, request_id)


@router.post(_WIKI + "/facts/{fact_id}/retract")
async def retract(
    app: App, wiki: str, fact_id: str, asked: Retraction, wait: Wait = 0
) -> RequestView:
    """Retire a fact without the judge, and re-check what rests on it."""
    return await waited(app, wait, partial(decisions.retract, app), wiki, fact_id, asked)


@router.post(_WIKI + "/facts/{fact_id}/revert")
async def revert(
    app: App, wiki: str, fact_id: str, asked: Reversion | None = None, wait: Wait = 0
) -> RequestView:
    """Restore an earlier version, or a retired fact, without the judge."""
    asked = asked or Reversion()
    return await waited(app, wait, partial(decisions.revert, app), wiki, fact_id, asked)


@router.get("/console", include_in_schema=False)
@router.get("/console/", include_in_schema=False)
def console(app: App) -> RedirectResponse:
    return RedirectResponse(_console_url(app))


@router.post("/console/links", include_in_schema=False)
def console_link(app: App) -> ConsoleLink:
    """Signs in with the caller's own token, so it gives them nothing that they lacked."""
    return ConsoleLink(url=links.make(app.redis, _console_url(app), app.caller.digest))


def _console_url(app: App) -> str:
    if app.settings.console_url:
        return app.settings.console_url
    if (pulse := heartbeat.read(app.redis, "console")).ok:
        return pulse.detail
    raise Unavailable("the console is not running; see `wikifact status`")
