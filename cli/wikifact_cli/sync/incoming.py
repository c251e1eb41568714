"""What the default branch did in `.wikifact/`, and whether those files' quotes stand."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property

from wikifact.domain import limits
from wikifact.domain.evidence import SYNC_FOLDER
from wikifact.domain.facts import Reference
from wikifact.domain.sync import (
    DELETED,
    Committed,
    Entry,
    Look,
    Piece,
    SyncedFile,
    is_name,
    parse,
    render,
)
from wikifact.domain.validation import build
from wikifact.domain.verification import Quote
from wikifact.errors import InvalidInput, WikiFactError
from wikifact.safety.secrets import masked
from wikifact.text.decoding import decode
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.identity import Repository
from wikifact_cli.checkout.moves import is_under
from wikifact_cli.checkout.quotes import SOUNDEST_FIRST, is_blank
from wikifact_cli.checkout.refs import Ref
from wikifact_cli.sync.report import Report
from wikifact_cli.verify.checks import QuoteCheck, by_file
from wikifact_cli.verify.default_branch import BranchCheck
from wikifact_cli.verify.history import History, Tree

FACTS = f"{SYNC_FOLDER}/facts"
README = f"{SYNC_FOLDER}/README.md"

BEHIND = "this clone is behind what the wiki took in, or lacks that history; fetch, and sync again"


@contextmanager
def naming_the_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WikiFactError(f"{error.filename or SYNC_FOLDER}: {error.strerror}") from error


def path_of(name: str) -> str:
    return f"{FACTS}/{name}.md"


def decoded(data: bytes) -> str:
    if len(data) > limits.SYNC_FILE_BYTES:
        raise InvalidInput(f"1: is over the limit of {limits.SYNC_FILE_BYTES // 1024**2} MiB")
    try:
        # Git may be set to check files out with other line ends.
        return decode(data).replace("\r\n", "\n")
    except InvalidInput as error:
        raise InvalidInput(f"1: {error}") from None


def check_count(count: int) -> None:
    if count > limits.SYNC_FILES:
        raise InvalidInput(f"{FACTS} would be over the limit of {limits.SYNC_FILES:,} files")


@dataclass(frozen=True)
class _Change:
    commit: str
    at: datetime
    old: str
    new: str


class Branch:
    """The default branch's files, and whether what they say is news to the wiki."""

    def __init__(self, tree: Tree, rows: dict[str, SyncedFile], report: Report) -> None:
        self.tree, self.rows, self._git = tree, rows, tree.checkout
        self._history = History(tree, {row.commit for row in rows.values()})
        self._since = cache(self._commits_since)
        self._edited_since = cache(self._paths_edited_since)
        self._has_folder = cache(lambda commit: bool(self._git.run("ls-tree", commit, SYNC_FOLDER)))
        self.texts: dict[str, str] = {}
        self.entries: dict[str, Entry] = {}
        # They are neither taken for removed nor written over.
        self.unreadable: set[str] = set()
        paths = [path for path in tree.synced if path.startswith(f"{SYNC_FOLDER}/")]
        check_count(sum(path.startswith(f"{FACTS}/") for path in paths))
        for path in paths:
            if path != README and path.endswith(".md"):
                self._read(path, report)

    def _read(self, path: str, report: Report) -> None:
        name = path.removeprefix(f"{FACTS}/").removesuffix(".md")
        mode, blob = self.tree.synced[path]
        try:
            if not is_name(name):
                raise InvalidInput(f"1: a fact is {path_of('NAME')}, of letters, digits, . _ and -")
            if not mode.startswith("100"):
                raise InvalidInput("1: is a link or a folder, and only plain files are read")
            self.texts[name] = self._blob(blob)
            entry = parse(self.texts[name])
            is_known = name in self.rows and self.rows[name].taken == self.texts[name]
            self.entries[name] = entry if is_known else masked(entry)
        except InvalidInput as error:
            self.unreadable.add(name)
            report.problems.append(f"{path}:{error} (on {self.tree.name})")

    def _blob(self, blob: str) -> str:
        try:
            found = self.tree.objects.blob(blob)
        except Skip as skip:
            raise InvalidInput(f"1: {skip}") from None
        if found is None:
            raise InvalidInput("1: this partial clone lacks the file; check the branch out")
        return decoded(found[1])

    @cached_property
    def log(self) -> dict[str, list[_Change]]:
        """By name, newest first. A merge only brings along what its commits did."""
        options = ("--raw", "-z", "--no-abbrev", "--root", "--no-renames", "--no-show-signature")
        walk = ("--full-history", "--no-merges", "--date-order", "--no-color", "--format=%H %ct")
        output = self._git.run("log", *options, *walk, self.tree.commit, "--", FACTS)
        found: dict[str, list[_Change]] = defaultdict(list)
        fields, commit, at = iter(output.split("\0")), "", self.tree.committed_at
        for field in filter(str.strip, fields):
            if field.lstrip().startswith(":"):
                name = next(fields).removeprefix(f"{FACTS}/").removesuffix(".md")
                old, new = field.split()[2:4]
                found[name].append(_Change(commit, at, old, new if new.strip("0") else DELETED))
            else:
                commit, seconds = field.split()
                # A committer's clock can be ahead.
                latest = self.tree.committed_at.timestamp()
                at = datetime.fromtimestamp(min(int(seconds), latest), UTC)
        return dict(found)

    def _commits_since(self, commit: str) -> set[str]:
        return set(self._git.run("rev-list", self.tree.commit, f"^{commit}", "--").split())

    def _paths_edited_since(self, commit: str) -> set[str]:
        options = ("-r", "-z", "--name-only", "--no-renames", commit, self.tree.commit)
        return set(self._git.run("diff-tree", *options, "--", FACTS).split("\0"))

    def _last_change(self, name: str) -> _Change | None:
        _, blob = self.tree.synced.get(path_of(name), ("", DELETED))
        return next((change for change in self.log.get(name, ()) if change.new == blob), None)

    def _is_later(self, change: _Change | None, row: SyncedFile) -> bool:
        """Where the wiki's commit is not here, it is unfetched or rewritten. Only time can tell."""
        ancestry = self._history.ancestry(row.commit)
        if ancestry == "merged" and path_of(row.name) in self._edited_since(row.commit):
            return True
        if change is None:
            return False
        if ancestry in ("merged", "dropped"):
            return change.commit in self._since(row.commit)
        is_known = ancestry in ("newer", "unmerged")
        return change.at > row.committed_at and not (
            is_known and change.commit not in self._since(row.commit)
        )

    @cached_property
    def _fetched_at(self) -> datetime:
        """A commit that is not pushed yet does not make a stale clone newer."""
        walk = ("--boundary", "--timestamp", self.tree.commit, "--not", "--remotes", "--")
        listed = (line.split() for line in self._git.run("rev-list", *walk).splitlines())
        latest = self.tree.committed_at.timestamp()
        times = [min(int(time), latest) for time, commit in listed if commit.startswith("-")]
        return datetime.fromtimestamp(max(times, default=latest), UTC)

    def follows(self, row: SyncedFile) -> bool:
        ancestry = self._history.ancestry(row.commit)
        if ancestry in ("merged", "dropped") or row.commit == self.tree.commit:
            return True
        return ancestry != "newer" and self._fetched_at > row.committed_at

    @cached_property
    def is_behind(self) -> bool:
        """Its files may since have been edited or removed, whether the wiki knows them or not."""
        rows = [row for row in self.rows.values() if row.taken or not row.written]
        latest = max((row.committed_at for row in rows), default=None)
        return not all(self.follows(row) for row in rows if row.committed_at == latest)

    def may_be_outdated(self, row: SyncedFile) -> bool:
        """Whether a later commit, or one that this clone was cut off from, may say otherwise."""
        entry = self.entries.get(row.name)
        if self._history.ancestry(row.commit) in ("merged", "dropped"):
            return False
        if row.commit == self.tree.commit:
            return False
        if entry:
            return render(entry) != row.taken or self.is_behind
        return self._history.shallow or not self.follows(row)

    def news(self) -> list[Committed]:
        """Premises before what rests on them, and removals last."""
        links = {name: [p.name for p in entry.rests_on] for name, entry in self.entries.items()}
        edits = [edit for name in premises_first(links) if (edit := self._edit(name))]
        absent = sorted(self.rows.keys() - self.entries.keys() - self.unreadable)
        return edits + [gone for name in absent if (gone := self._removal(self.rows[name]))]

    def _edit(self, name: str) -> Committed | None:
        row, entry = self.rows.get(name), self.entries[name]
        if row and render(entry) == row.taken:
            return None
        change = self._last_change(name)
        if row and not self._is_later(change, row):
            return None
        commit = change.commit if change else self.tree.commit
        looks = [None] * len(entry.evidence)
        after = row.commit if row else None
        return Committed(name=name, commit=commit, after=after, entry=entry, looks=[*looks])

    def _removal(self, row: SyncedFile) -> Committed | None:
        change = self._last_change(row.name)
        commit = change.commit if change else self.tree.commit
        # A team that deletes the whole folder stops sharing, and says nothing against the facts.
        if not (self._is_later(change, row) and self._has_folder(commit)):
            return None
        said = None
        with suppress(InvalidInput):
            said = masked(parse(self._blob(change.old))).claim if change else None
        return Committed(name=row.name, commit=commit, after=row.commit, removed_claim=said)


