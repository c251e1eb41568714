"""What a request records about how it was judged."""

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
