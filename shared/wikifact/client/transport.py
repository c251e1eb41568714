"""How a call reaches the gateway: its path and token, its time limit, and its errors."""

import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import BaseModel

from wikifact import errors
from wikifact.domain import limits
from wikifact.domain.ids import parse_id, wiki_name
from wikifact.domain.views import RequestView
from wikifact.settings import Settings

M = TypeVar("M", bound=BaseModel)
WIKIS = "/api/v1/wikis"
READ_SECONDS = 30
WRITE_SECONDS = limits.WAIT_SECONDS + 60
ASK_SECONDS = 5.0
_UNANSWERED_ASKS = 3
_ERRORS = {error.status: error for error in errors.WikiFactError.__subclasses__()}


class NoAnswer(errors.Unavailable):
    """The gateway took the call, and its time ran out."""


def wiki_path(wiki: str, collection: str = "", item: str | None = None, action: str = "") -> str:
    parts = [wiki_name(wiki), collection, "" if item is None else parse_id(item), action]
    return "".join(f"/{quote(part)}" for part in parts if part)


class Transport:
    def __init__(self, settings: Settings | None = None, patience: float = 600) -> None:
        self.patience = patience
        self.settings = settings or Settings()
        self._http = _connections()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def call(
        self,
        answer: type[M],
        method: str,
        path: str,
        query: BaseModel | None = None,
        body: BaseModel | None = None,
    ) -> M:
        """`path` is below `WIKIS`."""
        deadline = time.monotonic() + self.patience
        # A read takes no longer than it asks to wait.
        wait = float(httpx2.QueryParams(path.partition("?")[2]).get("wait", 0))
        seconds = wait + (READ_SECONDS if method == "GET" else WRITE_SECONDS)
        while True:
            try:
                return self._read(answer, method, WIKIS + path, seconds, query, body)
            except errors.TooBusy as refusal:
                if time.monotonic() + refusal.retry_seconds > deadline:
                    raise
                time.sleep(refusal.retry_seconds)

    def request(self, wiki: str, request_id: str, wait: float = 0) -> RequestView:
        deadline = time.monotonic() + wait
        path = wiki_path(wiki, "requests", request_id)
        while True:
            left = min(max(deadline - time.monotonic(), 0), limits.WAIT_SECONDS)
            request = self.call(RequestView, "GET", f"{path}?wait={left:.3f}")
            if request.finished or time.monotonic() >= deadline:
                return request

    def finished(self, wiki: str, request_id: str) -> bool:
        return self.request(wiki, request_id).finished

    def _read(
        self,
        answer: type[M],
        method: str,
        route: str,
        seconds: float | None,
        query: BaseModel | None = None,
        body: BaseModel | Iterable[bytes] | None = None,
    ) -> M:
        with self._send(method, route, seconds, query, body) as response:
            if response.is_success:
                with suppress(ValueError):
                    return answer.model_validate_json(response.read())
            raise self._refusal(response)

    @contextmanager
    def _send(
        self,
        method: str,
        route: str,
        seconds: float | None,
        query: BaseModel | None = None,
        body: BaseModel | Iterable[bytes] | None = None,
    ) -> Iterator[httpx2.Response]:
        """Streams both ways. Without `seconds`, only a hang ends the call."""
        # Looked up on each call: a long-lived client may start before the stack does.
        gateway = self.settings.gateway()
        url, http, extensions = gateway.url, self._http, {}
        chunks = None if isinstance(body, BaseModel) else body
        try:
            with ExitStack() as call:
                if seconds is None:
                    extensions["trace"] = call.enter_context(_ended_by_a_hang(url))
                    # The trace sees only a new connection.
                    http = call.enter_context(_connections())
                stream = http.stream(
                    method,
                    url + route,
                    headers=gateway.headers
                    | ({"Content-Type": "application/jsonl"} if chunks else {}),
                    params=_fields(query),
                    json=_fields(body),
                    content=chunks,
                    timeout=httpx2.Timeout(seconds, connect=3),
                    extensions=extensions,
                )
                yield call.enter_context(stream)
        except (httpx2.TransportError, httpx2.InvalidURL) as error:
            raise _unavailable(url, seconds, error) from error

    def _chunks(self, route: str, seconds: float | None) -> Iterator[bytes]:
        with self._send("GET", route, seconds) as response:
            if not response.is_success:
                raise self._refusal(response)
            yield from response.iter_bytes()

    def _refusal(self, response: httpx2.Response) -> errors.WikiFactError:
        response.read()
        status, retry = response.status_code, response.headers.get("retry-after", "")
        detail = f"{self.settings.gateway_url()} answered {status}, but not as WikiFact does"
        if not response.is_success:
            with suppress(ValueError, KeyError, TypeError):
                detail = response.json()["detail"]
        if status == errors.TooBusy.status and retry.isdecimal():
            return errors.TooBusy(detail, int(retry))
        return _ERRORS.get(status, errors.WikiFactError)(detail)


class Namespace:
    """A part of `Client`, such as `Client.pages`."""

    def __init__(self, transport: Transport) -> None:
        self._call, self._request = transport.call, transport.request


def _connections() -> httpx2.Client:
    # A proxy from the environment cannot reach a gateway on loopback.
    return httpx2.Client(trust_env=False)


def _fields(given: object) -> dict[str, Any] | None:
    if isinstance(given, BaseModel):
        return given.model_dump(mode="json", exclude_defaults=True)
    return None


def _unavailable(url: str, seconds: float | None, error: Exception) -> errors.Unavailable:
    if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout):
        return NoAnswer(
            f"the gateway at {url} took the call and gave no answer in {seconds or 0:.0f} s;"
            " see `wikifact status`"
        )
    unreached = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.InvalidURL)
    if seconds is None and not unreached:
        return errors.Unavailable(f"the call to {url} broke off ({error})")
    return errors.Unavailable(
        f"no WikiFact answers at {url} ({error}); start it with `wikifact up --detach`,"
        " or set WIKIFACT_URL"
    )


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
