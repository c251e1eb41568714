"""What callers get back."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from wikifact.domain.facts import Cause, Fact, Reference, Status, Version
from wikifact.domain.masks import Masked
from wikifact.domain.questions import Question
from wikifact.domain.requests import Listed, Outcome, RequestKind, RequestStatus
from wikifact.domain.trace import ModelCall, TraceEntry


class FactView(BaseModel):
    id: str
    text: str
    status: Status
    # How well it is backed, from 0 to 0.99. It is no measured probability.
    confidence: float
    version: int
    # Why it is doubted or retired, and which questions are open.
    reason: str | None
    # The ref of its best evidence.
    source: str
    checked_at: datetime
    # The fact that took the place of a retired one.
    replaced_by: str | None
    # Whether a look found its quote on the default branch. Only then is `checked_at` a check's.
    checked: bool = False
    # When its newest evidence was seen.
    seen_at: datetime | None = None
    # The folders or globs where it holds. Empty: everywhere.
    scope: list[str] = []
    # How many times it reached an agent.
    served: int = 0

    @staticmethod
    def of(fact: Fact) -> "FactView":
        seen = max((ref.observed_at for ref in (*fact.references, *fact.lost)), default=None)
        dates = {"checked": fact.stands and not fact.waits, "seen_at": seen}
        own = {name: getattr(fact, name) for name in FactView.model_fields.keys() - dates.keys()}
        return FactView(**own | dates)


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
    # Set in a fact's history.
    request: Listed | None = None


class FactDetail(FactView):
    versions: list[Version]
    evidence: list[Reference]
    # The ids of its premises.
    rests_on: list[str]
    # The ids of the facts that rest on it.
    dependents: list[str]
    # The ids of the facts with which a question is open.
    rivals: list[str]
    # Queries that missed it before it was submitted, and now find it.
    aliases: list[str]
    # Its last 100 changes of wording or status, newest first.
    history: list[Change] = []


class HitQuote(BaseModel):
    """What a caller needs to find a quote in its own files."""

    kind: Literal["file", "document"]
    ref: str
    text: str
    repo: str | None
    checked: bool
    symbol: str | None
    context: str | None


class Hit(FactView):
    # It compares only within one result.
    score: float
    # Whether it bears on the query, and is not merely the nearest that there is.
    relevant: bool = True
    # Whether it bears on it so clearly that it is worth giving unasked.
    close: bool = True
    # Not `relevant`, but it has a word of the query, and keywords alone could not rule it out.
    possible: bool = False
    # Of its newest evidence, if that is not from the default branch.
    branch: str | None = None
    # With `Search.quotes`.
    quotes: list[HitQuote] = []
    # Set on the caller's side: how its quotes compare with the files there.
    working_tree: Literal["differs", "stands"] | None = None

    @property
    def worth_showing(self) -> bool:
        """To someone who searched. The hooks speak unasked, and are stricter."""
        return self.relevant or self.possible


class PagePointer(BaseModel):
    slug: str
    title: str
    summary: str | None = None


class SearchResult(BaseModel):
    hits: list[Hit]
    # With `Search.quotes`: facts from unmerged work, which hold only where their quotes stand.
    waiting: list[Hit] = []
    # A page that clearly answers the query.
    page: PagePointer | None = None
    # The embedder gave no vector, so keywords alone ranked the hits.
    keyword_only: bool = False
    notice: str | None = None
    # The wikis that exist, when the one searched does not.
    wikis: list[str] | None = None

    def without_padding(self) -> "SearchResult":
        hits, waiting = (
            [hit for hit in some if hit.worth_showing] for some in (self.hits, self.waiting)
        )
        return self.model_copy(update={"hits": hits, "waiting": waiting})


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
    # The name of the token that sent it: `local` for the owner's, or `worker`.
    actor: str
    status: RequestStatus
    # Set once its own change has committed.
    outcome: Outcome | None
    # Why it has this outcome, or what it waits for.
    reason: str | None
    claim: str | None
    fact_ids: list[str]
    # The claims of a split, the statements of a document, or each answer.
    parts: list["RequestView"]
    created_at: datetime
    finished_at: datetime | None
    # The first 200 steps of its judging.
    trace: list[TraceEntry]
    model_calls: list[ModelCall]
    cost_usd: float
    # The wordings that it changed, up to 200.
    changes: list[WordingChange] = []
    # Up to three open relation questions about a submitted claim.
    questions: list[Question] = []
    # The facts nearest to a claim, which the caller's side re-checks.
    nearest: list[str] = []
    # The secrets that were taken out of it on arrival.
    masked: list[Masked] = []
    # The id of the undo that took it back.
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


class Graph(BaseModel):
    facts: list[FactView]
    # A premise, and a fact that rests on it.
    links: list[tuple[str, str]]
    cut: bool
