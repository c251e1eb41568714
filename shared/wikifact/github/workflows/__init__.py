"""The workflows for a bound repository."""

import json
import re
from importlib import resources
from typing import Annotated

from pydantic import AfterValidator, Field

from wikifact.domain.fields import RefText
from wikifact.domain.inputs import Input
from wikifact.domain.options import FolderName
from wikifact.safety.secrets import mask

_HOMES = {
    "wikifact-signal.yml": ".github/workflows",
    "wikifact-pages.yml": ".github/workflows",
    "wikifact-cleanup.yml": ".github/workflows",
    "merging.py": ".github/wikifact",
}
Login = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]{0,38}(\[bot\])?$")]


def _literal(value: str) -> str:
    if "${{" in value or not value.isprintable():
        raise ValueError("must be one line with no ${{ expression")
    if mask(value) != value:
        raise ValueError("holds a secret, which would be committed with the workflow")
    return value


def _no_bare_name(value: str) -> str:
    if "/" not in value and not value.endswith(".whl"):
        raise ValueError(
            "must be a git URL or a wheel; no name on a package registry is WikiFact's"
        )
    return value


class Parameters(Input):
    source: Annotated[RefText, AfterValidator(_literal), AfterValidator(_no_bare_name)]
    folder: Annotated[FolderName, AfterValidator(_literal)] = "pages"
    owners: list[Login] = Field([])


def files(given: Parameters) -> dict[str, str]:
    """The text of each, by its path in the repository."""
    values = {"SOURCE": given.source, "FOLDER": given.folder, "OWNERS": " ".join(given.owners)}
    return {
        f"{home}/{name}": re.sub(
            r'"@([A-Z]+)@"',
            lambda found: json.dumps(values[found[1]], ensure_ascii=False),
            resources.files(__name__).joinpath(name).read_text("utf-8"),
        )
        for name, home in _HOMES.items()
    }
