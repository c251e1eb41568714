"""The project that an agent works in, and the name of its wiki."""

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from wikifact_cli.checkout import Checkout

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
            name = checkout.ask("config", "--get", "wikifact.wiki") or checkout.repo()
        return cls(wiki_name(name or folder.name), checkout)


def wiki_name(given: str) -> str:
    """A valid name is kept. `acme/shop` becomes `acme-shop`."""
    name = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", given.strip().lower()))
    # The end is kept, since it tells one owner's repositories apart.
    return name[-_NAME_CHARS:].lstrip(".-") or "default"
