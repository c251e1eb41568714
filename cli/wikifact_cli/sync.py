"""Exchanges facts with `.wikifact/`: takes in what the default branch did there, and then writes.

Only commits are taken in, and only the working tree is written. Nothing is staged or committed.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib.resources import files as package_files
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.evidence import SYNC_FOLDER, in_a_file
from wikifact.domain.facts import Reference
from wikifact.domain.ids import parse_id
from wikifact.domain.sync import (
    DELETED,
    Committed,
    Entry,
    Look,
    Piece,
    Premise,
    Sync,
    SyncedFile,
    SyncFact,
    SyncState,
    Written,
    is_name,
    name_for,
    parse,
    parse_stored,
    piece_key,
    render,
)
from wikifact.domain.validation import build
from wikifact.domain.verification import Quote
from wikifact.errors import InvalidInput, WikiFactError
from wikifact.safety.secrets import masked
from wikifact.text import markers
from wikifact.text.decoding import decode
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.branches import NO_DEFAULT, default_branch, head
from wikifact_cli.checkout.git import Checkout, Objects
from wikifact_cli.checkout.identity import Repository, repository_of
from wikifact_cli.checkout.moves import is_under
from wikifact_cli.checkout.quotes import SOUNDEST_FIRST, Ref, is_blank
from wikifact_cli.verify.checks import QuoteCheck, by_file
from wikifact_cli.verify.default_branch import BranchCheck
from wikifact_cli.verify.history import History, Tree

FACTS = f"{SYNC_FOLDER}/facts"
README = f"{SYNC_FOLDER}/README.md"

# Why a fact is not written, as the report counts it.
PRIVATE = "shown by a user's words, command output or a URL"
NO_EVIDENCE = "without evidence"
ELSEWHERE = "quoting another repository"
NOT_STANDING = "quoting nothing that the default branch has"
ON_UNSHARED = "following from a fact that is not shared"
DOUBTED = "in doubt"
WAITING = "waiting for a branch"
TOO_LARGE = "over a limit"

_BEHIND = "this clone is behind what the wiki took in, or lacks that history; fetch, and sync again"
_EDITED = "it differs from the default branch, and no sync wrote that"
_SHOWN = 20
F = TypeVar("F", Committed, Written)


class Report(BaseModel):
    branch: str
    commit: str
    added: int = 0
    corrected: int = 0
    retracted: int = 0
    # Facts that were taken in, and are not active, with the reason.
    doubted: dict[str, str] = {}
    # Wordings of the wiki's own that an edit on the default branch replaced.
    overruled: dict[str, str] = {}
    requests: list[str] = []
    written: list[str] = []
    deleted: list[str] = []
    # By path, why a file was not brought up to date.
    left: dict[str, str] = {}
    not_written: dict[str, int] = {}
    problems: list[str] = []


def sync(client: Client, wiki: str, folder: Path, share: Collection[str] = ()) -> Report:
    if (checkout := Checkout.around(folder)) is None:
        raise InvalidInput(f"{folder} is in no git checkout, and sync shares facts through git")
    shared = {parse_id(fact_id) for fact_id in share}
    for fact_id in shared:
        client.fact(wiki, fact_id)
    if (tip := default_branch(checkout, client.settings.default_branches)) is None:
        raise InvalidInput(NO_DEFAULT if head(checkout) else f"{checkout.root} has no commit yet")
    tree = Tree(checkout, "", client.settings.default_branches, tip)
    with closing(tree.objects), _naming_the_file():
        report = Report(branch=tree.name, commit=tree.commit)
        working = _WorkingTree(tree, report)
        repository, state = repository_of(checkout), client.sync_state(wiki)
        # The repository may have had another of its names when it was first synced.
        repos = sorted({row.repo for row in state.files})
        repo = next(filter(repository.is_named, repos), repository.repo)
        wire = _Wire(client, wiki, repo, tree, report)
        branch = _Branch(tree, _rows(state, repo), report)
        if branch.is_behind:
            report.left[FACTS] = _BEHIND
        elif committed := _with_looks(branch.news(), tree, repository):
            wire.send("committed", committed)
            before, state = state, client.sync_state(wiki)
            _count(before, state, branch.rows, report)
            branch.rows = _rows(state, repo)
        plan = _Plan(state, branch, working, repository, shared, report)
        due = plan.due()
        # The wiki learns of a file first, or it could not tell that file from a person's.
        news = [file for file in due if _is_unrecorded(file, branch)]
        refused = wire.send("written", news)
        working.write([file for file in due if file.name not in refused], branch)
    return report


@contextmanager
def _naming_the_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WikiFactError(f"{error.filename or SYNC_FOLDER}: {error.strerror}") from error


def _rows(state: SyncState, repo: str) -> dict[str, SyncedFile]:
    return {row.name: row for row in state.files if row.repo == repo}


def _path(name: str) -> str:
    return f"{FACTS}/{name}.md"


def _text(file: Written) -> str:
    return render(file.entry) if file.entry else DELETED


def _is_unrecorded(file: Written, branch: "_Branch") -> bool:
    row = branch.rows.get(file.name)
    return row is None or _text(file) != (row.written[-1] if row.written else row.taken or DELETED)


def _decoded(data: bytes) -> str:
    if len(data) > limits.SYNC_FILE_BYTES:
        raise InvalidInput(f"1: is over the limit of {limits.SYNC_FILE_BYTES // 1024**2} MiB")
    try:
        # Git may be set to check files out with other line ends.
        return decode(data).replace("\r\n", "\n")
    except InvalidInput as error:
        raise InvalidInput(f"1: {error}") from None


def _check_count(count: int) -> None:
    if count > limits.SYNC_FILES:
        raise InvalidInput(f"{FACTS} would be over the limit of {limits.SYNC_FILES:,} files")


@dataclass(frozen=True)
class _Change:
    commit: str
    at: datetime
    old: str
    new: str


class _Branch:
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
        _check_count(sum(path.startswith(f"{FACTS}/") for path in paths))
        for path in paths:
            if path != README and path.endswith(".md"):
                self._read(path, report)

    def _read(self, path: str, report: Report) -> None:
        name = path.removeprefix(f"{FACTS}/").removesuffix(".md")
        mode, blob = self.tree.synced[path]
        try:
            if not is_name(name):
                raise InvalidInput(f"1: a fact is {_path('NAME')}, of letters, digits, . _ and -")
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
        return _decoded(found[1])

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
        _, blob = self.tree.synced.get(_path(name), ("", DELETED))
        return next((change for change in self.log.get(name, ()) if change.new == blob), None)

    def _is_later(self, change: _Change | None, row: SyncedFile) -> bool:
        """Where the wiki's commit is not here, it is unfetched or rewritten. Only time can tell."""
        ancestry = self._history.ancestry(row.commit)
        if ancestry == "merged" and _path(row.name) in self._edited_since(row.commit):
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
        edits = [edit for name in _premises_first(links) if (edit := self._edit(name))]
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


