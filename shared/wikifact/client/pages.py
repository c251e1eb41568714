"""The methods of `usecases.Pages`, over REST. The gateway waits for each edit to commit."""

import math
from typing import TypeVar

from pydantic import BaseModel

from wikifact.client import Client, wiki_path
from wikifact.domain import pages
from wikifact.domain.github import Binding, IndexFiles, Synced, Syncing
from wikifact.domain.options import Options, OptionsChange
from wikifact.domain.views import RequestView

M = TypeVar("M", bound=BaseModel)


class PageClient:
    def __init__(self, client: Client) -> None:
        self.core = client

    def search(self, wiki: str, asked: pages.PageSearch) -> pages.PageHits:
        return self._get(pages.PageHits, wiki, "pages/search", asked)

    def listing(self, wiki: str, asked: pages.PageListing) -> pages.PageList:
        return self._get(pages.PageList, wiki, "pages", asked)

    def sources(self, wiki: str, asked: pages.SourceListing) -> pages.PageSources:
        return self._get(pages.PageSources, wiki, "pages/sources", asked)

    def read(self, wiki: str, asked: pages.Reading) -> pages.PageView:
        return self._get(pages.PageView, wiki, "pages/read", asked)

    def backlinks(self, wiki: str, asked: pages.Named) -> pages.Backlinks:
        return self._get(pages.Backlinks, wiki, "pages/backlinks", asked)

    def history(self, wiki: str, asked: pages.Named) -> pages.History:
        return self._get(pages.History, wiki, "pages/history", asked)

    def guide(self, wiki: str) -> pages.Guide:
        return self._get(pages.Guide, wiki, "pages/guide")

    def lint(self, wiki: str) -> pages.Lint:
        return self._get(pages.Lint, wiki, "pages/lint")

    def check_prose(self, wiki: str) -> RequestView:
        return self.core.call(RequestView, "POST", wiki_path(wiki, "pages/check-prose"))

    def propose(self, wiki: str, proposal: pages.Proposal) -> pages.EditResult:
        return self._edit(wiki_path(wiki, "pages/edits"), proposal)

    def edit(self, wiki: str, batch: pages.Batch) -> pages.EditResult:
        return self._edit(wiki_path(wiki, "pages/reindex"), batch)

    def committed(
        self, wiki: str, result: pages.EditResult, seconds: float = math.inf
    ) -> pages.EditResult:
        if result.request is None or not result.waiting:
            return result
        return result.after(self.core.request(wiki, result.request.id, seconds))

    def revert(self, wiki: str, asked: pages.Reverting) -> pages.EditResult:
        return self._edit(wiki_path(wiki, "pages/revert"), asked)

    def accept(self, wiki: str, asked: pages.Named) -> pages.EditResult:
        return self._edit(wiki_path(wiki, "pages/accept"), asked)

    def conflicts(self, wiki: str, asked: pages.ConflictListing) -> pages.ConflictList:
        return self._get(pages.ConflictList, wiki, "pages/conflicts", asked)

    def settle(self, wiki: str, conflict_id: str, asked: pages.Settling) -> pages.EditResult:
        return self._edit(wiki_path(wiki, "pages/conflicts", conflict_id) + "/settle", asked)

    def options(self, wiki: str) -> Options:
        return self._get(Options, wiki, "options")

    def set_options(self, wiki: str, change: OptionsChange) -> Options:
        return self.core.call(Options, "PATCH", wiki_path(wiki, "options"), body=change)

    def bind(self, wiki: str, asked: Binding) -> Synced:
        return self.core.call(Synced, "POST", wiki_path(wiki, "pages/bind"), body=asked)

    def sync(self, wiki: str, asked: Syncing) -> Synced:
        return self.core.call(Synced, "POST", wiki_path(wiki, "pages/sync"), body=asked)

    def index_files(self, wiki: str) -> IndexFiles:
        return self._get(IndexFiles, wiki, "pages/index")

    def _get(self, answer: type[M], wiki: str, path: str, query: BaseModel | None = None) -> M:
        return self.core.call(answer, "GET", wiki_path(wiki, path), query=query)

    def _edit(self, path: str, body: BaseModel) -> pages.EditResult:
        return self.core.call(pages.EditResult, "POST", path, body=body)