def premises_first(links: dict[str, list[str]]) -> list[str]:
    """Unlike a topological sort, it allows cycles."""
    order: list[str] = []
    seen: set[str] = set()
    for start in links:
        path = [] if start in seen else [start]
        while path:
            seen.add(path[-1])
            premise = next((p for p in links[path[-1]] if p in links and p not in seen), None)
            path.append(premise) if premise else order.append(path.pop())
    return order


def is_from(repository: Repository, piece: Piece | Reference) -> bool:
    return piece.kind in ("file", "document") and (
        not piece.repo or repository.is_named(piece.repo)
    )


def check_for(piece: Piece | Reference, **more: str) -> QuoteCheck:
    absent = dict.fromkeys(("repo", "branch", "commit"))
    state = {"fact_id": "", "position": 0, "vanished": False, "anchored": True}
    return QuoteCheck(Quote.model_validate(absent | piece.model_dump() | state | more))


def run_checks(checks: list[QuoteCheck], tree: Tree) -> None:
    for check in checks:
        if is_blank(check.quote.text):
            check.skip("it has no words to look for")
    if open_checks := [check for check in checks if not check.found]:
        BranchCheck(tree, [tree.checkout.root.as_posix()], open_checks).run()


def with_looks(files: list[Committed], tree: Tree, repository: Repository) -> list[Committed]:
    checks = [
        (file, position, check_for(piece, commit=file.commit))
        for file in files
        for position, piece in enumerate(file.entry.evidence if file.entry else ())
        if is_from(repository, piece)
    ]
    _give_lines([check for *_, check in checks], tree)
    run_checks([check for *_, check in checks], tree)
    for file, position, check in checks:
        file.looks[position] = _look(check)
    return files


