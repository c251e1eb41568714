"""Turn a failed call into a cause that a person can act on, and a time to try again."""

import httpx2
from pydantic import AliasPath, BaseModel, Field, ValidationError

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


class _ErrorBody(BaseModel):
    """Both APIs nest a message under `error`."""

    message: str = Field(validation_alias=AliasPath("error", "message"))
    code: str | None = Field(None, validation_alias=AliasPath("error", "details", "error_code"))


def from_response(response: httpx2.Response) -> Fault:
    try:
        body = _ErrorBody.model_validate_json(response.content)
        detail, code = body.message, body.code
    except ValidationError:
        detail, code = response.text or response.reason_phrase, None
    return Fault(detail, response.status_code, code, response.headers.get("retry-after"))


def from_connection(error: BaseException) -> Fault:
    sent = isinstance(error, httpx2.ReadTimeout | httpx2.ReadError | httpx2.RemoteProtocolError)
    return Fault(f"{type(error).__name__}: {error}", maybe_billed=sent)


def unreadable(api: str) -> Fault:
    return Fault(f"the body is not a reply of the {api} API", 200, maybe_billed=True)


def remedy(fault: Fault) -> str:
    if _is_spend_limit(fault):
        return "Raise the account's spend limit."
    if fault.status is None:
        return "Check that it is up, WIKIFACT_JUDGE_URL and WIKIFACT_JUDGE_TIMEOUT_SECONDS."
    if fault.status >= 500:
        return "The fault is the server's; judging resumes by itself."
    return _REMEDIES.get(fault.status, _PLACE)


def retry_seconds(fault: Fault, failures: int) -> float:
    """The server's wish if it has one, or a wait that doubles with each failure in a row."""
    if _is_spend_limit(fault):
        return LONGEST_WAIT_SECONDS
    try:
        asked = float(fault.retry_after or "")
    except ValueError:
        asked = -1
    wait = asked if asked >= 0 else 2.0 ** min(failures, 10)
    return min(max(wait, 1), LONGEST_WAIT_SECONDS)


def _is_spend_limit(fault: Fault) -> bool:
    return "spend_limit" in (fault.code or "")
