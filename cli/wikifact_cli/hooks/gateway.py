"""Reads from the gateway, within a deadline. No answer is None, whatever its cause."""

import json
import threading
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from wikifact.errors import Unavailable
from wikifact_cli.hooks import environment, state

_REST_SECONDS = 60
_ANSWER_BYTES = 4 * 1024**2


def wikis() -> list[str] | None:
    """Unlike /healthz, this shows that the database answers and the token is good."""
    listed = _get("", {}, "wikis")
    return None if listed is None else [wiki["name"] for wiki in listed]


def search(wiki: str, query: str, limit: int) -> list[dict[str, Any]] | None:
    return _get(f"/{quote(wiki)}/search", {"q": query, "limit": limit, "log": "false"}, "hits")


def questions(
    wiki: str, paths: list[str], conversation: str | None, limit: int
) -> list[dict[str, Any]] | None:
    query: dict[str, object] = {"path": paths, "conversation": conversation or [], "limit": limit}
    return _get(f"/{quote(wiki)}/questions", query, "questions")


def _get(path: str, query: dict[str, object], field: str) -> list[dict[str, Any]] | None:
    try:
        gateway = environment.gateway()
    except Unavailable:
        return None
    url = f"{gateway.url}/api/v1/wikis{path}"
    hung = state.path_for("hung", url)
    if state.written_within(hung, _REST_SECONDS):
        return None
    # Only a hook that calls pays for this import, and not out of the gateway's time.
    from http.client import HTTPException

    answers = []

    def ask() -> None:
        with suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
            answers.append(json.loads(_fetch(url, query, gateway.headers))[field])

    # A socket's timeout covers neither a name lookup nor an answer that trickles in.
    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(environment.wait_seconds())
    if asking.is_alive():
        state.append(hung, "")
    return answers[0] if answers else None


def _fetch(url: str, query: dict[str, object], headers: dict[str, str]) -> bytes:
    """The body of a 200 answer. With no proxy or redirect, a prompt goes only to the gateway."""
    from http.client import HTTPConnection, HTTPSConnection

    parts = urlsplit(url)
    if not parts.hostname:
        raise ValueError(f"{url} names no host")
    connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    with closing(connect(parts.hostname, parts.port or connect.default_port)) as connection:
        connection.request("GET", f"{parts.path}?{urlencode(query, doseq=True)}", headers=headers)
        with connection.getresponse() as answer:
            if answer.status != 200:
                raise ConnectionError(f"{url} refused")
            return answer.read(_ANSWER_BYTES)
