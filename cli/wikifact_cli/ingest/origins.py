"""What a file is known by, and when it was last changed."""

from collections.abc import Collection
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from wikifact.domain.text import now
from wikifact_cli.checkout import Checkout

Fields = dict[str, object]


class Origins:
    def __init__(self, default_branches: Collection[str]) -> None:
        self._defaults = default_branches
        self._folders: dict[Path, _Repository | None] = {}
        self._repositories: dict[Checkout, _Repository] = {}

    def in_git(self, path: Path) -> Fields | None:
        if path.parent not in self._folders:
            self._folders[path.parent] = None
            if checkout := Checkout.around(path.parent):
                new = _Repository(checkout, self._defaults)
                self._folders[path.parent] = self._repositories.setdefault(checkout, new)
        repository = self._folders[path.parent]
        return repository.describe(path) if repository else None


class _Repository:
    def __init__(self, checkout: Checkout, defaults: Collection[str]) -> None:
        self._checkout, self._ask, self._defaults = checkout, checkout.ask, defaults

    def describe(self, path: Path) -> Fields:
        name = path.relative_to(self._checkout.root.resolve()).as_posix()
        fields: Fields = {"name": name, "repo": self._name}
        blob = self._ask("hash-object", "--", name)
        if blob and blob == self._blob("HEAD", name):
            fields |= self._last_change(name)
        branch, defaults = self._unmerged
        if branch and all(self._blob(default, name) != blob for default in defaults):
            fields["branch"] = branch
        return fields

    @cached_property
    def _name(self) -> str:
        return self._checkout.repo()

    def _blob(self, revision: str, name: str) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", f"{revision}:{name}")

    def _last_change(self, name: str) -> Fields:
        # By first parents, a change dates from its merge, and so is newer than what it replaced.
        log = ("log", "-1", "--first-parent", "--no-show-signature", "--format=%H %ct")
        if not (found := self._ask("--literal-pathspecs", *log, "--", name)):
            return {}
        commit, seconds = found.split()
        # A committer's clock can be ahead.
        changed = datetime.fromtimestamp(min(int(seconds), now().timestamp()), UTC)
        return {"commit": commit, "observed_at": changed}

    @cached_property
    def _unmerged(self) -> tuple[str | None, list[str]]:
        """The branch checked out, unless it is the default one, and the default one's refs."""
        origin = "refs/remotes/origin/"
        named = self._ask("symbolic-ref", "--quiet", f"{origin}HEAD")
        names = [named.removeprefix(origin)] if named else sorted(self._defaults)
        refs = [
            ref
            for name in names
            for ref in (f"refs/heads/{name}", origin + name)
            if self._ask("rev-parse", "--verify", "--quiet", ref)
        ]
        branch = self._ask("branch", "--show-current")
        if not refs or branch in names:
            return None, []
        return branch or f"detached-{self._ask('rev-parse', '--short=12', 'HEAD')}", refs
