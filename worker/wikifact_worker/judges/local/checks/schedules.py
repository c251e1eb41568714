"""Says in words what a cron expression means, since the model cannot read one."""

import regex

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
