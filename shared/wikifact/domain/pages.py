"""What callers send and get back about pages."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from wikifact.domain import limits
from wikifact.domain.facts import Status
from wikifact.domain.fields import ClaimText, Label, Moment, QueryText, QuoteText, RefText, storable
from wikifact.domain.ids import Id
from wikifact.domain.inputs import LIST, OPTIONAL, Input
from wikifact.domain.slugs import Slug
from wikifact.domain.views import PagePointer, RequestView
from wikifact.errors import Conflict, WikiFactError

ProblemKind = Literal[
    "front_matter",
    "broken_link",
    "broken_anchor",
    "ambiguous_link",
    "orphan",
    "duplicate_number",
    "duplicate_slug",
    "unknown_fact",
    "retired_fact",
    "unsafe",
    "conflict",
    "contradiction",
]
_WARNINGS = ("broken_anchor", "ambiguous_link", "orphan", "conflict", "contradiction")

# Characters in a page.
PAGE_CHARS = 200_000
# Changes in a proposal.
PROPOSAL_CHANGES = 10
# Changes in a reindex.
EDIT_CHANGES = 5_000
# Find-and-replace pairs in a change.
REPLACEMENTS = 100
# Conflicts in one edit.
CONFLICTS = 1_000
# Section edits in one edit. Each parses its page again.
SECTION_EDITS = 2_000
# Pages listed at a time.
LISTED_PAGES = 1_000
# Marks a folder that pages were exported to.
STATE_FILE = ".wikifact-pages.json"

_TYPES = "feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert"


PageText = Annotated[str, Field(max_length=PAGE_CHARS), AfterValidator(storable)]
Name = Annotated[RefText | None, OPTIONAL]
Kept = Literal["existing", "incoming", "both"]


class Heading(BaseModel):
    level: int
    text: str
    # Lines count from 1. The section's text runs from `body` to `end`, subsections included.
    line: int
    body: int
    end: int


class Metadata(BaseModel):
    slug: str
    sha: str
    title: str
    summary: str | None = None
    aliases: list[str] = []
    collection: str | None = None
    number: int | None = None
    # From the front matter, and then from the list under a heading "Sources".
    sources: list[str] = []
    learned_from: list[str] = []
    # For a pending draft, the page that it is meant for.
    target: str | None = None


class Problem(BaseModel):
    kind: ProblemKind
    page: str
    line: int | None = None
    message: str

    @property
    def error(self) -> bool:
        """An edit that adds one is refused."""
        return self.kind not in _WARNINGS

    def __str__(self) -> str:
        place = f"{self.page}:{self.line}" if self.line else self.page
        return f"{place}: {self.kind.replace('_', ' ')}: {self.message}"


def _conventional(title: str) -> str:
    if not re.fullmatch(rf"({_TYPES})(\([^()\n]+\))?!?: \S.*", title):
        raise ValueError("must be a Conventional Commits title, such as `docs: explain retries`")
    return title


def _sha(value: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{7,40}", sha := value.strip().lower()):
        raise ValueError("must be the page's git blob sha, as read_page gives it")
    return sha


def _bare_name(value: object) -> object:
    """A name may be copied from a link, brackets and all."""
    if isinstance(value, str) and (link := re.fullmatch(r"\s*\[\[([^|#]+).*\]\]\s*", value)):
        return link[1]
    return value


PageName = Annotated[RefText, BeforeValidator(_bare_name)]
Sha = Annotated[Annotated[str, AfterValidator(_sha)] | None, OPTIONAL]
Title = Annotated[Annotated[Label, AfterValidator(_conventional)] | None, OPTIONAL]


class Replacement(Input):
    find: PageText = Field(min_length=1, description="Must occur exactly once in the source")
    replace: PageText


class Change(Input):
    slug: Slug
    sha: Sha = Field(None, description="From read_page; needed to overwrite or delete a page")
    content: PageText | None = Field(None, description="The whole page")
    edits: Annotated[list[Replacement], Field(max_length=REPLACEMENTS), LIST] = Field([])
    delete: bool = False

    def ways(self) -> list[bool]:
        return [self.content is not None, bool(self.edits), self.delete]

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(self.ways()) != 1:
            raise ValueError("needs exactly one of content, edits and delete")
        return self


class Proposal(Input):
    summary: ClaimText = Field(description="What changes, and why")
    title: Title = Field(None, description="Conventional Commits, such as `docs: explain retries`")
    changes: Annotated[list[Change], Field(min_length=1, max_length=PROPOSAL_CHANGES), LIST]
    dry_run: bool = Field(False, description="Validate and show the diff; change nothing")


class SectionEdit(Input):
    heading: Name = Field(None, description="Left out: the page's body")
    text: PageText
    mode: Literal["append", "replace"] = "append"
    once: bool = Field(False, description="Do nothing if the section has these very lines")


class NewConflict(Input):
    page: Slug
    section: Name = None
    existing: QuoteText
    incoming: QuoteText
    source: Name = None
    existing_date: Annotated[Moment | None, OPTIONAL] = None
    incoming_date: Annotated[Moment | None, OPTIONAL] = None


class Step(Change):
    """A change that may also be one that needs no sha, since it is made on the page as it is."""

    sections: list[SectionEdit] = Field([], max_length=REPLACEMENTS)
    supersede: NewConflict | None = Field(None, description="Put in its incoming claim")
    if_missing: PageText | None = Field(None, description="What a page that is missing starts as")

    def ways(self) -> list[bool]:
        in_place = bool(self.sections or self.supersede or self.if_missing is not None)
        return [*super().ways(), in_place]


class Settling(Input):
    keep: Kept


class Settlement(Settling):
    id: Id


class Batch(Input):
    """Changes are made in order, and several may name one page."""

    summary: ClaimText
    title: Title = None
    changes: list[Step] = Field([], max_length=EDIT_CHANGES)
    conflicts: list[NewConflict] = Field([], max_length=CONFLICTS, description="Stored as pending")
    lenient: bool = Field(False, description="Refuse only unsafe text and clashing slugs")
    dry_run: bool = False

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if sum(len(step.sections) + bool(step.supersede) for step in self.changes) > SECTION_EDITS:
            raise ValueError(f"the edit is over the limit of {SECTION_EDITS:,} section edits")
        return self


class Edit(Batch):
    """What the worker commits. Every way of changing a page comes down to one."""

    settles: Settlement | None = None
    # It moves a note's drafts into their page, and deletes the note.
    accepts: bool = False


class PageSearch(Input):
    q: QueryText
    collection: Name = None
    limit: int = Field(5, ge=1, le=limits.SEARCH_HITS)
    log: bool = Field(True, description="Log a gap if the wiki has no answer")


class PageListing(Input):
    collection: Name = None
    notes: bool = Field(False, description="Include working notes")
    limit: int = Field(100, ge=1, le=LISTED_PAGES)
    cursor: Annotated[str | None, Field(pattern=r"^[0-9]{1,9}$"), OPTIONAL] = Field(
        None, description="The last reply's next"
    )


class SourceListing(Input):
    after: Name = Field(None, description="The last reply's next")


class Named(Input):
    page: PageName = Field(description="Its slug, title or alias")


class Reading(Named):
    section: Name = Field(None, description="Only the text under this heading")
    version: int | None = Field(None, ge=1, lt=2**31, description="An earlier version")


class Reverting(Named):
    version: int | None = Field(None, ge=0, lt=2**31, description="Default: the one before")


class ConflictListing(Input):
    all: bool = Field(False, description="Include settled ones")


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

    def queued(self, request: RequestView) -> Self:
        """The result of a plan, once its edit has been filed as this request."""
        status = "proposed" if self.pull_request else "queued"
        return self.model_copy(update={"status": status}).after(request)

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
