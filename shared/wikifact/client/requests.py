"""A client's calls to the oversight routes."""

from wikifact.client import Client, wiki_path
from wikifact.domain.inputs import Retraction, Reversion
from wikifact.domain.requests import RequestList, RequestListing
from wikifact.domain.views import RequestView


def retract(client: Client, wiki: str, fact_id: str, asked: Retraction) -> RequestView:
    path = wiki_path(wiki, "facts", fact_id) + "/retract"
    return client.call(RequestView, "POST", path, body=asked)


def revert(client: Client, wiki: str, fact_id: str, asked: Reversion) -> RequestView:
    path = wiki_path(wiki, "facts", fact_id) + "/revert"
    return client.call(RequestView, "POST", path, body=asked)


def retry(client: Client, wiki: str, request_id: str) -> RequestView:
    return client.call(RequestView, "POST", wiki_path(wiki, "requests", request_id) + "/retry")


def list_requests(client: Client, wiki: str, listing: RequestListing) -> RequestList:
    return client.call(RequestList, "GET", wiki_path(wiki, "requests"), query=listing)
