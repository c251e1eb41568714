"""Notes beside a value that the model could not match with the claim's on its own."""

from http import HTTPStatus

import regex

from wikifact_worker.judges.local.checks.quantities import quantities
from wikifact_worker.judges.local.checks.schedules import spell_schedules

_STATUS = regex.compile(r"\b(?:http\.Status|HttpStatus(?:Code)?\.|HTTPStatus\.|StatusCode::)(\w+)")
_CODES = {status.name.replace("_", ""): status.value for status in HTTPStatus}


def glossed(text: str, claim: str) -> str:
    """For a claim of "2 hours", `timeout=7200` becomes `timeout=7200 (2 hours)`."""
    text = _STATUS.sub(_with_code, spell_schedules(text))
    claimed = [one for one in quantities(claim) if one.dimension not in (None, "dotted")]
    pieces, done = [], 0
    for shown in quantities(text, code=True):
        same = next((one for one in claimed if one.is_shown_by(shown)), None)
        if same and same.value != shown.value:
            pieces += [text[done : shown.end], f" ({same.text})"]
            done = shown.end
    return "".join([*pieces, text[done:]])


def _with_code(found: "regex.Match[str]") -> str:
    code = _CODES.get(found[1].replace("_", "").upper())
    return f"{found.group()} ({code})" if code else found.group()
