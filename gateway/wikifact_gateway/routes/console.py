"""The way to the console, and the links that sign in to it."""

from fastapi import APIRouter
from fastapi.responses import RedirectResponse

from wikifact import heartbeat
from wikifact.domain.access import ConsoleLink
from wikifact.errors import Unavailable
from wikifact.usecases.console import make
from wikifact_gateway.routes import SignedIn

router = APIRouter()


@router.get("/console", include_in_schema=False)
@router.get("/console/", include_in_schema=False)
def console(context: SignedIn) -> RedirectResponse:
    return RedirectResponse(_console_url(context))


@router.post("/console/links", include_in_schema=False)
def console_link(context: SignedIn) -> ConsoleLink:
    """Signs in with the caller's own token, so it gives them nothing that they lacked."""
    return ConsoleLink(url=make(context.redis, _console_url(context), context.caller.digest))


def _console_url(context: SignedIn) -> str:
    if context.settings.console_url:
        return context.settings.console_url
    if (pulse := heartbeat.read(context.redis, "console")).ok:
        return pulse.detail
    raise Unavailable("the console is not running; see `wikifact status`")
