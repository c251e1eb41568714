"""What git holds: the default branch's tree, earlier versions, renames and unmerged work."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Literal

from wikifact.domain.evidence import in_sync_folder
from wikifact.errors import InvalidInput
from wikifact_cli.checkout import OUTSIDE, Skip
from wikifact_cli.checkout.branches import Tip, default_branch
from wikifact_cli.checkout.git import Checkout, Objects
from wikifact_cli.checkout.text import Text

_LINK, _SUBMODULE, _TREE = "120000", "160000", "040000"
_MAX_LINKS = 20
_DATED_COMMITS = 200

# Of a commit, against the one being read. Newer ones descend from it; unmerged ones fork earlier.
# Dropped ones were on the default branch here, until a rebase, a reset or a forced push.
Ancestry = Literal["merged", "newer", "unmerged", "dropped", "unknown"]

_CACHED_CHARS = 16 * 1024**2
_COMMIT = re.compile(r"[0-9a-fA-F]{4,64}")
_RAW = ("--raw", "-z", "--no-abbrev", "--root")
_LOG = ("log", *_RAW, "--format=%H", "--no-renames", "--no-show-signature", "--no-color")


class Tree:
    """A commit's files, by paths from the root. Only those under `prefix` are read.

    With no `tip`, they are the default branch's.
    """

    def __init__(
        self, checkout: Checkout, prefix: str, defaults: Collection[str], tip: Tip | None = None
    ):
        self.checkout, self.objects, self.prefix = checkout, Objects(checkout), prefix
        if not (tip := tip or default_branch(checkout, defaults)):
            raise InvalidInput(
                f"{checkout.root} has no commit yet, and verify reads only committed files;"
                " commit them"
            )
        self.name, self.commit = tip.name, tip.commit
        self.default_names = {self.name, "HEAD", *defaults}
        self.entries = {".": (_TREE, "")}
        # Kept apart: they hold every quote, and are never the place that one has moved to.
        self.synced: dict[str, tuple[str, str]] = {}
        for entry in checkout.run("ls-tree", "-r", "-t", "-z", self.commit).split("\0")[:-1]:
            about, path = entry.split("\t", 1)
            mode, _, blob = about.split()
            (self.synced if in_sync_folder(path) else self.entries)[path] = mode, blob

    @cached_property
    def committed_at(self) -> datetime:
        return self._time_of(self.commit)

    @cached_property
    def shared_at(self) -> datetime:
        """Without the commits that are not pushed: they do not show that anything was fetched."""
        pushed = self.checkout.ask("merge-base", self.commit, f"{self.name}@{{upstream}}")
        return self._time_of(pushed) if pushed and pushed != self.commit else self.committed_at

    def _time_of(self, commit: str) -> datetime:
        """Clocks differ, so it is the latest time of the last commits that has already come."""
        listed = self.checkout.run("rev-list", "--timestamp", f"-{_DATED_COMMITS}", commit, "--")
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
        if (found := self.objects.blob(blob)) is None:
            raise Skip("this partial clone lacks the file")
        return found[1]


@dataclass(frozen=True, slots=True)
class Change:
    commit: str
    status: str
    # The new content, and the old.
    blobs: tuple[str, ...]
    # The old name, and the new one: the same, unless it is a rename.
    source: str
    path: str


class History:
    def __init__(self, branch: Tree, stamps: Iterable[str], base: str | None = None) -> None:
        """`base` counts as an ancestor, which a shallow clone may be unable to show."""
        self._branch, self._git, self._objects = branch, branch.checkout, branch.objects
        self.partial = bool(self._git.ask("config", "--get-regexp", r"\.promisor$"))
        self.shallow = self._git.run("rev-parse", "--is-shallow-repository").strip() == "true"
        self.complete = not (self.shallow or self.partial)
        named = filter(_COMMIT.fullmatch, set(stamps))
        self._commits = {stamp: full for stamp in named if (full := self._objects.commit(stamp))}
        self._ancestries = self._outside_the_branch()
        self._ancestries.pop(base or "", None)
        self._changes: dict[str, list[Change]] = {}
        self.resolve = branch.resolve
        self.touched_since = cache(self._touched_since)
        self._unmerged: dict[str, list[Change]] = defaultdict(list)
        self._new_names: dict[str, list[str]] = defaultdict(list)
        self._old_names: dict[str, list[str]] = defaultdict(list)
        self._added: dict[str, list[str]] = defaultdict(list)
        self._texts: dict[str, Text | None] = {}
        self._cached = 0
        self._after = cache(
            lambda commit: set(self._git.run("rev-list", branch.commit, f"^{commit}").split())
        )

    def ancestry(self, stamp: str | None) -> Ancestry | None:
        if stamp not in self._commits:
            return "unknown" if stamp and _COMMIT.fullmatch(stamp) else None
        return self._ancestries.get(self._commits[stamp], "merged")

    def at(self, stamp: str | None, path: str) -> Text | None:
        """The file as it stood at a quote's commit."""
        if stamp not in self._commits or not path.isprintable():
            return None
        return self._text(f"{self._commits[stamp]}:{path}", path)

    def last_holding(self, path: str, holds: Callable[[Text], bool]) -> str | None:
        """The commit before the latest change to a version of the file that passes the test."""
        for change in self._changes.get(path, ()):
            was = self._text(change.blobs[1], path) if change.blobs[1].strip("0") else None
            if was and holds(was) and (parent := self._objects.commit(f"{change.commit}^")):
                self._commits[parent] = parent
                return parent
        return None

    def last_changed(self, paths: Collection[str]) -> dict[str, datetime]:
        """As ingest dates a document: by first parents, so that a change dates from its merge."""
        options = ("--format=%ct", "--first-parent", "-m", self._branch.commit, "--stdin")
        output = self._git.run(*_LOG, *options, lines=["--", *paths]) if paths else ""
        now = datetime.now(UTC).timestamp()
        times = {change.path: int(change.commit) for change in reversed(list(_parse(output)))}
        return {path: datetime.fromtimestamp(min(time, now), UTC) for path, time in times.items()}

    def _touched_since(self, stamp: str) -> set[str]:
        """The files that differ from those of a commit which this clone has."""
        options = ("-r", "-z", "--name-only", "--no-renames")
        listed = self._git.run("diff-tree", *options, self._commits[stamp], self._branch.commit)
        return set(listed.split("\0")[:-1])

    def trace(self, paths: Iterable[str]) -> None:
        """Read the history of these files, and of those that they were renamed from or to."""
        wanted = asked = {path for path in paths if path.isprintable()}
        compared: set[str] = set()
        while wanted := wanted - self._changes.keys():
            self._changes |= {path: [] for path in wanted}
            changes = self._log(wanted, self._branch.commit)
            for change in changes:
                self._changes[change.path].append(change)
            commits = {change.commit for change in changes if change.status in "AD"} - compared
            compared |= commits
            self._find_renames(commits)
            related = (self._new_names[path] + self._old_names[path] for path in wanted)
            wanted = {name for names in related for name in names if name.isprintable()}
        if asked:
            for change in self._log(asked, "--all", f"^{self._branch.commit}"):
                self._unmerged[change.path].append(change)

    def knows(self, path: str) -> bool:
        return bool(self._changes.get(path) or self._unmerged.get(path))

    def has_merged(self, path: str) -> bool:
        return bool(self._changes.get(path))

    def renamed_to(self, path: str) -> list[str]:
        """The later names of the file that exist now."""
        return [name for name in _reach(path, self._new_names)[1:] if name in self._branch.entries]

    def added_in_place_of(self, path: str) -> list[str]:
        """A file that is renamed and much changed at once looks to git like a new one."""
        changes = (c for name in _reach(path, self._new_names) for c in self._changes.get(name, ()))
        return [name for c in changes if c.status == "D" for name in self._added[c.commit]]

    def versions(self, path: str, since: str | None = None) -> Iterator[Text]:
        """Newest first, under each of its names. With `since`, those made after that commit."""
        names = [*reversed(_reach(path, self._new_names)), *_reach(path, self._old_names)[1:]]
        changes = [change for name in names for change in self._changes.get(name, ())]
        if since in self._commits:
            later = self._after(self._commits[since])
            changes = [replace(c, blobs=c.blobs[:1]) for c in changes if c.commit in later]
        return self._versions(changes)

    def unmerged_versions(self, path: str) -> Iterator[Text]:
        return self._versions(self._unmerged.get(path, ()))

    def forget_texts(self) -> None:
        self._texts, self._cached = {}, 0

    def _versions(self, changes: Iterable[Change]) -> Iterator[Text]:
        seen = set()
        for change in changes:
            for blob in change.blobs:
                if blob.strip("0") and blob not in seen:
                    seen.add(blob)
                    if text := self._text(blob, change.path):
                        yield text

    def _text(self, name: str, path: str) -> Text | None:
        if name in self._texts:
            return self._texts[name]
        text, names = None, [name]
        with suppress(Skip):
            if path.startswith(self._branch.prefix) and (found := self._objects.blob(name)):
                blob, data = found
                text = self._texts.get(blob) or Text.decode(data, path)
                names.append(blob)
        # Versions are read newest first, so a full cache keeps the ones most asked for.
        if self._cached < _CACHED_CHARS:
            self._texts |= dict.fromkeys(names, text)
            self._cached += len(text.raw) if text else 0
        return text

    def _log(self, paths: set[str], *revisions: str) -> list[Change]:
        options = ("--full-history", "--no-merges", "--date-order", *revisions, "--stdin")
        output = self._git.run(*_LOG, *options, lines=["--", *paths])
        return [change for change in _parse(output) if change.path in paths]

    def _find_renames(self, commits: set[str]) -> None:
        # Without the old files' contents, only an unchanged file can be followed.
        options = ("-r", "-M100%" if self.partial else "-M", "--diff-filter=AR", "--stdin")
        for change in _parse(self._git.run("diff-tree", *_RAW, *options, lines=sorted(commits))):
            if change.status == "R":
                self._new_names[change.source].append(change.path)
                self._old_names[change.path].append(change.source)
            else:
                self._added[change.commit].append(change.path)

    def _outside_the_branch(self) -> dict[str, Ancestry]:
        tip = self._branch.commit
        options = ("--parents", "--topo-order", "--reverse", "--stdin")
        listed = self._git.run("rev-list", *options, lines=[*self._commits.values(), f"^{tip}"])
        ancestries: dict[str, Ancestry] = {}
        for commit, *parents in map(str.split, listed.splitlines()):
            newer = any(p == tip or ancestries.get(p) == "newer" for p in parents)
            ancestries[commit] = "newer" if newer else "unmerged"
        for commit in self._dropped() if ancestries else ():
            ancestries[commit] = "dropped"
        return ancestries

    def _dropped(self) -> list[str]:
        """The commits that the default branch once had here, and that no branch has now."""
        name, ask = self._branch.name, self._git.ask
        refs = (f"refs/heads/{name}", f"refs/remotes/origin/{name}")
        logs = (ask("rev-list", "--walk-reflogs", ref, "--") or "" for ref in refs)
        former = {commit for log in logs for commit in log.split()}
        others = ("--not", "--branches", "--remotes", self._branch.commit)
        return self._git.run("rev-list", "--stdin", *others, lines=former).split()


def _reach(start: str, steps: dict[str, list[str]]) -> list[str]:
    names = [start]
    for name in names:
        names += (step for step in dict.fromkeys(steps.get(name, ())) if step not in names)
    return names


def _parse(raw: str) -> Iterator[Change]:
    commit, fields = "", iter(raw.split("\0"))
    for field in fields:
        if not field.lstrip().startswith(":"):
            commit = field.strip()
            continue
        *_, old, new, status = field.split()
        source = next(fields)
        path = next(fields) if status[0] == "R" else source
        yield Change(commit, status[0], (new, old), source, path)
