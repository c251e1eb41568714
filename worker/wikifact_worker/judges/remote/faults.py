"""Turn a failed call into a cause that a person can act on, and a time to try again."""

import httpx2
from pydantic import AliasChoices, AliasPath, BaseModel, Field, JsonValue, ValidationError

from wikifact_worker.judges.remote.transport import Fault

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
