"""What the console's lists, counts and graphs ask for and show."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from wikifact.domain.facts import Cause, Status
from wikifact.domain.fields import Label, QueryText
from wikifact.domain.inputs import AsOf, Input
from wikifact.domain.questions import QuestionKind
from wikifact.domain.views import FactView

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
