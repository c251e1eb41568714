"""What callers get back about pages."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel

from wikifact.domain.facts import Status
from wikifact.domain.views import PagePointer, RequestView
from wikifact.errors import Conflict, WikiFactError
from wikifact.pages.cards import Heading, Metadata, Problem
from wikifact.pages.inputs import Kept


class ShownFact(BaseModel):
    id: str
    status: Status
    # None once it is retired, and past the limit of facts' text in one page.
    text: str | None = None
    replaced_by: str | None = None
    # Retired as a duplicate, so that the fact which replaced it says the same.
    merged: bool = False


class PageSummary(Metadata):
    version: int
    actor: str
    created_at: datetime
    updated_at: datetime


class PageList(BaseModel):
    pages: list[PageSummary]
    next: str | None = None


class LinkView(BaseModel):
    target: str
    # None if it is broken.
    slug: str | None


class Backlink(BaseModel):
    slug: str
    title: str
    line: int


class Backlinks(BaseModel):
    slug: str
    backlinks: list[Backlink]


class PageView(PageSummary):
    headings: list[Heading]
    links: list[LinkView]
    backlinks: list[Backlink]
    facts: list[ShownFact]
    # Set when `source` and `text` are only that section.
    section: str | None = None
    source: str
    # The Markdown below the front matter, with each fact as it now stands.
    text: str


class PageSource(BaseModel):
    slug: str
    sha: str
    source: str


class PageSources(BaseModel):
    pages: list[PageSource]
    next: str | None = None


class PageVersion(BaseModel):
    version: int
    # None for the version that deleted the page.
    sha: str | None
    title: str | None
    summary: str
    actor: str
    request_id: str
    created_at: datetime


class History(BaseModel):
    slug: str
    versions: list[PageVersion]


class PageHit(PagePointer):
    collection: str | None
    score: float
    relevant: bool
    heading: str | None
    snippet: str


class PageHits(BaseModel):
    hits: list[PageHit]


class Guide(BaseModel):
    text: str
    next_number: int
    collections: list[str]
    public: bool


class Changed(BaseModel):
    slug: str
    action: Literal["created", "updated", "deleted", "unchanged"]
    sha: str | None
    # Only in a dry run.
    diff: str | None = None


class PullRequest(BaseModel):
    number: int
    url: str
    branch: str
    # What went wrong after it was opened.
    notice: str | None = None


class EditResult(BaseModel):
    # queued: it is stored, and the worker has not yet reached it.
    # proposed: the pages change once `pull_request` is merged. A `request` holds the edit's notes
    # and conflicts, which do not wait for that.
    status: Literal["valid", "queued", "committed", "proposed"]
    changes: list[Changed]
    warnings: list[Problem] = []
    # The ids of the conflicts that it brought, in their order.
    conflicts: list[str] = []
    # Whether a secret in it was replaced by [secret].
    masked: bool = False
    request: RequestView | None = None
    pull_request: PullRequest | None = None

    @property
    def waiting(self) -> bool:
        return self.request is not None and not self.request.finished

    def after(self, request: RequestView) -> Self:
        """The result as its request now stands. Raises if the worker refused it."""
        if self.pull_request:
            return self._beside(self.pull_request, request)
        if request.outcome == "rejected":
            raise Conflict(request.reason or "refused")
        if request.status == "failed":
            raise WikiFactError(f"the edit failed, and nothing changed: {request.reason}")
        # What the worker did may differ from the plan, if another edit came between.
        if (done := _done(request)) is None:
            return self.model_copy(update={"request": request})
        return self.model_validate(
            {**dict(self), **done, "status": "committed", "request": request}
        )

    def _beside(self, pull: PullRequest, request: RequestView) -> Self:
        if request.outcome == "rejected" or request.status == "failed":
            notice = f"it is open, but notes and conflicts were not changed: {request.reason}"
            pull = pull.model_copy(update={"notice": notice})
        conflicts = (_done(request) or {}).get("conflicts", [])
        return self.model_copy(
            update={"request": request, "pull_request": pull, "conflicts": conflicts}
        )


def _done(request: RequestView) -> dict[str, Any] | None:
    return next((entry.answer for entry in request.trace if entry.step == "pages"), None)


class PageConflict(BaseModel):
    id: str
    page: str
    section: str | None
    existing: str
    incoming: str
    source: str | None
    existing_date: datetime | None
    incoming_date: datetime | None
    # None while it is pending.
    kept: Kept | None
    actor: str
    settled_by: str | None
    created_at: datetime


class ConflictList(BaseModel):
    conflicts: list[PageConflict]


class Lint(BaseModel):
    pages: int
    problems: list[Problem]
    # Pages whose prose has not been compared with the facts since either last changed.
    unchecked: int
