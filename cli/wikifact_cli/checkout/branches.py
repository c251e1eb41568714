"""A checkout's default branch, and the stamp that says where in its history something was seen."""

from collections.abc import Collection
from typing import NamedTuple

from wikifact.domain import limits
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.identity import repo_of

# The server takes any other name for an unmerged branch.
USUAL_DEFAULTS = ("main", "master", "trunk")
UNCOMMITTED = "uncommitted"
_ORIGIN = "refs/remotes/origin/"

Stamp = dict[str, str]


class Tip(NamedTuple):
    name: str
    commit: str
    # Whether it was taken for the default among several branches, with nothing to say that it is.
    guessed: bool = False


def default_branch(checkout: Checkout, defaults: Collection[str]) -> Tip | None:
    """What is checked out, if nothing shows which it is. None before the first commit."""
    shape = "--format=%(refname) %(objectname) %(symref) %(upstream)"
    listed = checkout.ask("for-each-ref", shape, "refs/heads", "refs/remotes")
    lines = listed.split("\n") if listed else []
    refs = {name: rest for name, *rest in (line.split(" ") for line in lines)}

    def tip(name: str | None) -> Tip | None:
        if not name:
            return None
        local = refs.get(f"refs/heads/{name}")
        tracked = local[2] if local and local[2].endswith(f"/{name}") else ""
        remote = refs.get(tracked) or refs.get(_ORIGIN + name)
        if local and remote and local[0] != remote[0]:
            # When each has commits that the other lacks, the remote's are the ones shared.
            behind = checkout.ask("rev-list", "-1", remote[0], f"^{local[0]}", "--")
            return Tip(name, remote[0] if behind else local[0])
        only = local or remote
        return Tip(name, only[0]) if only else None

    named = refs[f"{_ORIGIN}HEAD"][1].removeprefix(_ORIGIN) if f"{_ORIGIN}HEAD" in refs else None
    if found := next(filter(None, map(tip, (named, *sorted(defaults)))), None):
        return found
    found = tip("develop") or tip(checkout.ask("config", "init.defaultBranch")) or head(checkout)
    names = {ref.removeprefix(_ORIGIN).removeprefix("refs/heads/") for ref in refs}
    return found._replace(guessed=len(names) > 1) if found else None


def head(checkout: Checkout) -> Tip | None:
    commit = checkout.ask("rev-parse", "--verify", "--quiet", "HEAD")
    name = checkout.ask("symbolic-ref", "--quiet", "HEAD") or "HEAD"
    return Tip(name.removeprefix("refs/heads/"), commit) if commit else None


class Stamps:
    """The `repo`, `branch` and `commit` for each place where a quote may have been found."""

    def __init__(self, checkout: Checkout, defaults: Collection[str]) -> None:
        self._checkout, self._defaults, self.repo = checkout, defaults, repo_of(checkout)
        self.default, self.head = default_branch(checkout, defaults), head(checkout)

    def merged(self, tip: Tip) -> Stamp:
        return self._stamp(tip.name if tip.name in USUAL_DEFAULTS else None, tip.commit)

    def unmerged(self, tip: Tip) -> Stamp:
        """A clone that is behind is on a branch with the default's name, yet is not the default."""
        name = tip.name
        if name == "HEAD":
            name = f"detached-{tip.commit[:12]}"
        elif name in (*USUAL_DEFAULTS, *self._defaults, self.default and self.default.name):
            name = f"{name}@{tip.commit[:12]}"
        return self._stamp(name, tip.commit)

    def uncommitted(self) -> Stamp:
        return self._stamp(UNCOMMITTED, self.head.commit if self.head else None)

    def checked_out(self) -> Stamp:
        """For what cannot be looked up in a commit, such as a command's output."""
        if not (self.head and self.default):
            return self._stamp(None, None)
        merged = self.head.name in (*USUAL_DEFAULTS, self.default.name)
        if self.head.name == "HEAD":
            merged = not self._checkout.ask("rev-list", "-1", "HEAD", f"^{self.default.commit}")
        return self.merged(self.head) if merged else self.unmerged(self.head)

    def _stamp(self, branch: str | None, commit: str | None) -> Stamp:
        stamp = {"repo": self.repo, "branch": branch, "commit": commit}
        return {
            field: value.encode(errors="replace").decode()[: limits.LABEL_CHARS]
            for field, value in stamp.items()
            if value
        }