def _premises_first(links: dict[str, list[str]]) -> list[str]:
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


def _is_from(repository: Repository, piece: Piece | Reference) -> bool:
    return piece.kind in ("file", "document") and (
        not piece.repo or repository.is_named(piece.repo)
    )


def _check_for(piece: Piece | Reference, **more: str) -> QuoteCheck:
    absent = dict.fromkeys(("repo", "branch", "commit"))
    state = {"fact_id": "", "position": 0, "vanished": False, "anchored": True}
    return QuoteCheck(Quote.model_validate(absent | piece.model_dump() | state | more))


def _run(checks: list[QuoteCheck], tree: Tree) -> None:
    for check in checks:
        if is_blank(check.quote.text):
            check.skip("it has no words to look for")
    if open_checks := [check for check in checks if not check.found]:
        BranchCheck(tree, [tree.checkout.root.as_posix()], open_checks).run()


def _with_looks(files: list[Committed], tree: Tree, repository: Repository) -> list[Committed]:
    checks = [
        (file, position, _check_for(piece, commit=file.commit))
        for file in files
        for position, piece in enumerate(file.entry.evidence if file.entry else ())
        if _is_from(repository, piece)
    ]
    _give_lines([check for *_, check in checks], tree)
    _run([check for *_, check in checks], tree)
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


@dataclass(frozen=True)
class _Wire:
    client: Client
    wiki: str
    repo: str
    tree: Tree
    report: Report

    def send(self, what: str, files: Sequence[F]) -> set[str]:
        """Return the names of those that the wiki refused."""
        at = {"repo": self.repo, "commit": self.tree.commit, "committed_at": self.tree.committed_at}
        refused: dict[str, str] = {}
        for batch in _batches(files):
            done = self.client.sync(self.wiki, build(Sync, at | {what: batch}), math.inf)
            refused |= done.refused
            if (request := done.request) and request.status == "failed":
                raise WikiFactError(
                    f"the wiki could not apply the files ({request.reason});"
                    f" see `wikifact show {request.id}`, then sync again"
                )
            if request and request.fact_ids:
                self.report.requests.append(request.id)
        self.report.problems += (f"{_path(name)}: {why}" for name, why in refused.items())
        return set(refused)


