"""What callers get back."""

from datetime import datetime

from pydantic import BaseModel

from wikifact.domain.facts import Cause, Reference, Status, Version
from wikifact.domain.masks import Masked
from wikifact.domain.questions import Question
from wikifact.domain.requests import Outcome, RequestKind, RequestStatus
from wikifact.domain.trace import ModelCall, TraceEntry


class FactView(BaseModel):
    id: str
    text: str
    status: Status
    confidence: float
    version: int
    reason: str | None
    source: str
    checked_at: datetime
    replaced_by: str | None


class FactDetail(FactView):
    versions: list[Version]
    evidence: list[Reference]
    rests_on: list[str]
    dependents: list[str]
    rivals: list[str]
    aliases: list[str]


class Hit(FactView):
    score: float
    # Whether it bears on the query, and is not merely the nearest that there is.
    relevant: bool = True


class PagePointer(BaseModel):
    slug: str
    title: str
    summary: str | None = None


class SearchResult(BaseModel):
    hits: list[Hit]
    # A page that clearly answers the query.
    page: PagePointer | None = None
    keyword_only: bool = False
    notice: str | None = None
    # The wikis that exist, when the one searched does not.
    wikis: list[str] | None = None


class FactList(BaseModel):
    facts: list[FactView]
    next: str | None = None


class WordingChange(BaseModel):
    """None stands for no live wording: the fact did not exist, or is retired."""

    fact_id: str
    before: str | None
    after: str | None


class RequestView(BaseModel):
    id: str
    kind: RequestKind
    actor: str
    status: RequestStatus
    outcome: Outcome | None
    reason: str | None
    claim: str | None
    fact_ids: list[str]
    parts: list["RequestView"]
    created_at: datetime
    finished_at: datetime | None
    trace: list[TraceEntry]
    model_calls: list[ModelCall]
    cost_usd: float
    changes: list[WordingChange] = []
    # Open relation questions about a submitted claim.
    questions: list[Question] = []
    nearest: list[str] = []
    # The secrets that were taken out of it on arrival.
    masked: list[Masked] = []
    undone_by: str | None = None

    @property
    def finished(self) -> bool:
        return self.status in ("done", "failed")


class WikiView(BaseModel):
    name: str
    active: int
    doubted: int
    retired: int
    open_requests: int
    former_names: list[str] = []


class WikiList(BaseModel):
    wikis: list[WikiView]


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


class Graph(BaseModel):
    facts: list[FactView]
    # A premise, and a fact that rests on it.
    links: list[tuple[str, str]]
    cut: bool
