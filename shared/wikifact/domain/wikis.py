"""Which wiki a checkout belongs to, where its files are on the web, and a wiki's new name."""

import re
from collections.abc import Sequence
from typing import Annotated, NamedTuple
from urllib.parse import quote

from pydantic import AfterValidator, BaseModel, Field

from wikifact.domain.evidence import Evidence, in_a_file
from wikifact.domain.fields import Label
from wikifact.domain.ids import WikiName
from wikifact.domain.inputs import Input
from wikifact.domain.repos import MOST_MARKS, Marks, is_web_address, same_repo

COMMITS_ASKED = 100
# Origins that a wiki remembers.
CHECKOUTS_A_WIKI = 1_000

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]


_LINES = re.compile(r"(?::|#L)(\d{1,9})(?:-L?(\d{1,9})|:\d+)?$")
_FILE_PAGES = {
    "github.com": ("blob", "#L{0}-L{1}"),
    "gitlab.com": ("-/blob", "#L{0}-{1}"),
    "bitbucket.org": ("src", "#lines-{0}:{1}"),
}


def _web_address(address: str) -> str:
    if not is_web_address(address):
        raise ValueError(
            "must be a host and a path alone, on github.com, gitlab.com, bitbucket.org or"
            " dev.azure.com"
        )
    return address


class Rename(Input):
    name: WikiName


class CheckoutQuery(Input):
    """A checkout or a plain folder. Remotes and paths are digests, apart from `web`."""

    remotes: list[Digest] = Field([], max_length=MOST_MARKS, description="The origin first")
    place: Digest = Field(description="Its machine and path")
    roots: list[Commit] = Field([], max_length=MOST_MARKS)
    shallow: bool = False
    web: Annotated[Label, AfterValidator(_web_address)] | None = Field(
        None, description="For links to its files, as in github.com/acme/shop"
    )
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
    web: str | None = None

    def may_direct(self, caller_wikis: frozenset[str] | None) -> bool:
        """Or a token could draw the facts of a project that it may not read into its own wiki."""
        return self.reach is None or (caller_wikis is not None and caller_wikis <= {*self.reach})


def web_addresses(rows: Sequence[KnownCheckout]) -> dict[str, str]:
    """By a repository's names: the address that it last moved to, or else its first."""
    by_repo: dict[str, str] = {}
    for row in rows:
        if row.web and (row.repo not in by_repo or row.marks.earlier):
            by_repo[row.repo] = row.web
    known = [row for row in rows if row.repo in by_repo]
    others = {row.repo for row in rows}
    named = {n: by_repo[row.repo] for row in known for n in row.marks.names if n not in others}
    return named | by_repo


def file_link(piece: Evidence, addresses: dict[str, str]) -> str | None:
    """Of the evidence, which anyone may have written, only a path, numbers and a hash go in."""
    if not (in_a_file(piece) and (repo := piece.repo)):
        return None
    alike = {address for name, address in addresses.items() if same_repo(name, repo)}
    address = addresses.get(repo) or (alike.pop() if len(alike) == 1 else "")
    names = piece.source.replace("\\", "/").split("/")
    is_inside = not {"", ".", ".."} & set(names) and ":" not in names[0] and names[0] != "~"
    if not (is_web_address(address) and is_inside and piece.source.isprintable()):
        return None
    commit = piece.commit if re.fullmatch(r"[0-9a-f]{7,64}", piece.commit or "") else None
    # A line number holds only at the commit where it was counted.
    found = _LINES.search(piece.ref) if commit else None
    lines = (int(found[1]), int(found[2] or found[1])) if found else None
    host, _, place = quote(address).partition("/")
    path = quote("/".join(names))
    if host not in _FILE_PAGES:
        project, _, name = place.rpartition("/")
        link = f"https://{host}/{project}/_git/{name}?path=/{path}"
        link += f"&version=GC{commit}" if commit else ""
        span = "&line={0}&lineEnd={1}&lineStartColumn=1&lineEndColumn=1"
        return link + (span.format(lines[0], lines[1] + 1) if lines else "")
    page, anchor = _FILE_PAGES[host]
    # GitHub and GitLab render Markdown, where a line has no anchor.
    plain = "?plain=1" if lines and host != "bitbucket.org" and _is_prose(path) else ""
    link = f"https://{host}/{place}/{page}/{commit or 'HEAD'}/{path}{plain}"
    return link + (anchor.format(*lines) if lines else "")


def _is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".mdx", ".mdc", ".rst", ".adoc"))
