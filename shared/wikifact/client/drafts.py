"""`Client.drafts`."""

from collections.abc import Sequence

from wikifact.client.transport import Namespace, wiki_path
from wikifact.domain.drafts import (
    BATCH,
    Application,
    Applied,
    Draft,
    DraftList,
    DraftListing,
    NewDraft,
    NewDrafts,
)


class DraftClient(Namespace):
    def keep(self, wiki: str, drafts: Sequence[NewDraft]) -> DraftList:
        added: list[Draft] = []
        for start in range(0, len(drafts), BATCH):
            batch = NewDrafts(drafts=list(drafts[start : start + BATCH]))
            added += self._call(DraftList, "POST", wiki_path(wiki, "drafts"), body=batch).drafts
        return DraftList(drafts=added)

    def listing(self, wiki: str, asked: DraftListing | None = None) -> DraftList:
        return self._call(DraftList, "GET", wiki_path(wiki, "drafts"), query=asked)

    def get(self, wiki: str, draft_id: str) -> Draft:
        return self._call(Draft, "GET", wiki_path(wiki, "drafts", draft_id))

    def apply(self, wiki: str, draft_id: str, asked: Application, wait: float = 0) -> Applied:
        path = wiki_path(wiki, "drafts", draft_id, "apply")
        applied = self._call(Applied, "POST", path, body=asked)
        if applied.request is None or not wait:
            return applied
        request = self._request(wiki, applied.request.id, wait)
        return Applied(draft=self.get(wiki, draft_id), request=request)

    def dismiss(self, wiki: str, draft_id: str) -> Draft:
        return self._call(Draft, "POST", wiki_path(wiki, "drafts", draft_id, "dismiss"))
