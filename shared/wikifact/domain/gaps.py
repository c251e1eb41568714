"""What callers send about gaps, and what they get back."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from wikifact.domain.fields import QueryText, RefText
from wikifact.domain.ids import Id
from wikifact.domain.inputs import Input
from wikifact.domain.views import Hit, PagePointer

# Gaps in a wiki. Beyond that the closed are dropped first, then the least asked.
GAPS_A_WIKI = 1_000
# Other wordings that a gap keeps. Further ones are only counted.
REWORDINGS_A_GAP = 7
# Gaps in one page of a list.
PAGE_GAPS = 200

GapStatus = Literal["open", "answered", "dismissed"]


class GapListing(Input):
    status: GapStatus | Literal["all"] = "open"
    limit: int = Field(50, ge=1, le=PAGE_GAPS)
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,9}$", description="The last page's next")


class NewGap(Input):
    query: QueryText = Field(description="The question that the wiki should answer")


class Closing(Input):
    fact: Id | None = Field(None, description="Id of the fact that answers it")
    page: RefText | None = Field(None, description="The page that answers it")
    dismiss: bool = Field(False, description="Close it with no answer")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if [self.dismiss, self.fact is not None, self.page is not None].count(True) != 1:
            raise ValueError(
                "close a gap either with the fact that answers it, with a page, or with dismiss"
            )
        return self


class Gap(BaseModel):
    id: str
    query: str
    rewordings: list[str]
    count: int
    status: GapStatus
    by_hand: bool
    first_asked_at: datetime
    last_asked_at: datetime
    # The id of the fact that it was closed with.
    closed_with: str | None
    closed_with_page: str | None = None
    closed_by: str | None = None
    # Whether it is open and a search would no longer log it. `answer` or `pages` then say why.
    answerable: bool = False
    answer: Hit | None = None
    pages: list[PagePointer] = []


class GapList(BaseModel):
    gaps: list[Gap]
    next: str | None = None
