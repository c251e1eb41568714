"""What a file is known by, and when it was last changed."""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from wikifact.domain.text import now
from wikifact_cli.checkout import Checkout
from wikifact_cli.checkout.branches import Stamps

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
        self._checkout, self._ask = checkout, checkout.ask
        self._stamps = Stamps(checkout, defaults)

    def describe(self, path: Path) -> Fields:
        name = path.relative_to(self._checkout.root.resolve()).as_posix()
        default, head = self._stamps.default, self._stamps.head
        fields: Fields = {"name": name, "repo": self._stamps.repo}
        blob = self._ask("hash-object", "--", name)
        if blob and blob == self._blob("HEAD", name):
            fields |= self._last_change(name)
        if blob and default and blob == self._blob(default.commit, name):
            fields["checked"] = True
        elif default and head and head.name != default.name:
            fields["branch"] = self._stamps.unmerged(head)["branch"]
        return fields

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
