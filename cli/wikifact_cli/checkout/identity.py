"""Which repository a checkout is, and the name of its wiki."""

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from wikifact.domain.repos import repo_name
from wikifact_cli.checkout.git import Checkout

_NAME_CHARS = 64


@dataclass(frozen=True)
class Project:
    wiki: str
    checkout: Checkout | None

    @classmethod
    def at(cls, folder: Path) -> "Project":
        checkout = Checkout.around(folder)
        name = os.environ.get("WIKIFACT_WIKI")
        if not name and checkout:
            name = checkout.ask("config", "--get", "wikifact.wiki") or repo_of(checkout)
        return cls(wiki_name(name or folder.name), checkout)


def repo_of(checkout: Checkout) -> str:
    """Named after its origin, or else after the folder that its worktrees share."""
    if origin := checkout.ask("config", "--get", "remote.origin.url"):
        return repo_name(origin)
    shared = checkout.root / (checkout.ask("rev-parse", "--git-common-dir") or ".git")
    return repo_name(str(shared.resolve().parent if shared.name == ".git" else checkout.root))


def wiki_name(given: str) -> str:
    """A valid name is kept. `acme/shop` becomes `acme-shop`."""
    name = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", given.strip().lower()))
    # The end is kept, since it tells one owner's repositories apart.
    return name[-_NAME_CHARS:].lstrip(".-") or "default"
