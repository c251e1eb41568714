"""The methods of `usecases.Pages`, over REST. The gateway waits for each edit to commit."""

import math
from typing import TypeVar

from pydantic import BaseModel

from wikifact.client import Client, wiki_path
from wikifact.domain.views import RequestView
from wikifact.github.models import Binding, IndexFiles, Synced, Syncing
from wikifact.pages import inputs, views
from wikifact.pages.options import Options, OptionsChange

M = TypeVar("M", bound=BaseModel)


class PageClient:
    def __init__(self, client: Client) -> None:
        self.core = client

    def search(self, wiki: str, asked: inputs.PageSearch) -> views.PageHits:
        return self._get(views.PageHits, wiki, "pages/search", asked)

    def listing(self, wiki: str, asked: inputs.PageListing) -> views.PageList:
        return self._get(views.PageList, wiki, "pages", asked)

    def sources(self, wiki: str, asked: inputs.SourceListing) -> views.PageSources:
        return self._get(views.PageSources, wiki, "pages/sources", asked)

    def read(self, wiki: str, asked: inputs.Reading) -> views.PageView:
        return self._get(views.PageView, wiki, "pages/read", asked)

    def backlinks(self, wiki: str, asked: inputs.Named) -> views.Backlinks:
        return self._get(views.Backlinks, wiki, "pages/backlinks", asked)

    def history(self, wiki: str, asked: inputs.Named) -> views.History:
        return self._get(views.History, wiki, "pages/history", asked)

    def guide(self, wiki: str) -> views.Guide:
        return self._get(views.Guide, wiki, "pages/guide")

    def lint(self, wiki: str) -> views.Lint:
        return self._get(views.Lint, wiki, "pages/lint")

    def check_prose(self, wiki: str) -> RequestView:
        return self.core.call(RequestView, "POST", wiki_path(wiki, "pages/check-prose"))

    def propose(self, wiki: str, proposal: inputs.Proposal) -> views.EditResult:
        return self._edit(wiki_path(wiki, "pages/edits"), proposal)

    def edit(self, wiki: str, batch: inputs.Batch) -> views.EditResult:
        return self._edit(wiki_path(wiki, "pages/reindex"), batch)

    def committed(
        self, wiki: str, result: views.EditResult, seconds: float = math.inf
    ) -> views.EditResult:
        if result.request is None or not result.waiting:
            return result
        return result.after(self.core.request(wiki, result.request.id, seconds))

    def revert(self, wiki: str, asked: inputs.Reverting) -> views.EditResult:
        return self._edit(wiki_path(wiki, "pages/revert"), asked)

    def accept(self, wiki: str, asked: inputs.Named) -> views.EditResult:
        return self._edit(wiki_path(wiki, "pages/accept"), asked)

    def conflicts(self, wiki: str, asked: inputs.ConflictListing) -> views.ConflictList:
        return self._get(views.ConflictList, wiki, "pages/conflicts", asked)

    def settle(self, wiki: str, conflict_id: str, asked: inputs.Settling) -> views.EditResult:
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

    def _edit(self, path: str, body: BaseModel) -> views.EditResult:
        return self.core.call(views.EditResult, "POST", path, body=body)
