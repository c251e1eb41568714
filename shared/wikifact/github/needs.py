"""Prints what `wikifact pages check` needs, for pip. It runs before any of that is installed."""

import re
from importlib.metadata import requires

NAMES = frozenset(
    {
        "detect-secrets",
        "httpx2",
        "markdown-it-py",
        "platformdirs",
        "pydantic",
        "pydantic-settings",
        "pystemmer",
        "pyyaml",
        "regex",
        "typer",
        "webencodings",
    }
)

if __name__ == "__main__":
    # With the bounds that this version of WikiFact states.
    for requirement in requires("wikifact") or ():
        if re.split(r"[^\w.-]", requirement)[0] in NAMES:
            print(requirement)
