"""The rows of an archive, format 2. Each field is a column of the row's table.

Every later release must read these, so a field that is added needs a default.
"""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from wikifact.domain import limits, wikis
from wikifact.domain.evidence import Kind
from wikifact.domain.facts import Cause, Doubt, OpenChange, ReferenceState, Status
from wikifact.domain.fields import storable
from wikifact.domain.masks import Masked
from wikifact.domain.overview import Route
from wikifact.domain.questions import Choice, QuestionKind
from wikifact.domain.requests import Outcome, RequestKind, RequestStatus
from wikifact.domain.slugs import Slug
from wikifact.domain.trace import TraceEntry
from wikifact.domain.undo import Overwritten
from wikifact.store.sources import Filed
from wikifact.store.undo import Aside

Id = Annotated[str, Field(pattern=r"^[a-z]_[0-9a-z]{12}$")]
Digest = Annotated[str, Field(pattern=r"^\\x([0-9a-f]{2}){0,64}$")]
Label = Annotated[str, Field(pattern=r"\S", max_length=limits.LABEL_CHARS)]

PageSource = Annotated[str, AfterValidator(storable)]


class Row(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Fact(Row):
    id: Id
    version: int
    text: str
    status: Status
    reason: str | None
    source: str
    support: float
    confidence: float
    doubts: dict[Doubt, str]
    rivals: list[Id]
    replaced_by: Id | None
    merged: bool
    checked_at: AwareDatetime
    recheck: int | None
    rematch: bool
    cleaned_version: int
    conversations: list[str] = []
    open_change: str | None = None
    scope: list[Label] = []


class Version(Row):
    fact_id: Id
    version: int
    text: str
    cause: Cause
    request_id: Id
    learned_from: str | None
    created_at: AwareDatetime
    restores: int | None = None


class State(Row):
    fact_id: Id
    version: int
    status: Status
    reason: str | None
    source: str
    confidence: float
    replaced_by: Id | None
    checked_at: AwareDatetime
    request_id: Id
    since: AwareDatetime
    before: Overwritten | None = None


class Evidence(Row):
    fact_id: Id
    position: int
    version: int
    state: ReferenceState
    kind: Kind
    ref: str = Field(pattern=r"\S", max_length=limits.REF_CHARS)
    text: str = Field(pattern=r"\S", max_length=limits.QUOTE_CHARS)
    support: float
    observed_at: AwareDatetime
    repo: Label | None
    branch: Label | None
    commit: Label | None
    anchored: bool
    now_reads: str | None
    now_at: str | None = None
    now_since: AwareDatetime | None = None
    fingerprint: str | None = None
    change: OpenChange | None = None
    leads: str | None = None
    verified_commit: Label | None = None
    verified_commit_at: AwareDatetime | None = None
    checked: bool = False
    symbol: Label | None = None
    context: str | None = Field(None, pattern=r"\S", max_length=limits.CONTEXT_CHARS)


class Dependency(Row):
    fact_id: Id
    premise_id: Id
    premise_text: str


class Alias(Row):
    fact_id: Id
    text: str


class DistinctPair(Row):
    fact_id: Id
    version: int
    other_id: Id
    other_version: int


class ServedFact(Row):
    fact_id: Id
    served: int = Field(ge=1, lt=10**15)


class ServedDay(Row):
    day: date
    route: Route
    served: int = Field(ge=1, lt=10**15)
    tokens: int = Field(ge=0, lt=10**15)


class Request(Row):
    id: Id
    kind: RequestKind
    actor: str
    payload: dict[str, Any]
    key_digest: Digest | None
    parent_id: Id | None
    background: bool
    position: int | None
    status: RequestStatus
    attempts: int
    outcome: Outcome | None
    reason: str | None
    fact_ids: list[Id]
    created_at: AwareDatetime
    finished_at: AwareDatetime | None
    nearest: list[Id] = []
    masked: list[Masked] = []
    undone_by: Id | None = None
    before: Aside | None = None


class Question(Row):
    id: Id
    kind: QuestionKind
    fact_id: Id
    version: int
    other_id: Id | None
    other_version: int | None
    status: Literal["open", "answered", "closed"]
    put_to_model: bool
    choice: Choice | None
    answered_by: str | None
    request_id: Id | None
    evidence_count: int | None
    shown: dict[str, Any] | None
    created_at: AwareDatetime
    closed_at: AwareDatetime | None


class Trace(Row):
    request_id: Id
    entry: TraceEntry


class ModelCall(Row):
    request_id: Id
    model: str
    question: str
    input_tokens: int
    output_tokens: int
    cost_usd: float = Field(ge=0)
    called_at: AwareDatetime


class Document(Row):
    identity: Digest
    name: str
    batch: str | None
    digest: Digest
    observed_at: AwareDatetime | None
    statements: list[Filed]


class SyncedFile(Row):
    repo: str
    name: str
    fact_id: Id
    taken: str | None
    written: list[str]
    commit: str
    committed_at: AwareDatetime
    brought: bool


class Gap(Row):
    id: Id
    query: str
    rewordings: list[str]
    count: int
    by_hand: bool
    status: Literal["open", "answered", "dismissed"]
    closed_with: Id | None
    closed_with_page: str | None
    closed_by: str | None
    first_asked_at: AwareDatetime
    last_asked_at: AwareDatetime


class Draft(Row):
    id: Id
    digest: Digest
    target: Literal["wiki", "note", "page", "noise"]
    page: str | None
    text: str
    quote: str
    learned_from: str
    observed_at: AwareDatetime
    decision: Literal["applied", "dismissed"] | None
    decided_at: AwareDatetime | None
    decided_by: str | None
    request_id: Id | None
    created_at: AwareDatetime


class Options(Row):
    public: bool
    salt: str
    denied: list[str]
    synthesis: Literal["agent", "local"]
    auto_resolve: bool
    repository: str | None = Field(pattern=r"^\w[\w-]*/[\w.-]+$")
    folder: Slug


class Checkout(Row):
    repo: str
    names: list[str]
    remotes: list[wikis.Digest]
    place: wikis.Digest
    earlier: wikis.Digest | None
    roots: list[wikis.Commit]
    web: str | None = None


class PageRow(Row):
    slug: Slug
    version: int
    source: PageSource
    actor: str
    created_at: AwareDatetime
    updated_at: AwareDatetime


class PageVersion(Row):
    slug: Slug
    version: int
    source: PageSource | None
    title: str | None
    summary: str
    actor: str
    request_id: Id
    created_at: AwareDatetime


class Conflict(Row):
    id: Id
    page: Slug
    section: str | None
    existing: str
    incoming: str
    source: str | None
    existing_date: AwareDatetime | None
    incoming_date: AwareDatetime | None
    kept: Literal["existing", "incoming", "both"] | None
    actor: str
    settled_by: str | None
    created_at: AwareDatetime
    settled_at: AwareDatetime | None


class Source(Row):
    name: str
    request_id: Id
    queued_at: AwareDatetime
    synthesized_at: AwareDatetime | None
