"""Reads from the gateway, within a deadline. No answer is None, whatever its cause."""

import json
import threading
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from wikifact_cli.hooks import environment, state

_REST_SECONDS = 60
_ANSWER_BYTES = 4 * 1024**2


def wikis() -> list[str] | None:
    """Unlike /healthz, this shows that the database answers and the token is good."""
    listed = _get("", {}, "wikis")
    return None if listed is None else [wiki["name"] for wiki in listed]


def search(wiki: str, query: str, limit: int) -> list[dict[str, Any]] | None:
    return _get(f"/{quote(wiki)}/search", {"q": query, "limit": limit, "log": "false"}, "hits")


def _get(path: str, query: dict[str, object], field: str) -> list[dict[str, Any]] | None:
    url = f"{environment.gateway_url()}/api/v1/wikis{path}"
    hung = state.path_for("hung", url)
    if state.written_within(hung, _REST_SECONDS):
        return None
    # Imported before the clock starts, and only by the hooks that ask.
    from http.client import HTTPConnection, HTTPException, HTTPSConnection

    parts, token = urlsplit(url), environment.setting("TOKEN")
    answers = []

    def ask() -> None:
        # http.client uses no proxy and follows no redirect, so a prompt goes only to the gateway.
        connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        with (
            suppress(OSError, HTTPException, ValueError, LookupError, TypeError),
            closing(connect(parts.netloc)) as connection,
        ):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            connection.request("GET", f"{parts.path}?{urlencode(query)}", headers=headers)
            with connection.getresponse() as response:
                if response.status == 200:
                    answers.append(json.loads(response.read(_ANSWER_BYTES))[field])

    # A socket's timeout covers neither a name lookup nor an answer that trickles in.
    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(environment.wait_seconds())
    if asking.is_alive():
        state.append(hung, "")
    return answers[0] if answers else None
