"""A Python client of the gateway's REST routes."""

import time
from collections.abc import Iterator
from typing import Self, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import BaseModel

from wikifact import errors
from wikifact.domain import limits
from wikifact.domain.access import ConsoleLink
from wikifact.domain.documents import Document
from wikifact.domain.ids import parse_id, wiki_name
from wikifact.domain.inputs import Import, Keep, Listing, Search, Submission
from wikifact.domain.questions import Answers, QuestionList, QuestionListing
from wikifact.domain.verification import Findings, Quote, QuoteList, QuoteListing
from wikifact.domain.views import (
    FactDetail,
    FactList,
    FactView,
    RequestView,
    SearchResult,
    WikiList,
)
from wikifact.settings import Settings

M = TypeVar("M", bound=BaseModel)
_ERRORS = {error.status: error for error in errors.WikiFactError.__subclasses__()}
_READ_SECONDS = 30
_WRITE_SECONDS = limits.WAIT_SECONDS + 60


class Client:
    """`wait` is how many seconds to wait for a request to finish, and may be `math.inf`.

    A call that a limit refuses is sent again when the gateway says, for up to `patience` seconds.
    """

    def __init__(self, settings: Settings | None = None, patience: float = 600) -> None:
        self.patience = patience
        self.settings = settings or Settings()
        # A proxy from the environment cannot reach a gateway on loopback.
        self._http = httpx2.Client(trust_env=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def search(self, wiki: str, asked: Search) -> SearchResult:
        return self.call(SearchResult, "GET", wiki_path(wiki, "search"), query=asked)

    def fact(self, wiki: str, fact_id: str) -> FactDetail:
        return self.call(FactDetail, "GET", wiki_path(wiki, "facts", fact_id))

    def facts(self, wiki: str, listing: Listing) -> FactList:
        return self.call(FactList, "GET", wiki_path(wiki, "facts"), query=listing)

    def all_facts(self, wiki: str, listing: Listing | None = None) -> Iterator[FactView]:
        asked = Listing(status=listing.status if listing else None, limit=limits.PAGE_FACTS)
        while True:
            page = self.facts(wiki, asked)
            yield from page.facts
            if page.next is None:
                return
            asked.cursor = page.next

    def wikis(self) -> WikiList:
        return self.call(WikiList, "GET", "")

    def delete(self, wiki: str) -> WikiList:
        return self.call(WikiList, "DELETE", wiki_path(wiki, "").rstrip("/"))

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

    def submit(self, wiki: str, submission: Submission, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "requests"), submission, wait)

    def import_facts(self, wiki: str, batch: Import, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "import"), batch, wait)

    def keep(self, wiki: str, fact_id: str, choice: Keep, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "facts", fact_id) + "/keep", choice, wait)

    def cleanup(self, wiki: str, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "cleanup"), None, wait)

    def rejudge(self, wiki: str, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "rejudge"), None, wait)

    def undo(self, wiki: str, request_id: str, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "requests", request_id) + "/undo", None, wait)

    def ingest(self, wiki: str, document: Document, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "ingest"), document, wait)

    def questions(self, wiki: str, listing: QuestionListing | None = None) -> QuestionList:
        return self.call(QuestionList, "GET", wiki_path(wiki, "questions"), query=listing)

    def answer(self, wiki: str, answers: Answers, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "answers"), answers, wait)

    def quotes(self, wiki: str, listing: QuoteListing | None = None) -> Iterator[Quote]:
        asked = (listing or QuoteListing()).model_copy(update={"limit": limits.PAGE_FACTS})
        while True:
            page = self.call(QuoteList, "GET", wiki_path(wiki, "quotes"), query=asked)
            yield from page.quotes
            if page.next is None:
                return
            asked.cursor = page.next

    def verify(self, wiki: str, findings: Findings, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "verify"), findings, wait)

    def console_link(self) -> ConsoleLink:
        return self._call(ConsoleLink, "POST", "/console/links", None, None)

    def _file(self, wiki: str, path: str, body: BaseModel | None, wait: float) -> RequestView:
        filed = self.call(RequestView, "POST", path, body=body)
        return self.request(wiki, filed.id, wait) if wait else filed

    def call(
        self,
        answer: type[M],
        method: str,
        path: str,
        query: BaseModel | None = None,
        body: BaseModel | None = None,
    ) -> M:
        deadline = time.monotonic() + self.patience
        while True:
            try:
                return self._call(answer, method, f"/api/v1/wikis{path}", query, body)
            except errors.TooBusy as refusal:
                if time.monotonic() + refusal.retry_seconds > deadline:
                    raise
                time.sleep(refusal.retry_seconds)

    def _call(
        self,
        answer: type[M],
        method: str,
        path: str,
        query: BaseModel | None,
        body: BaseModel | None,
    ) -> M:
        # Looked up on each call: a long-lived client may start before the stack does.
        gateway = self.settings.gateway()
        url = gateway.url
        # A read takes no longer than it asks to wait. Other calls may go through a whole wiki.
        wait = float(httpx2.QueryParams(path.partition("?")[2]).get("wait", 0))
        seconds = wait + (_READ_SECONDS if method == "GET" else _WRITE_SECONDS)
        try:
            response = self._http.request(
                method,
                url + path,
                headers=gateway.headers,
                params=query.model_dump(mode="json", exclude_defaults=True) if query else None,
                json=body.model_dump(mode="json", exclude_defaults=True) if body else None,
                timeout=httpx2.Timeout(seconds, connect=3),
            )
        except (httpx2.ReadTimeout, httpx2.WriteTimeout) as error:
            raise errors.Unavailable(
                f"the gateway at {url} took the call and gave no answer in {seconds:.0f} s;"
                " see `wikifact status`"
            ) from error
        except (httpx2.TransportError, httpx2.InvalidURL) as error:
            raise errors.Unavailable(
                f"no WikiFact answers at {url} ({error}); start it with `wikifact up --detach`,"
                " or set WIKIFACT_URL"
            ) from error
        try:
            if response.is_success:
                return answer.model_validate_json(response.content)
            detail = response.json()["detail"]
        except (ValueError, KeyError):
            detail = f"{url} answered {response.status_code}, but not as WikiFact does"
        retry = response.headers.get("retry-after", "")
        if response.status_code == errors.TooBusy.status and retry.isdecimal():
            raise errors.TooBusy(detail, int(retry))
        raise _ERRORS.get(response.status_code, errors.WikiFactError)(detail)


def wiki_path(wiki: str, collection: str, item: str | None = None) -> str:
    ids = [] if item is None else [parse_id(item)]
    return "/" + "/".join(map(quote, [wiki_name(wiki), collection, *ids]))
