"""The hooks' settings. `wikifact.settings` takes too long to import, so this mirrors part of it."""

from wikifact.own_gateway import setting
from wikifact_cli.checkout.branches import USUAL_DEFAULTS


def default_branches() -> list[str]:
    return setting("DEFAULT_BRANCHES").replace(",", " ").split() or [*USUAL_DEFAULTS]


def wait_seconds() -> float:
    return _number("HOOK_WAIT_SECONDS", 0.7)


def fact_tokens() -> float:
    return _number("HOOK_FACT_TOKENS", 300)


def work_calls() -> float:
    return _number("HOOK_WORK_CALLS", 5)


def verify_minutes() -> float:
    return _number("HOOK_VERIFY_MINUTES", 15)


def _number(name: str, default: float) -> float:
    given = setting(name).strip()
    if given and not given.replace(".", "", 1).isdecimal():
        raise ValueError(f"WIKIFACT_{name} must be a number, 0 or more, such as {default}")
    return float(given or default)
