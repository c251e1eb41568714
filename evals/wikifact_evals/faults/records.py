"""What the clients and the run saw for themselves, against which the database is checked."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from wikifact_evals.faults.claims import Known, statements

# Outcomes after which the request's first fact says what the claim said.
ACCEPTED = ("created", "confirmed", "refined", "corrected")


class Ending(NamedTuple):
    status: str
    outcome: str | None
    fact_ids: list[str]

    @classmethod
    def of(cls, request: dict[str, Any]) -> Self:
        return cls(request["status"], request["outcome"], request["fact_ids"])


@dataclass
class Sent:
    wiki: str
    body: dict[str, Any]
    # The id in each acknowledgement. There are several if it was sent again.
    ids: list[str] = field(default_factory=list)
    ending: Ending | None = None

    def saw_end(self, request: dict[str, Any], known: Known) -> None:
        self.ending = Ending.of(request)
        for one in request["parts"] or [request]:
            for stated in statements(one["claim"]) if one["outcome"] in ACCEPTED else ():
                known[self.wiki, *stated.subject] = (one["fact_ids"][0], stated.value)


@dataclass(frozen=True)
class Pause:
    """A worker that was stopped while it held a wiki, and woken after another had served it."""

    process: str
    wiki_id: int
    # The last event that had been committed in that wiki when it was stopped.
    after: int


@dataclass
class Records:
    wikis: list[str]
    sent: list[Sent] = field(default_factory=list)
    # The requests that carry the reader's answers.
    answers: list[str] = field(default_factory=list)
    pauses: list[Pause] = field(default_factory=list)
