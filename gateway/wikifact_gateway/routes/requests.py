"""The route that undoes a request."""

from functools import partial

from fastapi import APIRouter

from wikifact.domain.views import RequestView
from wikifact.usecases import requests
from wikifact_gateway.auth import App
from wikifact_gateway.routes.facts import Wait, waited

router = APIRouter(prefix="/api/v1/wikis/{wiki}")


@router.post("/requests/{request_id}/undo")
async def undo(app: App, wiki: str, request_id: str, wait: Wait = 0) -> RequestView:
    """Take back a request with its parts, or one part. 409 if a later change rests on it."""
    return await waited(app, wait, partial(requests.undo, app), wiki, request_id)
