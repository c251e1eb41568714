"""Sends claims all at once, and reads back how long they took and what they left."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from wikifact.client import Client
from wikifact.domain.inputs import Submission
from wikifact.domain.views import RequestView


@dataclass(frozen=True)
class Drained:
    requests: list[RequestView]

    @property
    def seconds(self) -> float:
        last = max(request.finished_at or request.created_at for request in self.requests)
        return (last - min(request.created_at for request in self.requests)).total_seconds()

    @property
    def with_parts(self) -> list[RequestView]:
        return [one for request in self.requests for one in (request, *request.parts)]

    @property
    def outcomes(self) -> list[str | None]:
        return [request.outcome for request in self.with_parts]


def drain(claims: Iterable[tuple[Client, str, Submission]]) -> Drained:
    filed = [(client, wiki, client.submit(wiki, claim).id) for client, wiki, claim in claims]
    return Drained([client.request(wiki, filed_id, math.inf) for client, wiki, filed_id in filed])


def contents(client: Client, wiki: str) -> list[tuple[str, str, int, float]]:
    """A wiki without its ids and times."""
    return [(f.text, f.status, f.version, f.confidence) for f in client.all_facts(wiki)]
