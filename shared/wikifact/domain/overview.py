"""A wiki's statistics: what it holds, what it decided each day, and what it served."""

import math
from collections.abc import Iterable
from datetime import date
from typing import Literal, Self

from pydantic import BaseModel, Field

from wikifact.domain import limits
from wikifact.domain.ids import Id
from wikifact.domain.inputs import Input
from wikifact.domain.questions import QuestionKind
from wikifact.domain.views import FactView, Hit

Route = Literal["mcp", "cli", "rest", "prompt_hook", "file_hook", "error_hook"]
ROUTE_NAMES: dict[Route, str] = {
    "mcp": "MCP tool",
    "cli": "CLI",
    "rest": "REST",
    "prompt_hook": "prompt hook",
    "file_hook": "file hook",
    "error_hook": "error hook",
}
_CHARACTERS_A_TOKEN = 4


class Delivery(Input):
    """What reached an agent."""

    route: Route
    fact_ids: list[Id] = Field(max_length=limits.PAGE_FACTS)
    characters: int = Field(ge=0, le=limits.BODY_BYTES, description="Of the text that it was given")

    @classmethod
    def of(cls, route: Route, hits: Iterable[Hit], shown: str) -> Self:
        """A hit that only pads the list was not served."""
        ids = [hit.id for hit in hits if hit.worth_showing and hit.id in shown]
        return cls(route=route, fact_ids=ids, characters=len(shown))

    @property
    def tokens(self) -> int:
        """An estimate, since each model counts in its own way."""
        return math.ceil(self.characters / _CHARACTERS_A_TOKEN)


class Counted(BaseModel):
    facts: int


class Served(BaseModel):
    served: int
    tokens: int


class Stats(BaseModel):
    """Over the wiki's whole life."""

    served: int = Field(description="How many times a fact reached an agent")
    tokens: int = Field(description="Delivered with them, at four characters a token")
    routes: dict[Route, Served]
    facts: int = Field(description="Live facts, without those that wait for a branch")
    never_served: int = Field(description="Of the live facts")
    stale_caught: int = Field(description="Facts corrected or retracted, or whose source changed")
    open_questions: int
    most_served: list[FactView]
    cost_usd: float | None = Field(description="Null until a paid model is called")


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
    # For each route, the facts served a day.
    served: dict[Route, list[int]]
