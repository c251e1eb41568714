"""`Client.gaps`."""

from dataclasses import dataclass

from wikifact.client.transport import Transport, wiki_path
from wikifact.domain.gaps import Closing, Gap, GapList, GapListing, NewGap


@dataclass
class GapClient:
    core: Transport

    def listing(self, wiki: str, asked: GapListing | None = None) -> GapList:
        return self.core.call(GapList, "GET", wiki_path(wiki, "gaps"), query=asked)

    def add(self, wiki: str, new: NewGap) -> Gap:
        return self.core.call(Gap, "POST", wiki_path(wiki, "gaps"), body=new)

    def close(self, wiki: str, gap_id: str, closing: Closing) -> Gap:
        return self.core.call(Gap, "POST", wiki_path(wiki, "gaps", gap_id, "close"), body=closing)
