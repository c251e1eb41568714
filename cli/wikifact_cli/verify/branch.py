"""The committed tree of a checkout's default branch."""

import posixpath
from collections.abc import Collection
from datetime import UTC, datetime
from functools import cached_property

from wikifact.errors import InvalidInput
from wikifact_cli.checkout import Checkout
from wikifact_cli.checkout.branches import default_branch
from wikifact_cli.verify.git import Git
from wikifact_cli.verify.refs import OUTSIDE
from wikifact_cli.verify.text import Skip, Text

_LINK, _SUBMODULE, _TREE = "120000", "160000", "040000"
_MAX_LINKS = 20
_DATED_COMMITS = 200


class Branch:
    """Paths start at the repository's root. Only those that start with `prefix` are read."""

    def __init__(self, checkout: Checkout, git: Git, prefix: str, defaults: Collection[str]):
        self.checkout, self.git, self.prefix = checkout, git, prefix
        if not (tip := default_branch(checkout, defaults)):
            raise InvalidInput(
                f"{checkout.root} has no commit yet, and verify reads only committed files;"
                " commit them"
            )
        self.name, self.commit = tip
        self.default_names = {self.name, "HEAD", *defaults}
        self.entries = {".": (_TREE, "")}
        for entry in git.run("ls-tree", "-r", "-t", "-z", self.commit).split("\0")[:-1]:
            about, path = entry.split("\t", 1)
            mode, _, blob = about.split()
            self.entries[path] = mode, blob

    @cached_property
    def committed_at(self) -> datetime:
        """Clocks differ, so it is the latest time of the last commits that has already come."""
        listed = self.git.run("rev-list", "--timestamp", f"-{_DATED_COMMITS}", self.commit, "--")
        now = datetime.now(UTC).timestamp()
        times = (time for time in map(int, listed.split()[::2]) if time <= now)
        return datetime.fromtimestamp(max(times, default=now), UTC)

    @cached_property
    def paths(self) -> list[str]:
        return [
            path
            for path, (mode, _) in self.entries.items()
            if mode.startswith("100") and path.startswith(self.prefix) and path.isprintable()
        ]

    def read(self, path: str) -> Text | None:
        target = self.resolve(path)
        if target not in self.entries:
            return None
        mode, blob = self.entries[target]
        if mode == _TREE:
            raise Skip("the ref is not a file")
        return Text.decode(self._content(blob), target)

    def resolve(self, path: str) -> str:
        """Follow the committed links on the way, as long as they stay in the folder."""
        for _ in range(_MAX_LINKS):
            if not path.startswith(self.prefix) or path.split("/")[0] in ("", ".."):
                raise Skip(OUTSIDE)
            parts = path.split("/")
            for depth in range(1, len(parts) + 1):
                mode, blob = self.entries.get("/".join(parts[:depth]), ("", ""))
                if mode == _SUBMODULE:
                    raise Skip("the file is in a submodule")
                if mode == _LINK:
                    target = self._content(blob).decode(errors="replace")
                    steps = [*parts[: depth - 1], target, *parts[depth:]]
                    path = posixpath.normpath(posixpath.join(*steps))
                    break
            else:
                return path
        raise Skip("the ref is a loop of links")

    def _content(self, blob: str) -> bytes:
        if (found := self.git.blob(blob)) is None:
            raise Skip("this partial clone lacks the file")
        return found[1]
