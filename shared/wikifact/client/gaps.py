"""`Client.gaps`."""

from wikifact.client.transport import Namespace, wiki_path
from wikifact.domain.gaps import Closing, Gap, GapList, GapListing, NewGap


class GapClient(Namespace):
    def listing(self, wiki: str, asked: GapListing | None = None) -> GapList:
        return self._call(GapList, "GET", wiki_path(wiki, "gaps"), query=asked)

    def add(self, wiki: str, new: NewGap) -> Gap:
        return self._call(Gap, "POST", wiki_path(wiki, "gaps"), body=new)

    def close(self, wiki: str, gap_id: str, closing: Closing) -> Gap:
        return self._call(Gap, "POST", wiki_path(wiki, "gaps", gap_id, "close"), body=closing)
