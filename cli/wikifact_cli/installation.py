"""How this program is installed: where its other files are, since when, and what removes it."""

import shlex
import sys
from importlib.metadata import distribution
from pathlib import Path

from wikifact import own_gateway
from wikifact.errors import Unavailable

_MARKETPLACE = Path(".claude-plugin", "marketplace.json")
_CHECKOUT = Path(__file__).resolve().parents[2]


def marketplace() -> Path:
    """The folder that offers the plugin. An upgrade changes what it holds, and not its path."""
    if (_CHECKOUT / _MARKETPLACE).is_file():
        return _CHECKOUT
    if file := _recorded(_MARKETPLACE.name):
        return file.resolve().parents[1]
    raise Unavailable("this installation has lost the plugin's files; install WikiFact again")


def removal() -> str:
    """The shell line that removes the program."""
    prefix = Path(sys.prefix)
    if (prefix / "uv-receipt.toml").exists():
        return "uv tool uninstall wikifact"
    if (prefix / "pipx_metadata.json").exists():
        return shlex.join(["pipx", "uninstall", prefix.name])
    if (prefix / "wikifact-base").exists():
        # `./run` made this environment, and suggested the link.
        link = Path.home() / ".local" / "bin" / "wikifact"
        links = [str(link)] if link.resolve() == (prefix / "bin" / "wikifact").resolve() else []
        return shlex.join(["rm", "-r", *links, str(prefix)])
    if installer() == "uv":
        return shlex.join(["uv", "pip", "uninstall", "--python", sys.executable, "wikifact"])
    return shlex.join([sys.executable, "-m", "pip", "uninstall", "wikifact"])


def installer() -> str:
    """What put the package in place, which for pipx may be either `pip` or `uv`."""
    return (distribution("wikifact").read_text("INSTALLER") or "").strip()


def is_newer_than_the_stack() -> bool:
    """By the time, since two commits of a git URL have the same version."""
    home = own_gateway.home()
    try:
        started = (home / "gateway-url").stat().st_mtime
    except OSError:
        return False
    # The command's own script, which every installer writes anew.
    script = Path(sys.executable).with_name("wikifact")
    if not script.exists() or script.stat().st_mtime <= started:
        return False
    from wikifact_infra import pids

    return pids.find(home, "supervisor") is not None


def _recorded(name: str) -> Path | None:
    found = (Path(str(one.locate())) for one in distribution("wikifact").files or ())
    return next((file for file in found if file.name == name), None)
