"""Notes beside a value that the model could not match with the claim's on its own."""

from http import HTTPStatus

import regex

from wikifact_worker.judges.local.checks.quantities import quantities

_FIELD = r"(\*(?:/\d{1,2})?|\d{1,2}(?:[,-]\d{1,2}){0,6})"
_CRON = regex.compile(
    rf"(?<![\w*/,-])(?:0 )?{_FIELD} {_FIELD} {_FIELD} (\*) (\*|\?|\d(?:[,-]\d){{0,6}}|\L<days>)"
    r"(?![\w*/,-]| \*)",
    regex.IGNORECASE,
    days=["sun", "mon", "tue", "wed", "thu", "fri", "sat", "mon-fri"],
)
_DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEK = {
    **{str(number): f"weekly on {day}" for number, day in enumerate(_DAYS)},
    **{day[:3].lower(): f"weekly on {day}" for day in _DAYS},
    **dict.fromkeys(("1-5", "mon-fri"), "on weekdays"),
    **dict.fromkeys(("*", "?"), "every day"),
}

_STATUS = regex.compile(r"\b(?:http\.Status|HttpStatus(?:Code)?\.|HTTPStatus\.|StatusCode::)(\w+)")
_CODES = {status.name.replace("_", ""): status.value for status in HTTPStatus}


def spell_schedules(text: str) -> str:
    """An expression too intricate to spell stays as it is."""
    return _CRON.sub(lambda found: _spelled(*found.groups()) or found.group(), text)


def _spelled(minute: str, hour: str, day: str, _month: str, weekday: str) -> str | None:
    days = _WEEK.get(weekday.lower())
    if day != "*":
        days = f"monthly on day {day}" if day.isdigit() and days == "every day" else None
    if days is None:
        return None
    if minute.isdigit() and hour.isdigit():
        return f"{days} at {int(hour):02}:{int(minute):02}"
    suffix = "" if days == "every day" else f", {days}"
    if hour == "*" and minute.startswith("*"):
        return f"every {minute[2:] or 1} minutes{suffix}"
    if minute.isdigit() and hour == "*":
        return f"every hour at minute {minute}{suffix}"
    if minute.isdigit() and hour.startswith("*/"):
        return f"every {hour[2:]} hours{suffix}"
    return None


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
