"""The client's calls on drafts."""

from collections.abc import Sequence

from wikifact.client import Client, wiki_path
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


def keep(client: Client, wiki: str, drafts: Sequence[NewDraft]) -> DraftList:
    added: list[Draft] = []
    for start in range(0, len(drafts), BATCH):
        batch = NewDrafts(drafts=list(drafts[start : start + BATCH]))
        added += client.call(DraftList, "POST", wiki_path(wiki, "drafts"), body=batch).drafts
    return DraftList(drafts=added)


def listing(client: Client, wiki: str, asked: DraftListing) -> DraftList:
    return client.call(DraftList, "GET", wiki_path(wiki, "drafts"), query=asked)


def get(client: Client, wiki: str, draft_id: str) -> Draft:
    return client.call(Draft, "GET", wiki_path(wiki, "drafts", draft_id))


def apply(client: Client, wiki: str, draft_id: str, asked: Application, wait: float = 0) -> Applied:
    path = wiki_path(wiki, "drafts", draft_id) + "/apply"
    applied = client.call(Applied, "POST", path, body=asked)
    if applied.request is None or not wait:
        return applied
    request = client.request(wiki, applied.request.id, wait)
    return Applied(draft=get(client, wiki, draft_id), request=request)


def dismiss(client: Client, wiki: str, draft_id: str) -> Draft:
    return client.call(Draft, "POST", wiki_path(wiki, "drafts", draft_id) + "/dismiss")
