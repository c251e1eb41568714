"""Which wiki a checkout belongs to, and a wiki's new name."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from wikifact.domain.fields import Label
from wikifact.domain.ids import WikiName
from wikifact.domain.inputs import Input
from wikifact.domain.repos import MOST_MARKS, Marks

COMMITS_ASKED = 100
CHECKOUTS_A_WIKI = 1_000

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]


class Rename(Input):
    name: WikiName


class CheckoutQuery(Input):
    """A checkout or a plain folder. Remotes and paths are sent only as digests."""

    remotes: list[Digest] = Field([], max_length=MOST_MARKS, description="The origin first")
    place: Digest = Field(description="Its machine and path")
    roots: list[Commit] = Field([], max_length=MOST_MARKS)
    shallow: bool = False
    earlier: Digest | None = Field(None, description="Its origin, or place, at an earlier use")
    names: list[Label] = Field(
        min_length=1, max_length=MOST_MARKS, description="Of its repository, the best first"
    )
    proposed: list[WikiName] = Field(
        min_length=1, max_length=MOST_MARKS, description="For a new wiki; the last is its alone"
    )
    last: WikiName | None = Field(None, description="The wiki that it was last given")
    used: list[WikiName] = Field([], max_length=MOST_MARKS, description="Wikis it may have used")
    commits: list[Commit] | None = Field(
        None, max_length=COMMITS_ASKED, description="Those of the answer's `commits` that it has"
    )
    wiki: WikiName | None = Field(None, description="The wiki that its owner chose")
    join: bool = Field(False, description="It is the very repository that `wiki` knows")

    @property
    def marks(self) -> Marks:
        return Marks(self.remotes, self.place, self.roots, self.names, self.earlier)


class CheckoutWiki(BaseModel):
    wiki: str
    repo: str = Field(description="The name to stamp its evidence with")
    names: list[str] = Field(description="Every name that its evidence may be stamped with")
    recorded: bool = Field(False, description="The wiki knows this checkout's origin")
    similar: list[str] = Field([], description="Other wikis that may be this repository's")
    rename_to: str | None = Field(None, description="A free name that fits its origin better")
    commits: list[str] = Field([], description="If any, ask again with those that it has")


class KnownCheckout(NamedTuple):
    wiki: str
    # Rows with one wiki and one `repo` are one repository.
    repo: str
    marks: Marks
    # The wikis of the token that recorded it. None: every wiki.
    reach: Sequence[str] | None
    wiki_exists: bool = False

    def may_direct(self, caller_wikis: frozenset[str] | None) -> bool:
        """Or a token could draw the facts of a project that it may not read into its own wiki."""
        return self.reach is None or (caller_wikis is not None and caller_wikis <= {*self.reach})
