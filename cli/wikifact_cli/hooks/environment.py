"""The hooks' settings. `wikifact.settings` takes too long to import, so this mirrors part of it."""

import os
import sys
from pathlib import Path

from wikifact import own_gateway
from wikifact_cli.checkout.branches import USUAL_DEFAULTS


def setting(name: str) -> str:
    return os.environ.get(f"WIKIFACT_{name}", "")


def home() -> Path:
    if given := setting("HOME"):
        return Path(given).expanduser().absolute()
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return (data if data.is_absolute() else Path.home() / usual) / "wikifact"


def gateway() -> own_gateway.Gateway:
    return own_gateway.choose(home(), gateway_url(), setting("TOKEN"), named=bool(setting("URL")))


def gateway_url() -> str:
    if url := setting("URL"):
        return url.rstrip("/")
    try:
        return (home() / "gateway-url").read_text().strip()
    except FileNotFoundError:
        return f"http://127.0.0.1:{setting('PORT') or 7777}"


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
