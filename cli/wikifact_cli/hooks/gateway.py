"""Reads from the gateway, within a deadline. No answer is None, whatever its cause."""

import json
import socket
import threading
from contextlib import suppress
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


def questions(
    wiki: str, paths: list[str], conversation: str | None, limit: int
) -> list[dict[str, Any]] | None:
    query: dict[str, object] = {"path": paths, "conversation": conversation or [], "limit": limit}
    return _get(f"/{quote(wiki)}/questions", query, "questions")


def _get(path: str, query: dict[str, object], field: str) -> list[dict[str, Any]] | None:
    url = f"{environment.gateway_url()}/api/v1/wikis{path}"
    hung = state.path_for("hung", url)
    if state.written_within(hung, _REST_SECONDS):
        return None
    answers = []

    def ask() -> None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            answers.append(json.loads(_fetch(url, query))[field])

    # A socket's timeout covers neither a name lookup nor an answer that trickles in.
    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(environment.wait_seconds())
    if asking.is_alive():
        state.append(hung, "")
    return answers[0] if answers else None


def _fetch(url: str, query: dict[str, object]) -> bytes:
    """The body of a 200 answer. With no proxy or redirect, a prompt goes only to the gateway.

    Importing http.client would take a fifth of a hook's time. HTTP/1.0 needs no such library,
    since its body is never chunked and ends with the connection.
    """
    parts, token = urlsplit(url), environment.setting("TOKEN").strip()
    host, secure = parts.hostname, parts.scheme == "https"
    if not host:
        raise ValueError(f"{url} names no host")
    lines = [f"GET {parts.path}?{urlencode(query, doseq=True)} HTTP/1.0", f"Host: {parts.netloc}"]
    lines += [f"Authorization: Bearer {token}"] if token else []
    connection = socket.create_connection((host, parts.port or (443 if secure else 80)))
    if secure:
        import ssl

        connection = ssl.create_default_context().wrap_socket(connection, server_hostname=host)
    with connection, connection.makefile("rb") as answer:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        head, _, body = answer.read(_ANSWER_BYTES).partition(b"\r\n\r\n")
    if head.split()[1] != b"200":
        raise ConnectionError(f"{url} refused")
    return body
