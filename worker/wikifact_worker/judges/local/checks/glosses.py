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


def in_like_units(text: str, other: str) -> str:
    """The text with its amounts written as the other's are: beside "6 weeks", "28 days" is 4."""
    theirs = [one for one in quantities(other) if one.dimension not in (None, "dotted")]
    for mine in reversed(quantities(text)):
        like = [one for one in theirs if one.dimension == mine.dimension]
        written = next((one.text for one in like if one.is_shown_by(mine)), None)
        if not written and len(like) == 1 and like[0].scale != mine.scale:
            # Amounts that are far apart are likelier two settings, and read better as they are.
            near = like[0].amount / 20 <= mine.amount <= like[0].amount * 20
            written = mine.in_unit_of(like[0]) if near else None
        # A unit that only the key names would be said twice.
        if written and not mine.text.replace("_", "").isdigit():
            text = text[: mine.start] + written + text[mine.end :]
    return text


def _with_code(found: "regex.Match[str]") -> str:
    code = _CODES.get(found[1].replace("_", "").upper())
    return f"{found.group()} ({code})" if code else found.group()
