"""Names of repositories, and the rule that says when two checkouts are of one repository.

Every hook imports this, so it uses only the standard library.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

# Of one checkout's remotes, roots or names.
MOST_MARKS = 20
_NAME_CHARS = 64
# On these public hosts, the address of a file's page is known. There is no room for a credential.
_WEB_ADDRESS = re.compile(
    r"(?:(?:github\.com|bitbucket\.org)(?:{0}){{2}}|gitlab\.com(?:{0}){{2,20}}"
    r"|dev\.azure\.com(?:{0}){{3}})".format(r"/(?![. -]+(?:/|$))[\w. -]{1,100}")
)


def repo_name(given: str) -> str:
    """`owner/name`, or `name` when no owner is given. Never a host or credentials."""
    path = re.sub(r"^(\w+://[^/]*|[^/@:]*@[^/:]*:)", "", given.strip().replace("\\", "/"))
    if local := given.strip().startswith(("/", ".", "~", "file:")):
        path = posixpath.normpath(path).removesuffix("/.git")
    segments = [segment for segment in path.lower().split("/") if segment]
    return "/".join(segments[-1 if local else -2 :]).removesuffix(".git")


def same_repo(one: str, other: str) -> bool:
    shorter, longer = sorted((repo_name(one), repo_name(other)), key=len)
    return longer == shorter or longer.endswith(f"/{shorter}")


def is_web_address(address: str) -> bool:
    """As in `github.com/acme/shop`."""
    return _WEB_ADDRESS.fullmatch(address) is not None


def as_wiki_name(given: str) -> str:
    """A valid name is kept. `acme/shop` becomes `acme-shop`."""
    name = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", given.strip().lower()))
    # The end is kept, since it tells one owner's repositories apart.
    return name[-_NAME_CHARS:].lstrip(".-") or "default"


class Marks(NamedTuple):
    """What a checkout or a plain folder is recognised by. Remotes and places are digests."""

    # The origin first.
    remotes: Sequence[str]
    # Its machine and path.
    place: str
    roots: Sequence[str]
    names: Sequence[str]
    # Its `origin` at an earlier use.
    earlier: str | None = None

    @property
    def addresses(self) -> Sequence[str]:
        return self.remotes or [self.place]

    @property
    def origin(self) -> str:
        return self.addresses[0]

    def shares_a_root(self, other: "Marks") -> bool:
        return not set(self.roots).isdisjoint(other.roots)

    def has_other_roots(self, other: "Marks") -> bool:
        return bool(self.roots and other.roots) and not self.shares_a_root(other)


class Link(IntEnum):
    """Why two checkouts are of one repository, the surest first."""

    ORIGIN = 0
    REMOTE = 1
    RENAME = 2
    FORK = 3


def link(seen: Marks, known: Marks) -> Link | None:
    used_before = seen.earlier == known.origin
    if not set(seen.addresses).isdisjoint(known.addresses):
        # A remote's history may be rewritten, but a path may be given to another project.
        reused = not (seen.remotes and known.remotes) and seen.has_other_roots(known)
        if used_before or not reused:
            return Link.ORIGIN if seen.origin == known.origin else Link.REMOTE
    named_alike = not _bare(seen.names).isdisjoint(_bare(known.names))
    if seen.shares_a_root(known):
        return Link.RENAME if used_before else Link.FORK if named_alike else None
    # A folder that has since got its first commit and its first remote.
    grown = used_before or (named_alike and seen.place == known.place)
    return Link.RENAME if grown and not (known.remotes or known.roots) else None


def links(seen: Marks, known: Sequence[Marks]) -> list[Link | None]:
    """For each of `known`. An origin is renamed once: what else left it had it as a template."""
    unlinked = seen._replace(earlier=None)
    left = [one for one in known if one.remotes and one.earlier and one.earlier == seen.earlier]
    renamed = all(link(unlinked, one) is not None for one in left)
    # Once a folder has become a repository, its path alone shows nothing.
    grown = {one.place for one in known if one.roots}
    return [
        link(seen if renamed else unlinked, one)
        if one.roots or one.remotes or one.place not in grown
        else None
        for one in known
    ]


def _bare(names: Iterable[str]) -> set[str]:
    return {name.rpartition("/")[2] for name in names}
