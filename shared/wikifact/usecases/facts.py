"""Reads facts, and files an admin's decisions on them."""

from wikifact import queue
from wikifact.context import UseCases, screen
from wikifact.domain.ids import parse_id
from wikifact.domain.inputs import Retraction, Reversion
from wikifact.domain.requests import RequestKind
from wikifact.domain.views import RequestView
from wikifact.errors import Conflict
from wikifact.safety.secrets import masked
from wikifact.store import overview


def retract(app: UseCases, wiki: str, fact_id: str, asked: Retraction) -> RequestView:
    return _overrule(app, wiki, "retract", fact_id, asked)


def revert(app: UseCases, wiki: str, fact_id: str, asked: Reversion) -> RequestView:
    return _overrule(app, wiki, "revert", fact_id, asked)


def _overrule(
    app: UseCases, wiki: str, kind: RequestKind, fact_id: str, asked: Retraction | Reversion
) -> RequestView:
    screen(app.database, app.allow(wiki, "admin"), asked)
    fact_id = parse_id(fact_id)
    payload = {"fact": fact_id, **masked(asked).model_dump()}
    return app.file(wiki, "admin", kind, payload, about=[fact_id])


def retry(app: UseCases, wiki: str, request_id: str) -> RequestView:
    """Put a failed request, or its failed parts, back in line.

    It stays the same request, with the same time of arrival: a copy's evidence would pass for
    newer than all that the wiki has learned since.
    """
    name = app.allow(wiki, "admin")
    request = app.request(name, request_id)
    with app.database.connect() as db:
        if not overview.reopen_failed(db, request.id, app.caller.name):
            raise Conflict(f"{request.id} is {request.status}; only what failed can be retried")
    queue.notify(app.redis, name)
    return app.request(name, request.id)
