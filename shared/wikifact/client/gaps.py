"""A client's calls to the gap routes."""

from wikifact.client import Client, wiki_path
from wikifact.domain.gaps import Closing, Gap, GapList, GapListing, NewGap


def list_gaps(client: Client, wiki: str, listing: GapListing) -> GapList:
    return client.call(GapList, "GET", wiki_path(wiki, "gaps"), query=listing)


def add_gap(client: Client, wiki: str, new: NewGap) -> Gap:
    return client.call(Gap, "POST", wiki_path(wiki, "gaps"), body=new)


def close_gap(client: Client, wiki: str, gap_id: str, closing: Closing) -> Gap:
    return client.call(Gap, "POST", wiki_path(wiki, "gaps", gap_id) + "/close", body=closing)
