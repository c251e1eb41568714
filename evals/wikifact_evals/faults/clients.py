"""Clients that send claims, retry with the same key until answered, and record what they saw.

One more answers the questions that their claims open.
"""

import queue
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import httpx2

from wikifact_evals.faults.claims import Known, Order, choice, statements

# Outcomes after which the request's first fact says what the claim said.
ACCEPTED = ("created", "confirmed", "refined", "corrected")

_AT_ONCE = 2
_ANSWERS_AT_ONCE = 10
_WAIT_SECONDS = 5
_RETRY_SECONDS = 0.5


class Ending(NamedTuple):
    status: str
    outcome: str | None
    fact_ids: list[str]

    @classmethod
    def of(cls, request: dict[str, Any]) -> Self:
        return cls(request["status"], request["outcome"], request["fact_ids"])


@dataclass
class Sent:
    wiki: str
    body: dict[str, Any]
    # The id in each acknowledgement. There are several if it was sent again.
    ids: list[str] = field(default_factory=list)
    ending: Ending | None = None

    def saw_end(self, request: dict[str, Any], known: Known) -> None:
        self.ending = Ending.of(request)
        for one in request["parts"] or [request]:
            for stated in statements(one["claim"]) if one["outcome"] in ACCEPTED else ():
                known[self.wiki, *stated.subject] = (one["fact_ids"][0], stated.value)


@dataclass(frozen=True)
class Pause:
    """A worker that was stopped while it held a wiki, and woken after another had served it."""

    process: str
    wiki_id: int
    # The last event that had been committed in that wiki when it was stopped.
    after: int


@dataclass
class Records:
    wikis: list[str]
    sent: list[Sent] = field(default_factory=list)
    # The requests that carry the reader's answers.
    answers: list[str] = field(default_factory=list)
    pauses: list[Pause] = field(default_factory=list)


class _Stopped(Exception):
    pass


class Clients:
    def __init__(self, url: str, token: str, records: Records) -> None:
        self._url, self._records = url, records
        self._headers = {"Authorization": f"Bearer {token}"}
        self._orders: queue.Queue[Order] = queue.Queue()
        self._known: Known = {}
        self._stopped = threading.Event()
        self._setbacks: list[str] = []

    @contextmanager
    def running(self, count: int) -> Iterator[None]:
        with ThreadPoolExecutor(count + 1) as pool:
            clients = [pool.submit(self._serve) for _ in range(count)]
            clients.append(pool.submit(self._answer_questions))
            try:
                yield
            finally:
                self._stopped.set()
        for client in clients:
            client.result()

    def give(self, orders: Iterable[Order]) -> None:
        for order in orders:
            self._orders.put(order)

    @property
    def unsent(self) -> int:
        return self._orders.qsize()

    @property
    def unfinished(self) -> int:
        return self._orders.unfinished_tasks

    @property
    def setbacks(self) -> dict[str, int]:
        """How many calls had to be made again, by what went wrong."""
        return dict(Counter(self._setbacks))

    def _connect(self) -> httpx2.Client:
        return httpx2.Client(
            base_url=f"{self._url}/api/v1/wikis",
            headers=self._headers,
            timeout=_WAIT_SECONDS + 10,
            trust_env=False,
        )

    def _answer_questions(self) -> None:
        with self._connect() as http, suppress(_Stopped):
            while not self._stopped.wait(_RETRY_SECONDS):
                for wiki in self._records.wikis:
                    listed = self._call(http, "GET", f"/{wiki}/questions?limit={_ANSWERS_AT_ONCE}")
                    if listed and listed["questions"]:
                        given = [
                            {"question": q["id"], "choice": choice(q)} for q in listed["questions"]
                        ]
                        path = f"/{wiki}/answers?wait={_WAIT_SECONDS}"
                        if request := self._call(http, "POST", path, {"answers": given}):
                            self._records.answers.append(request["id"])

    def _serve(self) -> None:
        with self._connect() as http, suppress(_Stopped):
            while not self._stopped.is_set():
                under_way: list[Sent] = []
                with suppress(queue.Empty):
                    while len(under_way) < _AT_ONCE:
                        under_way.append(self._send(http, self._orders.get(timeout=0.1)))
                for sent in under_way:
                    self._follow(http, sent)
                    self._orders.task_done()

    def _send(self, http: httpx2.Client, order: Order) -> Sent:
        sent = Sent(order.wiki, order.body(self._known))
        self._records.sent.append(sent)
        for _ in range(1 + order.twice):
            if request := self._call(http, "POST", f"/{sent.wiki}/requests", sent.body):
                sent.ids.append(request["id"])
        return sent

    def _follow(self, http: httpx2.Client, sent: Sent) -> None:
        for request_id in sent.ids[:1]:
            path = f"/{sent.wiki}/requests/{request_id}?wait={_WAIT_SECONDS}"
            while request := self._call(http, "GET", path):
                if request["status"] in ("done", "failed"):
                    sent.saw_end(request, self._known)
                    return

    def _call(self, http: httpx2.Client, method: str, path: str, body: object = None) -> Any:
        """The answer, or None for a refusal that no retry would change."""
        while not self._stopped.is_set():
            try:
                response = http.request(method, path, json=body)
            except httpx2.TransportError:
                self._setbacks.append("no answer")
            else:
                if response.is_success:
                    return response.json()
                self._setbacks.append(f"HTTP {response.status_code}")
                if response.is_client_error and response.status_code != 429:
                    return None
            self._stopped.wait(_RETRY_SECONDS)
        raise _Stopped