def _batches(files: Iterable[F]) -> Iterator[list[F]]:
    batch: list[F] = []
    size = 0
    for file in files:
        if len(batch) == limits.SYNC_BATCH or size > limits.BULK_BODY_BYTES // 4:
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += len(file.model_dump_json().encode())
    if batch:
        yield batch


def _count(
    before: SyncState, after: SyncState, rows: dict[str, SyncedFile], report: Report
) -> None:
    was = {fact.id: fact for fact in before.facts}
    known = {row.fact_id: row for row in rows.values()}
    synced = {row.fact_id for row in after.files}
    for fact in (fact for fact in after.facts if fact.id in synced):
        old = was.get(fact.id)
        if fact.status == "retired":
            report.retracted += bool(old and old.status != "retired")
        elif old is None or old.status == "retired":
            report.added += 1
        elif old.text != fact.text:
            report.corrected += 1
            base = parse_stored(known[fact.id].taken) if fact.id in known else None
            if base and base.claim != old.text:
                report.overruled[fact.id] = old.text
        if fact.status == "doubted" and not (
            old and (old.status, old.text) == ("doubted", fact.text)
        ):
            report.doubted[fact.id] = fact.reason or ""


class _WorkingTree:
    """The files as they lie in the checkout. No link is followed, to read or to write."""

    def __init__(self, tree: Tree, report: Report) -> None:
        checkout = tree.checkout
        self._checkout, self._root, self._report = checkout, checkout.root, report
        for folder in (self._root / SYNC_FOLDER, self._root / FACTS):
            if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
                raise InvalidInput(f"{folder} is a link or a file, and sync needs a plain folder")
        listed = checkout.run("ls-tree", "-r", "-z", "HEAD", "--", SYNC_FOLDER).split("\0")[:-1]
        self._in_head = {path: about for about, path in (line.split("\t", 1) for line in listed)}
        if not (self._root / SYNC_FOLDER).exists():
            self._restore(tree.objects)
        paths = sorted((self._root / FACTS).glob("*.md"))
        _check_count(len(paths))
        # None: it cannot be read.
        self.texts: dict[str, str | None] = {}
        self._errors: dict[str, str] = {}
        for path in paths:
            self.texts[path.stem] = None
            try:
                self.texts[path.stem] = self._read(path)
            except InvalidInput as error:
                self._errors[path.stem] = str(error)

    def _restore(self, objects: Objects) -> None:
        """With only some of its files back, the next commit would retract the others."""
        for path, about in self._in_head.items():
            mode, _, blob = about.split()
            name = path.removeprefix(f"{FACTS}/").removesuffix(".md")
            if mode.startswith("100") and (path == README or is_name(name)):
                with suppress(Skip):
                    if found := objects.blob(blob):
                        (self._root / FACTS).mkdir(parents=True, exist_ok=True)
                        (self._root / path).write_bytes(found[1])

    @staticmethod
    def _read(path: Path) -> str:
        if path.is_symlink() or not path.is_file():
            raise InvalidInput("1: is a link or a folder, and only plain files are read")
        try:
            with path.open("rb") as file:
                text = _decoded(file.read(limits.SYNC_FILE_BYTES + 1))
        except OSError as error:
            raise InvalidInput(f"1: cannot be read: {error.strerror}") from None
        parse(text)
        return text

    def may_replace(self, name: str, committed: str | None, written: Collection[str]) -> bool:
        if name in self.texts:
            return self.texts[name] is not None and self.texts[name] in (committed, *written)
        # A person deleted it, or the branch that is checked out is older than it.
        is_due_here = committed is not None or _path(name) in self._in_head
        return not is_due_here or DELETED in written

    def write(self, files: Sequence[Written], branch: _Branch) -> None:
        report = self._report
        # A mistake is better found before it is committed.
        for name, error in self._errors.items():
            if name not in branch.unreadable:
                report.problems.append(f"{_path(name)}:{error}")
        if self._checkout.ask("check-ignore", "--no-index", _path("fact")):
            report.problems.append(f"git ignores {FACTS}, so nothing in it reaches a teammate")
        (self._root / FACTS).mkdir(parents=True, exist_ok=True)
        readme = self._root / README
        if not (README in branch.tree.synced or readme.is_symlink() or readme.exists()):
            readme.write_bytes(package_files(__package__).joinpath("sync.md").read_bytes())
        for file in files:
            self._put(file)

    def _put(self, file: Written) -> None:
        path = self._root / _path(file.name)
        # The wiki may have taken a while, and a person may have saved the file meanwhile.
        with suppress(InvalidInput):
            now = self._read(path) if path.is_symlink() or path.exists() else DELETED
            if now == self.texts.get(file.name, DELETED):
                if file.entry is None:
                    path.unlink()
                    self._report.deleted.append(_path(file.name))
                    return
                partial = path.with_suffix(".partial")
                partial.unlink(missing_ok=True)
                with partial.open("xb") as new:
                    new.write(render(file.entry).encode())
                partial.replace(path)
                self._report.written.append(_path(file.name))
                return
        self._report.left[_path(file.name)] = _EDITED


