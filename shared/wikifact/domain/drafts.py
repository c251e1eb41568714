"""Drafts: corrections that were learned from conversations, and wait for a person."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from wikifact.domain.fields import ClaimText, Moment, RefText, one_line
from wikifact.domain.inputs import Input, check_not_future
from wikifact.domain.slugs import Slug, pending_slug
from wikifact.domain.views import RequestView
from wikifact.errors import Conflict, InvalidInput

BATCH = 200

Destination = Literal["wiki", "note", "page"]
Target = Literal["wiki", "note", "page", "noise"]
Wording = Annotated[ClaimText, AfterValidator(one_line)]


class NewDraft(Input):
    target: Target
    text: Wording = Field(description="The wording that would land")
    quote: ClaimText = Field(description="The user's own words")
    learned_from: RefText = Field(description="The conversation and the message")
    observed_at: Moment | None = Field(None, description="When it was said")
    page: Slug | None = Field(None, description="For the target page: its slug")

    @model_validator(mode="after")
    def _already_said(self) -> Self:
        check_not_future(self.observed_at)
        if (self.target == "page") != (self.page is not None):
            raise ValueError("needs a page if its target is page, and otherwise none")
        return self


class NewDrafts(Input):
    drafts: list[NewDraft] = Field(max_length=BATCH)


class DraftListing(Input):
    all: bool = Field(False, description="Include noise, and applied and dismissed drafts")


class Application(Input):
    text: Wording | None = Field(None, description="Replaces the draft's wording")
    target: Destination | None = Field(None, description="Replaces the draft's target")
    page: Slug | None = Field(None, description="Makes it wait for this page, as _pending-<slug>")


class Draft(BaseModel):
    id: str
    target: Target
    status: Literal["open", "judging", "applied", "dismissed"]
    text: str
    quote: str
    learned_from: str
    observed_at: datetime
    page: str | None = None
    request_id: str | None
    decided_by: str | None = None
    # Why the last attempt to apply it did not land.
    reason: str | None

    @property
    def taken(self) -> bool:
        return self.status in ("judging", "applied")

    @property
    def place(self) -> str:
        """Where it is kept once it is applied, if that is not among the facts."""
        return pending_slug(self.page) if self.page else "the notes file"

    def resolve(self, asked: Application) -> tuple[Destination, str]:
        """Where it would go, and in which words."""
        target = asked.target or ("page" if asked.page else self.target)
        text, page = asked.text or self.text, asked.page or self.page
        if target == "page" and page is None:
            raise InvalidInput(f"name the page that draft {self.id} is for")
        if target != "page" and asked.page:
            raise InvalidInput(f"a draft for a page cannot have the target {target}")
        if target == "noise":
            raise InvalidInput(
                f"draft {self.id} was sorted as noise; to apply it, give the target wiki or note"
            )
        if self.taken and (target, text, page) != (self.target, self.text, self.page):
            remedy = "submit a correction" if self.target == "wiki" else f"edit {self.place}"
            raise Conflict(f"draft {self.id} is already applied; to change it, {remedy}")
        return target, text


class DraftList(BaseModel):
    drafts: list[Draft]


class Applied(BaseModel):
    draft: Draft
    # None for a note, which the caller writes into the project.
    request: RequestView | None
