"""Reads from the gateway, within a deadline. No answer is None, whatever its cause."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

from wikifact import own_gateway
from wikifact.domain import limits
from wikifact.errors import Unavailable
from wikifact_cli.hooks import environment, state

_REST_SECONDS = 60
_COUNT_SECONDS = 0.2


def wikis() -> list[str] | None:
    """Unlike /healthz, this shows that the database answers and the token is good."""
    listed = _ask("", {}, "wikis")
    if listed is None:
        return None
    every = listed["wikis"]
    return [name for wiki in every for name in (wiki["name"], *wiki.get("former_names", ()))]


def search(wiki: str, query: str, limit: int, **more: object) -> dict[str, Any] | None:
    asked = {"q": query, "limit": limit, "log": "false", "quotes": "true", **more}
    in_body = "error" in more or len(query) > limits.QUERY_CHARS
    return _ask(f"/{quote(wiki)}/search", asked, "hits", in_body)


def questions(
    wiki: str, paths: list[str], conversation: str | None, limit: int
) -> list[dict[str, Any]] | None:
    query: dict[str, object] = {"path": paths, "conversation": conversation or [], "limit": limit}
    listed = _ask(f"/{quote(wiki)}/questions", query, "questions")
    return None if listed is None else listed["questions"]


def count_served(wiki: str, route: str, fact_ids: list[str], shown: str) -> None:
    """`route` is prompt_hook, file_hook or error_hook. The gateway answers from memory."""
    if fact_ids:
        body = json.dumps({"route": route, "fact_ids": fact_ids, "characters": len(shown)})
        with suppress(Unavailable, OSError):
            gateway = own_gateway.from_environment()
            gateway.call(f"/api/v1/wikis/{quote(wiki)}/served", _COUNT_SECONDS, body.encode())


def _ask(
    path: str, query: dict[str, object], field: str, in_body: bool = False
) -> dict[str, Any] | None:
    """The answer, if it has that field."""
    try:
        gateway = own_gateway.from_environment()
    except Unavailable:
        return None
    route = f"/api/v1/wikis{path}"
    hung = state.path_for("hung", gateway.url + route)
    if state.written_within(hung, _REST_SECONDS):
        return None
    try:
        asked = route if in_body else f"{route}?{urlencode(query, doseq=True)}"
        sent = json.dumps(query).encode() if in_body else None
        status, body = gateway.call(asked, environment.wait_seconds(), sent)
    except TimeoutError:
        state.append(hung, "")
        return None
    except OSError:
        return None
    with suppress(ValueError, LookupError, TypeError):
        answer: dict[str, Any] = json.loads(body)
        return answer if status == 200 and isinstance(answer[field], list) else None
    return None
