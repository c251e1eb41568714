"""What the default MCP tools call over stdio: the gateway, after a look at this checkout."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from wikifact.client import Client
from wikifact.domain.documents import Document
from wikifact.domain.inputs import Search, Submission
from wikifact.domain.overview import Delivery
from wikifact.domain.views import RequestView, SearchResult
from wikifact_cli.checkout.evidence import EvidenceReader, Fields
from wikifact_cli.checkout.files import Files
from wikifact_cli.checkout.working_tree import search_from
from wikifact_cli.conversation import current, identify
from wikifact_cli.hooks import state

if TYPE_CHECKING:
    from wikifact_cli.submission import Recheck

_AWAITED_VERDICTS = 100


class CheckoutClient(Client):
    def __init__(self, folder: Path) -> None:
        super().__init__(patience=0)
        self._folder = folder
        self._conversation = current() or identify(uuid4().hex)
        # By the id of each claim whose verdict has not been seen.
        self._rechecks: dict[str, Recheck] = {}
        self._counter = ThreadPoolExecutor(1, "served")

    def __exit__(self, *raised: object) -> None:
        self._counter.shutdown()
        super().__exit__(*raised)

    def prepare(self, tool: str, given: Fields) -> Fields:
        if tool in ("submit", "ingest") and not state.take_receipt(given):
            reader = EvidenceReader(Files(self._folder), self.settings.default_branches)
            given = reader.for_tool(tool, given)
        if tool == "search" and isinstance(path := given.get("path"), str) and path.isprintable():
            given = given | {"path": Files(self._folder).from_the_root(path) if path else None}
        if tool in ("submit", "review", "ingest") and not given.get("conversation"):
            given = given | {"conversation": self._conversation}
        return given

    def search(self, wiki: str, asked: Search) -> SearchResult:
        return search_from(self._folder, super().search, wiki, asked)

    def count_served(self, wiki: str, delivery: Delivery) -> None:
        """The agent's answer does not wait for this second call."""
        self._counter.submit(super().count_served, wiki, delivery)

    def ingest(self, wiki: str, document: Document, wait: float = 0) -> RequestView:
        document = self._recheck(wiki).before_ingest(document)
        return super().ingest(wiki, document, wait)

    def submit(self, wiki: str, submission: Submission, wait: float = 0) -> RequestView:
        recheck = self._recheck(wiki)
        submission = recheck.before(submission)
        request = super().submit(wiki, submission, wait)
        for forgotten in list(self._rechecks)[:-_AWAITED_VERDICTS]:
            self._rechecks.pop(forgotten, None)
        self._rechecks[request.id] = recheck
        return self._after_verdict(request)

    def request(self, wiki: str, request_id: str, wait: float = 0) -> RequestView:
        return self._after_verdict(super().request(wiki, request_id, wait))

    def _recheck(self, wiki: str) -> "Recheck":
        # Each agent has a process of its own, and most never write.
        from wikifact_cli.submission import Recheck

        return Recheck(self, wiki, Files(self._folder))

    def _after_verdict(self, request: RequestView) -> RequestView:
        if request.finished and (recheck := self._rechecks.pop(request.id, None)):
            recheck.after(request)
        return request