def _give_lines(checks: list[QuoteCheck], tree: Tree) -> None:
    """Files hold no line numbers. With them, a quote that is in its place needs no history."""
    for check in checks:
        with suppress(Skip):
            check.path, _ = check.ref.path(())
    for text, group in by_file([check for check in checks if check.path], tree.read):
        for check in group:
            if text and (matches := check.pattern.find(text)):
                ranks = (
                    (not is_under(check.quote.symbol, text, m), SOUNDEST_FIRST.index(m.flaw))
                    for m in matches
                )
                _, best = min(
                    zip(ranks, matches, strict=True),
                    key=lambda ranked: (ranked[0], check.ref.distance(ranked[1])),
                )
                place = Ref(check.path, best.lines)
                check.ref, check.quote.ref = place, place.at(check.path, best)
                # The check reports a whole anchor only where it differs from the quote's.
                if is_under(check.quote.symbol, text, best):
                    check.quote.symbol = None


def _look(check: QuoteCheck) -> Look | None:
    anchor = {"symbol": check.anchor.symbol, "context": check.anchor.context}
    ref = check.now_at or check.quote.ref
    if check.stands:
        return build(Look, {"found": "present", "ref": ref, **anchor})
    if check.found == "changed":
        return build(Look, {"found": "vanished", "ref": ref, "lines": check.lines, **anchor})
    if check.found == "vanished":
        return Look(found="vanished")
    # A document need not be a file at all.
    is_no_file = check.quote.kind == "document" and not check.file_known
    return None if is_no_file else Look(found="unanchored")
