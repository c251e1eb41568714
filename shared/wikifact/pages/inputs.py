"""What callers send about pages."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from wikifact.domain import limits
from wikifact.domain.ids import Id
from wikifact.domain.inputs import LIST, OPTIONAL, Input
from wikifact.domain.text import ClaimText, Label, Moment, QueryText, QuoteText, RefText, storable
from wikifact.pages.names import Slug

PAGE_CHARS = 200_000
PROPOSAL_CHANGES = 10
EDIT_CHANGES = 5_000
REPLACEMENTS = 100
CONFLICTS = 1_000
# In one edit. Each parses its page again.
SECTION_EDITS = 2_000
LISTED_PAGES = 1_000

_TYPES = "feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert"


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


PageText = Annotated[str, Field(max_length=PAGE_CHARS), AfterValidator(storable)]
PageName = Annotated[RefText, BeforeValidator(_bare_name)]
Sha = Annotated[Annotated[str, AfterValidator(_sha)] | None, OPTIONAL]
Title = Annotated[Annotated[Label, AfterValidator(_conventional)] | None, OPTIONAL]
Name = Annotated[RefText | None, OPTIONAL]
Kept = Literal["existing", "incoming", "both"]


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