class _Plan:
    """What each file should say, given the facts."""

    def __init__(
        self,
        state: SyncState,
        branch: _Branch,
        working: _WorkingTree,
        repository: Repository,
        shared: Collection[str],
        report: Report,
    ) -> None:
        self._branch, self._working, self._repository = branch, working, repository
        self._shared, self._report = shared, report
        self._facts = {fact.id: fact for fact in state.facts}
        self._rows: dict[str, list[SyncedFile]] = defaultdict(list)
        for row in sorted(branch.rows.values(), key=lambda row: (not row.taken, row.name)):
            self._rows[row.fact_id].append(row)
        # Of the facts that have a file after this sync.
        self._names: dict[str, str] = {}
        self._standing: dict[str, list[tuple[Reference, Piece]]] = defaultdict(list)
        self._chosen: set[str] = set()
        self._due: list[Written] = []
        self._withheld: Counter[str] = Counter()

    def due(self) -> list[Written]:
        self._check_quotes()
        links = {fact.id: fact.rests_on for fact in self._facts.values()}
        for fact_id in _premises_first(links):
            self._plan(self._facts[fact_id])
        self._report.not_written = dict(self._withheld.most_common())
        new = {file.name for file in self._due if file.entry}
        _check_count(len(new | self._working.texts.keys()))
        return self._due

    def _check_quotes(self) -> None:
        """Only of the facts whose committed file does not already say all that it should."""
        checks = [
            (fact, reference, _check_for(reference))
            for fact in self._facts.values()
            if fact.id in self._shared or not self._is_settled(fact)
            for reference in fact.evidence
            if _is_from(self._repository, reference)
        ]
        _run([check for *_, check in checks], self._branch.tree)
        for fact, reference, check in checks:
            if check.stands and not (check.guessed or check.respelt):
                symbol = check.anchor.symbol or reference.symbol
                given = {"kind": reference.kind, "ref": check.now_in, "text": reference.text}
                with suppress(InvalidInput):
                    piece = build(Piece, given | {"symbol": symbol})
                    self._standing[fact.id].append((reference, piece))

    def _is_settled(self, fact: SyncFact) -> bool:
        entries = [self._branch.entries.get(row.name) for row in self._rows[fact.id]]
        held = set(map(piece_key, fact.evidence))
        return bool(entries) and all(
            entry
            and not (entry.rests_on or fact.rests_on)
            and entry.states(fact)
            and held.issuperset(piece.key for piece in entry.evidence)
            for entry in entries
        )

    def _plan(self, fact: SyncFact) -> None:
        rows = self._rows[fact.id]
        if fact.status == "retired":
            self._plan_retired(fact, rows)
            return
        if fact.status == "doubted":
            # Doubt takes nothing away, here as in the wiki.
            kept = {r.name: e.claim for r in rows if (e := self._branch.entries.get(r.name))}
            # A link repeats its wording, which must be public already.
            if same := [name for name, claim in kept.items() if claim == fact.text]:
                self._names[fact.id] = same[0]
            if not kept or fact.id in self._shared:
                self._withhold(fact, WAITING if fact.waits else DOUBTED)
            return
        fitting = {row.name: entry for row in rows if (entry := self._still_right(fact, row))}
        # Of a file that was removed and whose fact is back, only one version returns.
        committed = [name for name in fitting if name in self._branch.texts]
        fitting = {name: fitting[name] for name in committed or list(fitting)[:1]}
        if not fitting:
            fresh = self._entry(fact)
            if isinstance(fresh, str):
                self._plan_unshared(fact, rows, fresh)
                return
            fitting = {rows[0].name if rows else self._new_name(fresh): fresh}
        self._names[fact.id] = min(fitting)
        for name in dict.fromkeys([*fitting, *(row.name for row in rows)]):
            self._propose(name, fact, fitting.get(name))

    def _heir(self, fact: SyncFact) -> SyncFact:
        while fact.merged_into and fact.merged_into in self._facts:
            fact = self._facts[fact.merged_into]
        return fact

    def _plan_retired(self, fact: SyncFact, rows: list[SyncedFile]) -> None:
        heir = self._heir(fact)
        is_outdated = bool(heir.corrected_at and heir.corrected_at > fact.created_at)
        # Another home may merge two facts the other way round, and both files would go.
        is_merged = heir.status != "retired" and (heir.text == fact.text or not is_outdated)
        if fact.id in self._shared:
            self._report.problems.append(f"{fact.id} cannot be shared: it is retired")
        for row in rows:
            # An undone sync is this wiki's own affair.
            if not (row.taken and (is_merged or (fact.undone and row.brought))):
                self._propose(row.name, fact, None)

    def _plan_unshared(self, fact: SyncFact, rows: list[SyncedFile], reason: str) -> None:
        """A wording that the wiki has corrected goes, even if the new one may not be written."""
        for row in rows:
            entry = self._branch.entries.get(row.name)
            if entry and entry.claim == fact.text:
                self._names.setdefault(fact.id, row.name)
            elif reason != NOT_STANDING:
                self._propose(row.name, fact, None)
        if fact.id not in self._names or fact.id in self._shared:
            self._withhold(fact, reason)

    def _withhold(self, fact: SyncFact, reason: str) -> None:
        self._withheld[reason] += 1
        if fact.id in self._shared:
            self._report.problems.append(f"{fact.id} cannot be shared: it is {reason}")

    def _versions(self, row: SyncedFile) -> list[Entry]:
        """Those that are public already, or that lie here as a sync was asked to write them."""
        here = self._working.texts.get(row.name)
        own = parse_stored(here) if here in row.written else None
        return [entry for entry in (own, self._branch.entries.get(row.name)) if entry]

    def _still_right(self, fact: SyncFact, row: SyncedFile) -> Entry | None:
        """More evidence alone is no reason for a diff, which two branches might both make."""
        standing = {piece.key for _, piece in self._standing[fact.id]}
        held = standing | set(map(piece_key, fact.evidence))
        options = [(entry, held) for entry in self._versions(row)]
        if last := parse_stored(row.written[-1] if row.written else None):
            # It may wait on another branch, and other bytes would conflict with it.
            options += [(last, standing)] if last.evidence else []
        asked = {piece.key for piece in self._pieces(fact)} if fact.id in self._shared else set()
        for entry, allowed in options:
            keys = {piece.key for piece in entry.evidence}
            if entry.states(fact) and asked <= keys <= allowed and self._links_hold(fact, entry):
                return entry
        return None

    def _links_hold(self, fact: SyncFact, entry: Entry) -> bool:
        linked = set()
        for link in entry.rests_on:
            row = self._branch.rows.get(link.name)
            premise = self._facts.get(row.fact_id) if row else None
            if premise is None or self._heir(premise).status == "retired":
                # Beside evidence of its own, a link to a file that is gone does no harm.
                if not entry.evidence:
                    return False
            elif premise.id in self._names and link.claim not in (None, premise.text):
                return False
            else:
                linked.add(self._heir(premise).id)
        return linked.issuperset(premise for premise in fact.rests_on if premise in self._names)

    def _pieces(self, fact: SyncFact) -> list[Piece]:
        pieces = [piece for _, piece in self._standing[fact.id]]
        versions = (entry for row in self._rows[fact.id] for entry in self._versions(row))
        public = {piece.key for entry in versions for piece in entry.evidence}
        checked = [reference for reference, _ in self._standing[fact.id]]
        for reference in fact.evidence:
            is_ours = _is_from(self._repository, reference)
            is_asked = fact.id in self._shared or piece_key(reference) in public
            # A file's quote that the default branch lacks would only be doubted by every teammate.
            if is_asked and reference not in checked and not (is_ours and reference.kind == "file"):
                given = reference.model_dump(include={"kind", "ref", "text"})
                if in_a_file(reference) and not is_ours:
                    given |= {"ref": reference.source, "repo": reference.repo}
                with suppress(InvalidInput):
                    pieces.append(build(Piece, given))
        return list({piece.key: piece for piece in sorted(pieces, key=lambda p: p.key)}.values())

    def _entry(self, fact: SyncFact) -> Entry | str:
        """Or why it is not written."""
        pieces = self._pieces(fact)
        if reason := self._objection(fact, pieces):
            return reason
        links = sorted(
            (self._names[p], self._facts[p].text) for p in fact.rests_on if p in self._names
        )
        premises = [Premise(name=name, claim=claim) for name, claim in links]
        given = {"evidence": pieces, "rests_on": premises, "scope": fact.scope}
        try:
            return masked(build(Entry, {"claim": fact.text, **given}))
        except InvalidInput:
            return TOO_LARGE

    def _objection(self, fact: SyncFact, pieces: list[Piece]) -> str | None:
        shows_it = [reference for reference in fact.evidence if reference.version >= fact.worded_in]
        if any(reference in shows_it for reference, _ in self._standing[fact.id]):
            return None
        versions = (entry for row in self._rows[fact.id] for entry in self._versions(row))
        is_public = fact.id in self._shared or any(e.claim == fact.text for e in versions)
        if is_public and (pieces or not fact.evidence):
            return None
        if any(_is_from(self._repository, reference) for reference in shows_it):
            return NOT_STANDING
        if fact.evidence:
            return ELSEWHERE if shows_it and all(map(in_a_file, shows_it)) else PRIVATE
        if not fact.rests_on:
            return NO_EVIDENCE
        return None if all(premise in self._names for premise in fact.rests_on) else ON_UNSHARED

    def _new_name(self, entry: Entry) -> str:
        """A name that was ever used stands for that fact, and for its removal."""
        used = (self._branch.rows, self._branch.log, self._chosen)
        attempt = 0
        while any(name_for(entry, attempt) in names for names in used):
            attempt += 1
        self._chosen.add(name := name_for(entry, attempt))
        return name

    def _propose(self, name: str, fact: SyncFact, entry: Entry | None) -> None:
        branch, working = self._branch, self._working
        row, committed = branch.rows.get(name), branch.texts.get(name)
        wanted = render(entry) if entry else DELETED
        is_as_committed = entry == branch.entries.get(name)
        here, written = working.texts.get(name, DELETED), row.written if row else []
        if name in branch.unreadable or (here == wanted and (row or entry is None)):
            return
        if is_as_committed and here not in written:
            return
        if row and branch.may_be_outdated(row):
            self._report.left[_path(name)] = _BEHIND
        elif here == wanted or working.may_replace(name, committed, written):
            self._due.append(Written(name=name, fact_id=fact.id, entry=entry))
        else:
            self._report.left[_path(name)] = _EDITED


