"""A request as the worker sees it, and the verdict that it reaches."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from wikifact.domain.evidence import Evidence
from wikifact.domain.ids import new_request_id
from wikifact.domain.inputs import Cursor

if TYPE_CHECKING:
    from wikifact.domain.commands import Command

# review, reread and answer occur only as parts: of a rejudge, a verify and answers.
RequestKind = Literal[
    "claim",
    "import",
    "ingest",
    "verify",
    "sync",
    "reread",
    "cleanup",
    "keep",
    "rejudge",
    "review",
    "retract",
    "revert",
    "pages",
    "purge",
    "answers",
    "answer",
    "undo",
    "model_answer",
    "expire",
]
# These wait for all others.
BACKGROUND: tuple[RequestKind, ...] = (
    "cleanup",
    "expire",
    "ingest",
    "model_answer",
    "rejudge",
    "verify",
)
RequestStatus = Literal["queued", "judging", "done", "failed"]
Outcome = Literal[
    "created", "confirmed", "refined", "corrected", "retired", "doubted", "rejected", "split"
]

PAGE_REQUESTS = 200


@dataclass(frozen=True)
class Request:
    id: str
    kind: RequestKind
    parent_id: str | None
    created_at: datetime
    # Set once the verdict has committed; what remains then is follow-up work.
    outcome: Outcome | None
    fact_ids: list[str]
    # Steps begun since the last one that committed.
    attempts: int
    reason: str | None
    # How far a request that goes through many facts has come.
    progress: int
    # The name of the token that sent it.
    actor: str


@dataclass(frozen=True)
class Part:
    command: "Command"
    id: str = field(default_factory=new_request_id)


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    fact_ids: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    # The facts nearest to a claim, for its sender to check against the source.
    nearest: list[str] = field(default_factory=list)


class RequestListing(Cursor):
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


class Listed(BaseModel):
    """The request under which a change appears in the list of requests."""

    id: str
    kind: RequestKind
    # The part that made the change, if the request has others too.
    part: str | None
    # The id of the undo that took the change back.
    undone_by: str | None


class RequestList(BaseModel):
    requests: list[RequestSummary]
    next: str | None = None


class Sent(BaseModel):
    """What a request brought."""

    parent_id: str | None
    subject: str | None
    evidence: list[Evidence]
