"""A checkout's default branch, and the stamp that says where in its history something was seen.

The default branch is the first of these that the clone has: what `origin/HEAD` names; one of
WIKIFACT_DEFAULT_BRANCHES; and, unless the clone is shallow or single-branch, `develop`,
`init.defaultBranch`, the only branch, or that of the first commit. Of the local branch and its
remote-tracking one, the one that is ahead is read, and the remote one if they have diverged.
Nothing is fetched.

A stamp's `branch` is the default branch's name, or left out if that is no usual one. For a quote
that stands elsewhere it is the branch checked out, `detached-COMMIT`, `uncommitted`, or
`NAME@COMMIT` on a default branch that is behind. Those four wait.
"""

import os
from collections.abc import Collection
from typing import Any, NamedTuple
from urllib.parse import unquote

from wikifact.domain import limits
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.identity import repo_of

# The server takes any other name for an unmerged branch.
USUAL_DEFAULTS = ("main", "master", "trunk")
UNCOMMITTED = "uncommitted"
_GIT_FLOW = "develop"
NO_DEFAULT = (
    "this clone cannot see the default branch; fetch it, or name it in WIKIFACT_DEFAULT_BRANCHES"
)

Stamp = dict[str, str]


class Tip(NamedTuple):
    name: str
    commit: str


class _Branches:
    """The local ones, and those of the remote that the checkout came from."""

    def __init__(self, checkout: Checkout) -> None:
        self._ask = checkout.ask
        shape = "--format=%(refname) %(objectname) %(symref) %(upstream)"
        listed = checkout.ask("for-each-ref", shape, "refs/heads", "refs/remotes")
        lines = listed.split("\n") if listed else []
        self._refs = {name: rest for name, *rest in (line.split(" ") for line in lines)}
        remotes = {ref.split("/")[2] for ref in self._refs if ref.startswith("refs/remotes/")}
        self.remote = remotes.pop() if len(remotes) == 1 else "origin"
        self._theirs = f"refs/remotes/{self.remote}/"

    @property
    def names(self) -> set[str]:
        short = (ref.removeprefix(self._theirs).removeprefix("refs/heads/") for ref in self._refs)
        return {name for name in short if name != "HEAD" and not name.startswith("refs/")}

    @property
    def remote_head(self) -> str | None:
        found = self._refs.get(f"{self._theirs}HEAD")
        return found[1].removeprefix(self._theirs) if found else None

    def tip(self, *names: str | None) -> Tip | None:
        """Of the first that exists."""
        return next(filter(None, map(self._tip, filter(None, names))), None)

    def _tip(self, name: str) -> Tip | None:
        local = self._refs.get(f"refs/heads/{name}")
        tracked = local[2] if local and local[2].endswith(f"/{name}") else ""
        remote = self._refs.get(tracked) or self._refs.get(self._theirs + name)
        if local and remote and local[0] != remote[0]:
            # When each has commits that the other lacks, the remote's are the ones shared.
            behind = self._ask("rev-list", "-1", remote[0], f"^{local[0]}", "--")
            return Tip(name, remote[0] if behind else local[0])
        only = local or remote
        return Tip(name, only[0]) if only else None


def default_branch(
    checkout: Checkout, defaults: Collection[str], ask_origin: bool = True
) -> Tip | None:
    """None before the first commit, and in a clone that cannot tell which branch it is."""
    branches = _Branches(checkout)
    named = branches.remote_head
    # The HEAD of a remote that is itself a checkout is only what was checked out there.
    if named and named not in (*defaults, _GIT_FLOW) and ask_origin:
        origin = _checkout_behind(checkout, branches.remote)
        if origin and (theirs := default_branch(origin, defaults, ask_origin=False)):
            return branches.tip(theirs.name)
    return branches.tip(named, *sorted(defaults)) or _inferred(checkout, branches)


def _checkout_behind(checkout: Checkout, remote: str) -> Checkout | None:
    url = checkout.ask("config", "--get", f"remote.{remote}.url") or ""
    path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    folder = checkout.root / path.removesuffix("/.git")
    return Checkout(folder) if path and os.path.lexists(folder / ".git") else None


def _inferred(checkout: Checkout, branches: _Branches) -> Tip | None:
    """Where nothing names it. A clone of one branch must not take that branch for the default."""
    ask = checkout.ask
    fetched = (ask("config", "--get-all", f"remote.{branches.remote}.fetch") or "").split()
    is_narrow = bool(fetched) and not any("*" in refspec for refspec in fetched)
    if is_narrow or ask("rev-parse", "--is-shallow-repository") == "true":
        return None
    if usual := branches.tip(_GIT_FLOW, ask("config", "init.defaultBranch")):
        return usual
    starts = ("--grep-reflog=^commit (initial)", "--grep-reflog=^clone: from")
    began = ask("log", "-g", "--branches", "--no-show-signature", *starts, "--format=%gD %gs") or ""
    if len(names := branches.names) == 1:
        # With a remote and neither start, that one branch was fetched into an empty repository.
        return branches.tip(*names) if began or not fetched else None
    first = [line.partition("@{")[0] for line in began.split("\n") if " commit (initial)" in line]
    return branches.tip(first[0].removeprefix("refs/heads/")) if len(first) == 1 else None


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
        """For what cannot be looked up in a commit."""
        head, default = self.head, self.default
        if head is None:
            return self._stamp(None, None)
        if default and head.commit == default.commit and head.name in ("HEAD", default.name):
            return self.merged(head)
        return self.unmerged(head)

    def of_output(self) -> Stamp:
        """A command sees uncommitted edits too. Untracked files are mostly what builds leave."""
        stamp = self.checked_out()
        status = ("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
        is_edited = is_merged(stamp) and self.head and self._checkout.ask(*status)
        return self.uncommitted() if is_edited else stamp

    def _stamp(self, branch: str | None, commit: str | None) -> Stamp:
        stamp = {"repo": self.repo, "branch": branch, "commit": commit}
        return {
            field: value.encode(errors="replace").decode()[: limits.LABEL_CHARS]
            for field, value in stamp.items()
            if value
        }


def is_merged(stamped: dict[str, Any]) -> bool:
    return stamped.get("branch") in (None, *USUAL_DEFAULTS)


def as_behind(stamped: dict[str, Any]) -> dict[str, Any]:
    """Evidence from a default branch of which the wiki has seen a later commit."""
    if not (is_merged(stamped) and stamped.get("commit")):
        return stamped
    return stamped | {"branch": f"{stamped.get('branch') or 'default'}@{stamped['commit'][:12]}"}
