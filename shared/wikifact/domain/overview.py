"""The counts and the daily figures of the console's overview."""

from datetime import date

from pydantic import BaseModel

from wikifact.domain.questions import QuestionKind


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
