"""What callers send and get back about a bound repository."""

from pydantic import BaseModel, Field

from wikifact.domain.ids import Id
from wikifact.domain.inputs import Input
from wikifact.domain.options import FolderName, RepositoryName
from wikifact.domain.pages import PullRequest


class Binding(Input):
    repository: RepositoryName = Field(description="As owner/name")
    folder: FolderName = "pages"


class Syncing(Input):
    again: bool = Field(False, description="Offer again what a closed pull request held")
    facts: list[Id] = Field([], max_length=1_000, description="Index these too, though unshown")


class Synced(BaseModel):
    repository: str
    branch: str
    commit: str | None
    created: list[str] = []
    updated: list[str] = []
    # Updated, over a text that the repository never had. The page's history keeps it.
    replaced: list[str] = []
    deleted: list[str] = []
    # Files that were not taken in, and pages that were not offered, each with the reason.
    skipped: dict[str, str] = {}
    withheld: dict[str, str] = {}
    # Pages whose text only the wiki has.
    unpublished: list[str] = []
    # The open one that offers those pages, the index of facts or the rules.
    pull_request: PullRequest | None = None
    # What the repository lacks was offered, and that pull request was closed.
    declined: bool = False


class IndexFiles(BaseModel):
    # The text of each, by its path in the folder of pages.
    files: dict[str, str]
