"""One structured call to a model, what it costs, how it fails, and what to do about that."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import httpx2
from pydantic import AliasChoices, AliasPath, BaseModel, Field, JsonValue, ValidationError

from wikifact.domain.trace import Costs, ModelCall
from wikifact_worker.judges.questions import JudgeUnavailable, OpenQuestion
from wikifact_worker.judges.remote.catalogue import (
    ANSWER_TOKENS_A_TOKEN,
    OUTPUT_TOKENS,
    Rung,
    cost_usd,
)
from wikifact_worker.judges.settings import Price

LONGEST_WAIT_SECONDS = 300

_KEY = "Check WIKIFACT_JUDGE_API_KEY."
_PLACE = "Check WIKIFACT_JUDGE_URL and WIKIFACT_JUDGE_MODEL."
_REMEDIES = {
    400: "Check the model, the effort and any spend limit set on the account.",
    401: _KEY,
    402: "Add credit to the account.",
    403: "Check that the key may use this model.",
    429: "This is a rate limit; judging resumes by itself.",
}
# By a part of the error's code. These come as a 429 too, and no wait ends them.
_BILLING = {
    "spend_limit": "Raise the account's spend limit.",
    "usage_limit": "Ask the provider to raise the account's usage limit.",
    "credit_balance": "The account's credit is spent; add some.",
    "insufficient_quota": "The account's credit or quota is spent; add credit, or raise its limit.",
}

# Of the daily cap. A long queue of questions must leave money for claims.
QUESTIONS_SHARE = 0.5


@dataclass(frozen=True)
class Call:
    name: str
    rung: Rung
    system: str
    user: str
    schema: dict[str, Any]
    # Output tokens, in place of the usual number.
    allowance: int | None = None

    @property
    def max_tokens(self) -> int:
        answer = ANSWER_TOKENS_A_TOKEN.get(self.name, 0) * estimate_tokens(self.user)
        return self.allowance or OUTPUT_TOKENS[self.rung.effort] + answer

    @property
    def estimated_tokens(self) -> int:
        return estimate_tokens(self.system + self.user + json.dumps(self.schema))


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    # Why the model stopped, if it did not finish its answer.
    bad_stop: str | None = None
    # The server counted the tokens. Otherwise they are estimates.
    counted: bool = True


class NoAnswer(Exception):
    """The model works, but not on this prompt. Waiting would not help."""


@dataclass
class Fault(Exception):
    """A call that brought no reply."""

    detail: str
    # The HTTP status, if a response came.
    status: int | None = None
    code: str | None = None
    retry_after: str | None = None
    # The request was sent, and the model may have worked on it.
    maybe_billed: bool = False
    # The parameter that the server blames.
    param: str | None = None

    @property
    def is_refusal(self) -> bool:
        """The request was turned down as it stood, before any model saw it."""
        return self.status in (400, 413, 422)

    def finds_unsupported(self, param: str) -> bool:
        """A proxy may pass on the message alone."""
        blamed = self.param == param or param in self.detail
        return self.status == 400 and blamed and "support" in f"{self.code} {self.detail}".lower()


class Transport(Protocol):
    url: str

    def send(self, call: Call) -> Reply:
        """Raises Fault, or NoAnswer. It never waits to try again."""


def estimate_tokens(text: str) -> int:
    """For calls whose usage is not reported. Prose runs to more than three bytes a token."""
    return len(text.encode(errors="replace")) // 3 + 1


class _ErrorBody(BaseModel):
    """Both APIs nest a message under `error`."""

    message: str = Field(validation_alias=AliasPath("error", "message"))
    # vLLM repeats the status here.
    code: str | int | None = Field(
        None,
        validation_alias=AliasChoices(
            AliasPath("error", "details", "error_code"), AliasPath("error", "code")
        ),
    )
    type: str | None = Field(None, validation_alias=AliasPath("error", "type"))
    param: JsonValue = Field(None, validation_alias=AliasPath("error", "param"))


def from_response(response: httpx2.Response) -> Fault:
    status, retry_after = response.status_code, response.headers.get("retry-after")
    try:
        body = _ErrorBody.model_validate_json(response.content)
    except ValidationError:
        return Fault(response.text or response.reason_phrase, status, retry_after=retry_after)
    param = body.param if isinstance(body.param, str) else None
    return Fault(body.message, status, str(body.code or body.type), retry_after, param=param)


def from_connection(error: BaseException) -> Fault:
    sent = isinstance(error, httpx2.ReadTimeout | httpx2.ReadError | httpx2.RemoteProtocolError)
    return Fault(f"{type(error).__name__}: {error}", maybe_billed=sent)


def unreadable(api: str) -> Fault:
    return Fault(f"the body is not a reply of the {api} API", 200, maybe_billed=True)


def remedy(fault: Fault) -> str:
    if billing := _billing_remedy(fault):
        return billing
    if fault.status is None:
        return "Check that it is up, WIKIFACT_JUDGE_URL and WIKIFACT_JUDGE_TIMEOUT_SECONDS."
    if fault.status >= 500:
        return "The fault is the server's; judging resumes by itself."
    return _REMEDIES.get(fault.status, _PLACE)


def retry_seconds(fault: Fault, failures: int) -> float:
    """The server's wish if it has one, or a wait that doubles with each failure in a row."""
    if _billing_remedy(fault):
        return LONGEST_WAIT_SECONDS
    try:
        asked = float(fault.retry_after or "")
    except ValueError:
        asked = -1
    wait = asked if asked >= 0 else 2.0 ** min(failures, 10)
    return min(max(wait, 1), LONGEST_WAIT_SECONDS)


def _billing_remedy(fault: Fault) -> str | None:
    return next((told for part, told in _BILLING.items() if part in (fault.code or "")), None)


class MeteredTransport:
    """Every call passes here: the daily cap is checked before it, its cost recorded after."""

    def __init__(
        self, transport: Transport, costs: Costs, prices: Mapping[str, Price], cap_usd: float
    ) -> None:
        self.url = transport.url
        self._transport = transport
        self._costs = costs
        self._prices = prices
        self._cap_usd = cap_usd

    def send(self, call: Call) -> Reply:
        if any(self._prices[call.rung.model]):
            self._require_money(call)
        try:
            reply = self._transport.send(call)
        except Fault as fault:
            # Without this, a model that always runs past the timeout would be paid past the cap.
            if fault.maybe_billed:
                self._record(call, call.estimated_tokens, call.max_tokens)
            raise
        self._record(call, reply.input_tokens, reply.output_tokens)
        return reply

    def _require_money(self, call: Call) -> None:
        spent, cap = self._costs.spent_today(), self._cap_usd
        if spent >= cap:
            cause = f"The daily cap of ${cap:g} is spent. Paid calls resume"
        elif call.name == OpenQuestion.name and spent >= QUESTIONS_SHARE * cap:
            cause = (
                f"What is left of the daily cap of ${cap:g} is kept for claims. Questions resume"
            )
        else:
            return
        raise JudgeUnavailable(
            f"{cause} at midnight UTC; to go on sooner, raise WIKIFACT_DAILY_CAP_USD.",
            LONGEST_WAIT_SECONDS,
        )

    def _record(self, call: Call, input_tokens: int, output_tokens: int) -> None:
        model = call.rung.model
        self._costs.record(
            ModelCall(
                model=model,
                question=call.name,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                cost_usd=cost_usd(model, self._prices[model], input_tokens, output_tokens),
            )
        )
