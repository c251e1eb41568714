"""A Python client of the gateway's REST routes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO, TYPE_CHECKING

from pydantic import AliasPath, BaseModel, Field

from wikifact.client.transport import READ_SECONDS, WIKIS, WRITE_SECONDS, Transport, wiki_path
from wikifact.domain import limits
from wikifact.domain.access import ConsoleLink
from wikifact.domain.archives import Imported, Purge, Purged
from wikifact.domain.documents import Document
from wikifact.domain.health import Checkup, Health
from wikifact.domain.inputs import (
    Cursor,
    Import,
    Keep,
    Listing,
    LongSearch,
    Retraction,
    Reversion,
    Search,
    Submission,
)
from wikifact.domain.overview import Counted, Delivery, Stats
from wikifact.domain.questions import Answers, QuestionList, QuestionListing
from wikifact.domain.requests import RequestList, RequestListing
from wikifact.domain.sync import Sync, Synced, SyncState
from wikifact.domain.validation import build
from wikifact.domain.verification import Findings, Quote, QuoteList, QuoteListing
from wikifact.domain.views import (
    FactDetail,
    FactList,
    FactView,
    RequestView,
    SearchResult,
    WikiList,
    WikiView,
)
from wikifact.domain.wikis import CheckoutQuery, CheckoutWiki, Rename
from wikifact.errors import WikiFactError

if TYPE_CHECKING:
    from wikifact.client.drafts import DraftClient
    from wikifact.client.gaps import GapClient
    from wikifact.client.kirograph import KiroClient
    from wikifact.client.pages import PageClient

_COUNT_SECONDS = 1


class _Alive(BaseModel):
    ok: bool


class _OpenApi(BaseModel):
    version: str = Field(validation_alias=AliasPath("info", "version"))


class Client(Transport):
    """`wait` is how many seconds to wait for a request to finish, and may be `math.inf`.

    A call that a limit refuses is sent again when the gateway says, for up to `patience` seconds.
    """

    # A namespace is imported at its first use, since its models would slow every command's start.

    @cached_property
    def pages(self) -> "PageClient":
        from wikifact.client.pages import PageClient

        return PageClient(self)

    @cached_property
    def kirograph(self) -> "KiroClient":
        from wikifact.client.kirograph import KiroClient

        return KiroClient(self)

    @cached_property
    def gaps(self) -> "GapClient":
        from wikifact.client.gaps import GapClient

        return GapClient(self)

    @cached_property
    def drafts(self) -> "DraftClient":
        from wikifact.client.drafts import DraftClient

        return DraftClient(self)

    def search(self, wiki: str, asked: Search) -> SearchResult:
        return self.call(SearchResult, "GET", wiki_path(wiki, "search"), query=asked)

    def search_long(self, wiki: str, asked: LongSearch) -> SearchResult:
        return self.call(SearchResult, "POST", wiki_path(wiki, "search"), body=asked)

    def count_served(self, wiki: str, delivery: Delivery) -> None:
        """After a search with `quotes`. A count that is lost is no reason to fail or to wait."""
        if delivery.fact_ids:
            with suppress(WikiFactError):
                route = WIKIS + wiki_path(wiki, "served")
                self._read(Counted, "POST", route, _COUNT_SECONDS, body=delivery)

    def stats(self, wiki: str) -> Stats:
        return self.call(Stats, "GET", wiki_path(wiki, "stats"))

    def fact(self, wiki: str, fact_id: str) -> FactDetail:
        return self.call(FactDetail, "GET", wiki_path(wiki, "facts", fact_id))

    def facts(self, wiki: str, listing: Listing) -> FactList:
        return self.call(FactList, "GET", wiki_path(wiki, "facts"), query=listing)

    def all_facts(self, wiki: str, listing: Listing | None = None) -> Iterator[FactView]:
        asked = (listing or Listing()).model_copy(
            update={"limit": limits.PAGE_FACTS, "cursor": None}
        )
        while True:
            page = self.facts(wiki, asked)
            yield from page.facts
            if page.next is None:
                return
            asked.cursor = page.next

    def import_facts(self, wiki: str, batch: Import, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "import"), batch, wait)

    def keep(self, wiki: str, fact_id: str, choice: Keep, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "facts", fact_id, "keep"), choice, wait)

    def retract(self, wiki: str, fact_id: str, asked: Retraction, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "facts", fact_id, "retract"), asked, wait)

    def revert(
        self, wiki: str, fact_id: str, asked: Reversion | None = None, wait: float = 0
    ) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "facts", fact_id, "revert"), asked, wait)

    def submit(self, wiki: str, submission: Submission, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "requests"), submission, wait)

    def requests(self, wiki: str, listing: RequestListing | None = None) -> RequestList:
        return self.call(RequestList, "GET", wiki_path(wiki, "requests"), query=listing)

    def retry(self, wiki: str, request_id: str, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "requests", request_id, "retry"), None, wait)

    def undo(self, wiki: str, request_id: str, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "requests", request_id, "undo"), None, wait)

    def questions(self, wiki: str, listing: QuestionListing | None = None) -> QuestionList:
        return self.call(QuestionList, "GET", wiki_path(wiki, "questions"), query=listing)

    def answer(self, wiki: str, answers: Answers, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "answers"), answers, wait)

    def ingest(self, wiki: str, document: Document, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "ingest"), document, wait)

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

    def sync_state(self, wiki: str) -> SyncState:
        whole, asked = SyncState(facts=[], files=[]), Cursor(limit=limits.PAGE_FACTS)
        while True:
            page = self.call(SyncState, "GET", wiki_path(wiki, "sync"), query=asked)
            whole.facts += page.facts
            whole.files += page.files
            if page.next is None:
                return whole
            asked.cursor = page.next

    def sync(self, wiki: str, report: Sync, wait: float = 0) -> Synced:
        done = self.call(Synced, "POST", wiki_path(wiki, "sync"), body=report)
        if done.request and wait:
            done.request = self.request(wiki, done.request.id, wait)
        return done

    def wikis(self) -> WikiList:
        return self.call(WikiList, "GET", "")

    def delete(self, wiki: str) -> WikiList:
        return self.call(WikiList, "DELETE", wiki_path(wiki))

    def find_wiki(self, asked: CheckoutQuery) -> CheckoutWiki:
        return self._read(CheckoutWiki, "POST", "/api/v1/checkouts", WRITE_SECONDS, body=asked)

    def rename(self, wiki: str, name: str) -> WikiView:
        body = build(Rename, {"name": name})
        return self.call(WikiView, "POST", wiki_path(wiki, "rename"), body=body)

    def cleanup(self, wiki: str, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "cleanup"), None, wait)

    def rejudge(self, wiki: str, wait: float = 0) -> RequestView:
        return self._file(wiki, wiki_path(wiki, "rejudge"), None, wait)

    # The next four go through a whole wiki, so they have no time limit.

    def export(self, wiki: str, file: IO[bytes]) -> None:
        for chunk in self._chunks(WIKIS + wiki_path(wiki, "archive"), None):
            file.write(chunk)

    def import_archive(self, wiki: str, chunks: Iterable[bytes], wait: float = 0) -> Imported:
        done = self._read(Imported, "POST", WIKIS + wiki_path(wiki, "archive"), None, body=chunks)
        done.request = self.request(done.wiki, done.request.id, wait)
        return done

    def purge(self, wiki: str, asked: Purge, wait: float = 0) -> Purged:
        done = self._read(Purged, "POST", WIKIS + wiki_path(wiki, "purge"), None, body=asked)
        if done.request and wait:
            done.request = self.request(wiki, done.request.id, wait)
        return done

    def checkup(self) -> Checkup:
        return self._read(Checkup, "GET", "/api/v1/checkup", None)

    def alive(self, seconds: float = READ_SECONDS) -> bool:
        return self._read(_Alive, "GET", "/healthz", seconds).ok

    def health(self, seconds: float = READ_SECONDS) -> Health:
        with self._send("GET", "/readyz", seconds) as response:
            # A stack that is not ready answers 503 with the same report.
            with suppress(ValueError):
                return Health.model_validate_json(response.read())
            raise self._refusal(response)

    def version(self, seconds: float = READ_SECONDS) -> str:
        return self._read(_OpenApi, "GET", "/openapi.json", seconds).version

    def metrics(self) -> str:
        return b"".join(self._chunks("/metrics", READ_SECONDS)).decode()

    def console_link(self) -> ConsoleLink:
        return self._read(ConsoleLink, "POST", "/console/links", WRITE_SECONDS)

    def _file(self, wiki: str, path: str, body: BaseModel | None, wait: float) -> RequestView:
        filed = self.call(RequestView, "POST", path, body=body)
        return self.request(wiki, filed.id, wait) if wait else filed
