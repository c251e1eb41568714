"""The routes that list, read, retry and undo requests."""

from fastapi import APIRouter

from wikifact.domain.requests import RequestList, RequestListing
from wikifact.domain.views import RequestView
from wikifact.usecases import requests
from wikifact_gateway.routes import InQuery, SignedIn, Wait, waited

router = APIRouter(prefix="/api/v1/wikis")


@router.get("/{wiki}/requests")
def list_requests(context: SignedIn, wiki: str, listing: InQuery[RequestListing]) -> RequestList:
    """Newest first. A request's own route has its parts and its trace."""
    return requests.list_requests(context, wiki, listing)


@router.get("/{wiki}/requests/{request_id}")
async def get_request(context: SignedIn, wiki: str, request_id: str, wait: Wait = 0) -> RequestView:
    """One request, with its verdict, its parts and its trace."""
    return await waited(context, wait, requests.get_request, wiki, request_id)


@router.post("/{wiki}/requests/{request_id}/retry")
async def retry(context: SignedIn, wiki: str, request_id: str, wait: Wait = 0) -> RequestView:
    """Put a failed request, or its failed parts, back in line."""
    return await waited(context, wait, requests.retry, wiki, request_id)


@router.post("/{wiki}/requests/{request_id}/undo")
async def undo(context: SignedIn, wiki: str, request_id: str, wait: Wait = 0) -> RequestView:
    """Take back a request with its parts, or one part. 409 if a later change rests on it."""
    return await waited(context, wait, requests.undo, wiki, request_id)
