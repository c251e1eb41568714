"""`Client.pages`. The gateway waits for each edit to commit."""

import math

from wikifact.client.transport import Namespace, wiki_path
from wikifact.domain import pages
from wikifact.domain.github import Binding, IndexFiles, Synced, Syncing
from wikifact.domain.options import Options, OptionsChange
from wikifact.domain.views import RequestView


class PageClient(Namespace):
    def search(self, wiki: str, asked: pages.PageSearch) -> pages.PageHits:
        return self._call(pages.PageHits, "GET", wiki_path(wiki, "pages/search"), query=asked)

    def listing(self, wiki: str, asked: pages.PageListing) -> pages.PageList:
        return self._call(pages.PageList, "GET", wiki_path(wiki, "pages"), query=asked)

    def sources(self, wiki: str, asked: pages.SourceListing) -> pages.PageSources:
        return self._call(pages.PageSources, "GET", wiki_path(wiki, "pages/sources"), query=asked)

    def read(self, wiki: str, asked: pages.Reading) -> pages.PageView:
        return self._call(pages.PageView, "GET", wiki_path(wiki, "pages/read"), query=asked)

    def backlinks(self, wiki: str, asked: pages.Named) -> pages.Backlinks:
        return self._call(pages.Backlinks, "GET", wiki_path(wiki, "pages/backlinks"), query=asked)

    def history(self, wiki: str, asked: pages.Named) -> pages.History:
        return self._call(pages.History, "GET", wiki_path(wiki, "pages/history"), query=asked)

    def guide(self, wiki: str) -> pages.Guide:
        return self._call(pages.Guide, "GET", wiki_path(wiki, "pages/guide"))

    def lint(self, wiki: str) -> pages.Lint:
        return self._call(pages.Lint, "GET", wiki_path(wiki, "pages/lint"))

    def check_prose(self, wiki: str) -> RequestView:
        return self._call(RequestView, "POST", wiki_path(wiki, "pages/check-prose"))

    def propose(self, wiki: str, proposal: pages.Proposal) -> pages.EditResult:
        return self._call(pages.EditResult, "POST", wiki_path(wiki, "pages/edits"), body=proposal)

    def edit(self, wiki: str, batch: pages.Batch) -> pages.EditResult:
        return self._call(pages.EditResult, "POST", wiki_path(wiki, "pages/reindex"), body=batch)

    def committed(
        self, wiki: str, result: pages.EditResult, seconds: float = math.inf
    ) -> pages.EditResult:
        if result.request is None or not result.waiting:
            return result
        return result.after(self._request(wiki, result.request.id, seconds))

    def revert(self, wiki: str, asked: pages.Reverting) -> pages.EditResult:
        return self._call(pages.EditResult, "POST", wiki_path(wiki, "pages/revert"), body=asked)

    def accept(self, wiki: str, asked: pages.Named) -> pages.EditResult:
        return self._call(pages.EditResult, "POST", wiki_path(wiki, "pages/accept"), body=asked)

    def conflicts(self, wiki: str, asked: pages.ConflictListing) -> pages.ConflictList:
        return self._call(
            pages.ConflictList, "GET", wiki_path(wiki, "pages/conflicts"), query=asked
        )

    def settle(self, wiki: str, conflict_id: str, asked: pages.Settling) -> pages.EditResult:
        path = wiki_path(wiki, "pages/conflicts", conflict_id, "settle")
        return self._call(pages.EditResult, "POST", path, body=asked)

    def options(self, wiki: str) -> Options:
        return self._call(Options, "GET", wiki_path(wiki, "options"))

    def set_options(self, wiki: str, change: OptionsChange) -> Options:
        return self._call(Options, "PATCH", wiki_path(wiki, "options"), body=change)

    def bind(self, wiki: str, asked: Binding) -> Synced:
        return self._call(Synced, "POST", wiki_path(wiki, "pages/bind"), body=asked)

    def sync(self, wiki: str, asked: Syncing) -> Synced:
        return self._call(Synced, "POST", wiki_path(wiki, "pages/sync"), body=asked)

    def index_files(self, wiki: str) -> IndexFiles:
        return self._call(IndexFiles, "GET", wiki_path(wiki, "pages/index"))
