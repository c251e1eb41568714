"""What an overseer sends, and what they get back."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Cause, Status
from wikifact.domain.inputs import AsOf, Input, Page
from wikifact.domain.questions import QuestionKind
from wikifact.domain.requests import Outcome, RequestKind, RequestStatus
from wikifact.domain.text import ClaimText, Label, QueryText
from wikifact.domain.views import FactView

PAGE_REQUESTS = 200
_LARGEST_VERSION = 2**31 - 1

Mark = Literal["unverified", "source changed", "disputed", "premise changed"]
# How a doubted fact's reason begins. Past states and search hits carry the reason alone.
MARKS: dict[Mark, tuple[str, ...]] = {
    "unverified": ("unverified",),
    "source changed": ("source changed",),
    "disputed": ("disputed",),
    "premise changed": ("its premise", "a premise"),
}


def status_word(status: str, reason: str | None) -> str:
    """The status, or for a doubted fact its first mark."""
    marks = (mark for mark, starts in MARKS.items() if (reason or "").startswith(starts))
    return next(marks, status) if status == "doubted" else status


class Retraction(Input):
    reason: ClaimText = Field(description="Why it no longer holds; kept in its history")
    if_version: int | None = Field(
        None, ge=1, le=_LARGEST_VERSION, description="Refuse if the fact has another version by now"
    )


class Reversion(Input):
    version: int | None = Field(
        None,
        ge=1,
        le=_LARGEST_VERSION,
        description="Default: a retired fact's last version, or a live fact's last but one",
    )
    reason: ClaimText | None = None


class RequestListing(Page):
    limit: int = Field(50, ge=1, le=PAGE_REQUESTS)
    status: RequestStatus | Literal["open"] | None = Field(
        None, description="open: queued or judging. failed: the request, or any of its parts"
    )
    outcome: Outcome | None = None
    kind: RequestKind | None = Field(
        None, description="Idle cleanups that changed nothing are listed only with cleanup"
    )


class RequestSummary(BaseModel):
    id: str
    kind: RequestKind
    actor: str
    status: RequestStatus
    outcome: Outcome | None
    reason: str | None
    # Its claim, its document's name, or the text of the fact that it decides or answers on.
    subject: str | None
    parts: int
    failed_parts: int
    cost_usd: float
    created_at: datetime
    finished_at: datetime | None


class RequestPage(BaseModel):
    requests: list[RequestSummary]
    next: str | None = None


class Sent(BaseModel):
    """What a request brought."""

    parent_id: str | None
    subject: str | None
    evidence: list[Evidence]


class Browsing(Input):
    q: QueryText | None = None
    status: Status | Mark | Literal["live", "all"] = "live"
    source: Label | None = None
    as_of: AsOf = None
    page: int = Field(1, ge=1, le=1_000_000)


class Found(BaseModel):
    facts: list[FactView]
    more: bool
    notice: str | None = None
    # The hits that are only the nearest that there is.
    far: set[str] = set()


class Change(BaseModel):
    """A fact's new version or new status."""

    fact_id: str
    version: int
    text: str
    status: Status
    reason: str | None
    # Set when the change is a new version.
    cause: Cause | None
    text_before: str | None
    since: datetime
    request_id: str
    actor: str | None


class Counts(BaseModel):
    active: int
    retired: int
    # The doubted facts, by `status_word`.
    marked: dict[str, int]
    # Unverified facts about which no question is open.
    unclear: int
    questions: dict[QuestionKind, int]
    open_requests: int
    failed_requests: int
    drafts: int
    gaps: int


class Activity(BaseModel):
    days: list[date]
    # For each outcome, and for "failed", a count a day.
    outcomes: dict[str, list[int]]
    cost_usd: list[float]


class Graph(BaseModel):
    facts: list[FactView]
    # A premise, and a fact that rests on it.
    links: list[tuple[str, str]]
    cut: bool
