import inspect
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from unittest.mock import Mock

import httpx2
import pytest
from pydantic import BaseModel
from starlette.routing import Match, compile_path

from wikifact import errors
from wikifact.client import Client
from wikifact.domain.drafts import NewDraft
from wikifact.domain.overview import Delivery
from wikifact.settings import Settings
from wikifact_gateway.app import create_app


@pytest.fixture
def answering(monkeypatch, tmp_path):
    """Makes a client whose every call is answered by a function."""
    real = httpx2.Client

    def client(answer):
        transport = httpx2.MockTransport(answer)
        monkeypatch.setattr(httpx2, "Client", lambda **_: real(transport=transport))
        return Client(Settings(home=tmp_path, url="http://127.0.0.1:1"), patience=0)

    return client


def methods(owner):
    for name, member in inspect.getmembers(type(owner)):
        if isinstance(member, cached_property):
            yield from methods(getattr(owner, name))
        elif inspect.isfunction(member) and not name.startswith("_") and name != "call":
            yield getattr(owner, name)


def argument(name, kind):
    if kind is str:
        return f"{name[0]}_7k2m9q4x0abc" if name.endswith("_id") else "shop"
    if kind == Sequence[NewDraft]:
        return [NewDraft.model_construct(target="wiki", observed_at=datetime.now(UTC))]
    if kind is Delivery:
        return Delivery.model_construct(fact_ids=["f_7k2m9q4x0abc"])
    is_model = inspect.isclass(kind) and issubclass(kind, BaseModel)
    return kind.model_construct() if is_model else io.BytesIO()


def test_the_client_reaches_every_operation_of_the_openapi_document_and_only_routes(answering):
    seen = set()

    def refuse(request):
        seen.add((request.method, request.url.path))
        return httpx2.Response(409, json={"detail": "seen"})

    for method in methods(answering(refuse)):
        needed = [p for p in inspect.signature(method).parameters.values() if p.default is p.empty]
        with suppress(errors.Conflict):
            result = method(*(argument(p.name, p.annotation) for p in needed))
            if isinstance(result, Iterator):
                next(result)

    app = create_app(Mock())
    operations = [
        (verb.upper(), template)
        for template, item in app.openapi()["paths"].items()
        for verb in item
    ]
    unreached = [
        (verb, template)
        for verb, template in operations
        if not any(used == verb and compile_path(template)[0].match(path) for used, path in seen)
    ]
    # Against the routes, since the document leaves out itself and the console's link.
    calls = [{"type": "http", "method": verb, "path": path, "headers": []} for verb, path in seen]
    unknown = [c for c in calls if not any(r.matches(c)[0] is Match.FULL for r in app.routes)]
    assert operations
    assert (unreached, unknown) == ([], [])


@pytest.mark.parametrize(
    "call",
    [Client.wikis, Client.checkup, Client.health, lambda c: c.export("shop", io.BytesIO())],
)
@pytest.mark.parametrize(
    ("status", "body", "error", "words"),
    [
        (403, {"detail": "not yours"}, errors.Forbidden, "not yours"),
        (502, ["a proxy's own"], errors.WikiFactError, "not as WikiFact does"),
    ],
)
def test_every_kind_of_call_raises_a_refusal_alike(answering, call, status, body, error, words):
    with pytest.raises(error, match=words):
        call(answering(lambda _: httpx2.Response(status, json=body)))
