"""What a request records about how it was judged, and what that cost."""

from typing import Protocol

from pydantic import BaseModel, JsonValue


class ModelCall(BaseModel):
    """One call to a hosted or served model, whether or not its answer was usable."""

    model: str
    question: str
    input_tokens: int
    output_tokens: int
    cost_usd: float


class TraceEntry(BaseModel):
    """A question to the judge with its answer, or a decision that code took."""

    step: str
    question: str | None = None
    shown: dict[str, JsonValue] = {}
    answer: dict[str, JsonValue] = {}
    judge: str | None = None
    seconds: float = 0


class Costs(Protocol):
    def record(self, call: ModelCall) -> None:
        """Charge the call to the request being judged, at once and whatever becomes of it."""

    def spent_today(self) -> float:
        """Dollars since midnight UTC."""