def as_text(report: Report) -> str:
    taken = {"added": report.added, "corrected": report.corrected, "retracted": report.retracted}
    put = {"written": len(report.written), "deleted": len(report.deleted)}
    lines = [f"From {markers.inert(report.branch)} at {report.commit[:12]}: {_counts(taken)}."]
    lines += _some(f"{fact} is in doubt: {why}" for fact, why in report.doubted.items())
    lines += _some(
        f"{fact} was edited on both sides, and no longer says: {text}"
        for fact, text in report.overruled.items()
    )
    if report.requests:
        undo = ", then ".join(f"`wikifact undo {one}`" for one in reversed(report.requests))
        lines.append(f"  To take it back: {undo}.")
    commit = " Review and commit them." if any(put.values()) else ""
    lines.append(f"Files in {SYNC_FOLDER}/: {_counts(put)}.{commit}")
    lines += _some(f"{path} was left: {why}" for path, why in report.left.items())
    if report.not_written:
        lines.append("Facts not written:")
        lines += (f"  {count:,} {reason}" for reason, count in report.not_written.items())
    if report.not_written.keys() & {PRIVATE, NO_EVIDENCE, ELSEWHERE, ON_UNSHARED}:
        lines.append("To share one with all its evidence: `wikifact sync --share FACT`.")
    return "\n".join(lines)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n) or "nothing new"


def _some(lines: Iterable[str]) -> list[str]:
    every = [f"  {markers.inert(line)}" for line in lines]
    more = [f"  and {len(every) - _SHOWN:,} more, which --json lists"] if every[_SHOWN:] else []
    return every[:_SHOWN] + more
