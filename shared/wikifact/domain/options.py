"""A wiki's own options."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from wikifact.domain.fields import Label
from wikifact.domain.inputs import Input
from wikifact.domain.slugs import checked_slug

# Phrases in the deny-list of a public wiki.
DENIED_PHRASES = 10_000
Synthesis = Literal["agent", "local"]


def _repository(value: str) -> str:
    name = re.sub(r"^(https://github\.com/|git@github\.com:)|(\.git)?/?$", "", value.strip())
    if name and not re.fullmatch(r"[A-Za-z0-9][\w-]{0,38}/(?!\.\.?$)[\w.-]{1,100}", name, re.ASCII):
        raise ValueError("must be a GitHub repository as owner/name, or empty to unbind")
    return name


def _folder(value: str) -> str:
    return checked_slug(value.strip().removeprefix("./").rstrip("/"))


RepositoryName = Annotated[str, AfterValidator(_repository)]
FolderName = Annotated[str, AfterValidator(_folder)]


class Options(BaseModel):
    public: bool = False
    # How many phrases the deny-list has. They cannot be read back.
    denied: int = 0
    synthesis: Synthesis = "agent"
    auto_resolve: bool = False
    repository: str | None = None
    folder: str = "pages"
    # Naming a repository does nothing until an admin of the installation binds the wiki to it.
    bound: bool = False


class OptionsChange(Input):
    """What is left out stays as it is."""

    public: bool | None = None
    synthesis: Synthesis | None = None
    auto_resolve: bool | None = None
    repository: RepositoryName | None = Field(None, description="A change unbinds the wiki")
    folder: FolderName | None = Field(None, description="A change unbinds the wiki")
    deny: list[Label] = Field([], max_length=DENIED_PHRASES, description="Phrases to add")
    allow: list[Label] = Field([], max_length=DENIED_PHRASES, description="Phrases to take off")
    clear_denied: bool = False
