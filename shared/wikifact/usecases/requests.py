"""Reads requests, retries those that failed, and files the undoing of one."""

from wikifact import queue
from wikifact.context import Context
from wikifact.domain import commands
from wikifact.domain.ids import parse_id
from wikifact.domain.requests import RequestList, RequestListing, Sent
from wikifact.domain.undo import check_caller
from wikifact.domain.views import RequestView
from wikifact.errors import Conflict
from wikifact.store import requests
from wikifact.store import undo as undoing


def get_request(context: Context, wiki: str, request_id: str) -> RequestView:
    return context.wait(wiki, parse_id(request_id), 0)


def list_requests(context: Context, wiki: str, listing: RequestListing) -> RequestList:
    with context.database.connect() as db:
        return requests.listing(db, context.existing(db, wiki).id, listing)


def as_sent(context: Context, wiki: str, request_id: str) -> Sent:
    context.finished(wiki, request_id)
    with context.database.connect() as db:
        return requests.as_sent(db, request_id)


def subjects(context: Context, wiki: str, request_ids: list[str]) -> dict[str, str | None]:
    with context.database.connect() as db:
        return requests.subjects(db, context.existing(db, wiki).id, request_ids)


def retry(context: Context, wiki: str, request_id: str) -> RequestView:
    """Put a failed request, or its failed parts, back in line.

    It stays the same request, with the same time of arrival: a copy's evidence would pass for
    newer than all that the wiki has learned since.
    """
    name = context.allow(wiki, "admin")
    request = get_request(context, name, request_id)
    with context.database.connect() as db:
        if not requests.reopen_failed(db, request.id, context.caller.name):
            raise Conflict(f"{request.id} is {request.status}; only what failed can be retried")
    queue.notify(context.redis, name)
    return get_request(context, name, request.id)


def undo(context: Context, wiki: str, request_id: str) -> RequestView:
    """Raises Conflict if it cannot be undone now. The worker checks that again."""
    name, request_id = context.allow(wiki, "write"), parse_id(request_id)
    # For its refusal of a request that is not this wiki's.
    context.finished(name, request_id)
    with context.database.connect() as db:
        check_caller(context.caller, *undoing.sender(db, request_id))
        family = undoing.family(db, request_id)
        undoing.check_undoable(family)
        undoing.check_nothing_rests_on(db, family)
        undoing.page_edit(db, context.existing(db, name, "write").id, family)
    return context.enqueue(
        name, commands.UndoRequest(request=request_id), background=family.is_large
    )
