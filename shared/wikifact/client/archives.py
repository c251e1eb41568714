"""A client's calls to the upkeep routes."""

import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

import httpx2

from wikifact import errors
from wikifact.client import wiki_path
from wikifact.domain.archives import Imported, Purge, Purged
from wikifact.domain.health import Checkup
from wikifact.settings import Settings

_ERRORS = {error.status: error for error in errors.WikiFactError.__subclasses__()}
ASK_SECONDS = 5.0
_UNANSWERED_ASKS = 3


def export(settings: Settings, wiki: str, file: IO[bytes]) -> None:
    with _call(settings, "GET", "/wikis" + wiki_path(wiki, "archive")) as response:
        for chunk in response.iter_bytes():
            file.write(chunk)


def import_archive(settings: Settings, wiki: str, chunks: Iterable[bytes]) -> Imported:
    path = "/wikis" + wiki_path(wiki, "archive")
    with _call(settings, "POST", path, chunks, "application/jsonl") as response:
        return Imported.model_validate_json(response.read())


def purge(settings: Settings, wiki: str, asked: Purge) -> Purged:
    body = asked.model_dump_json().encode()
    with _call(settings, "POST", "/wikis" + wiki_path(wiki, "purge"), body) as response:
        return Purged.model_validate_json(response.read())


def checkup(settings: Settings) -> Checkup:
    with _call(settings, "GET", "/checkup") as response:
        return Checkup.model_validate_json(response.read())


@contextmanager
def _call(
    settings: Settings,
    method: str,
    path: str,
    body: bytes | Iterable[bytes] | None = None,
    media_type: str = "application/json",
) -> Iterator[httpx2.Response]:
    """Streams both ways. These calls go through a whole wiki, so only a hang ends them."""
    gateway = settings.gateway()
    url = gateway.url
    try:
        with (
            _ended_by_a_hang(url) as trace,
            httpx2.Client(trust_env=False) as http,
            http.stream(
                method,
                f"{url}/api/v1{path}",
                content=body,
                headers=gateway.headers | {"Content-Type": media_type},
                timeout=httpx2.Timeout(None, connect=3),
                extensions={"trace": trace},
            ) as response,
        ):
            if not response.is_success:
                response.read()
                raise _refusal(url, response)
            yield response
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
        raise errors.Unavailable(
            f"no WikiFact answers at {url} ({error}); start it with `wikifact up --detach`,"
            " or set WIKIFACT_URL"
        ) from error
    except httpx2.TransportError as error:
        raise errors.Unavailable(f"the call to {url} broke off ({error})") from error


@contextmanager
def _ended_by_a_hang(url: str) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """Yields a trace that learns the call's socket, to shut it if the gateway goes silent."""
    over, hung = threading.Event(), threading.Event()

    def watch(line: socket.socket) -> None:
        unanswered = 0
        while unanswered < _UNANSWERED_ASKS:
            if over.wait(ASK_SECONDS):
                return
            try:
                httpx2.get(f"{url}/healthz", timeout=ASK_SECONDS, trust_env=False)
                unanswered = 0
            except httpx2.TransportError:
                unanswered += 1
        hung.set()
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)

    def trace(event: str, details: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            # A duplicate, since TLS takes the socket over.
            line = lines.enter_context(details["return_value"].get_extra_info("socket").dup())
            threading.Thread(target=watch, args=(line,), daemon=True).start()

    with ExitStack() as lines:
        try:
            yield trace
        except httpx2.TransportError as error:
            if hung.is_set():
                raise errors.Unavailable(
                    f"the gateway at {url} has stopped answering; see `wikifact status`"
                ) from error
            raise
        finally:
            over.set()


def _refusal(url: str, response: httpx2.Response) -> errors.WikiFactError:
    try:
        detail = response.json()["detail"]
    except (ValueError, KeyError, TypeError):
        detail = f"{url} answered {response.status_code}, but not as WikiFact does"
    return _ERRORS.get(response.status_code, errors.WikiFactError)(detail)
