"""Which of a wiki's facts are due in `.wikifact/`, and the writing of their files."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.resources import files as package_files
from pathlib import Path

from wikifact.domain import limits
from wikifact.domain.evidence import SYNC_FOLDER, in_a_file
from wikifact.domain.facts import Reference
from wikifact.domain.sync import (
    DELETED,
    Entry,
    Piece,
    Premise,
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
from wikifact.errors import InvalidInput
from wikifact.safety.secrets import masked
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.git import Objects
from wikifact_cli.checkout.identity import Repository
from wikifact_cli.sync.incoming import (
    BEHIND,
    FACTS,
    README,
    Branch,
    check_count,
    check_for,
    decoded,
    is_from,
    path_of,
    premises_first,
    run_checks,
)
from wikifact_cli.sync.report import (
    DOUBTED,
    ELSEWHERE,
    NO_EVIDENCE,
    NOT_STANDING,
    ON_UNSHARED,
    PRIVATE,
    TOO_LARGE,
    WAITING,
    Report,
)
from wikifact_cli.verify.history import Tree

_EDITED = "it differs from the default branch, and no sync wrote that"
_UNDONE = "its ingest was undone only here; delete it if the team should lose the fact too"


def text_of(file: Written) -> str:
    return render(file.entry) if file.entry else DELETED


class WorkingTree:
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
        check_count(len(paths))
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
                text = decoded(file.read(limits.SYNC_FILE_BYTES + 1))
        except OSError as error:
            raise InvalidInput(f"1: cannot be read: {error.strerror}") from None
        parse(text)
        return text

    def may_replace(self, name: str, committed: str | None, written: Collection[str]) -> bool:
        if name in self.texts:
            return self.texts[name] is not None and self.texts[name] in (committed, *written)
        # A person deleted it, or the branch that is checked out is older than it.
        is_due_here = committed is not None or path_of(name) in self._in_head
        return not is_due_here or DELETED in written

    def write(self, files: Sequence[Written], branch: Branch) -> None:
        report = self._report
        # A mistake is better found before it is committed.
        for name, error in self._errors.items():
            if name not in branch.unreadable:
                report.problems.append(f"{path_of(name)}:{error}")
        if self._checkout.ask("check-ignore", "--no-index", path_of("fact")):
            report.problems.append(f"git ignores {FACTS}, so nothing in it reaches a teammate")
        (self._root / FACTS).mkdir(parents=True, exist_ok=True)
        readme = self._root / README
        if not (README in branch.tree.synced or readme.is_symlink() or readme.exists()):
            readme.write_bytes(package_files(__package__).joinpath("sync.md").read_bytes())
        for file in files:
            self._put(file)

    def _put(self, file: Written) -> None:
        path = self._root / path_of(file.name)
        # The wiki may have taken a while, and a person may have saved the file meanwhile.
        with suppress(InvalidInput):
            now = self._read(path) if path.is_symlink() or path.exists() else DELETED
            if now == self.texts.get(file.name, DELETED):
                if file.entry is None:
                    path.unlink()
                    self._report.deleted.append(path_of(file.name))
                    return
                partial = path.with_suffix(".partial")
                partial.unlink(missing_ok=True)
                with partial.open("xb") as new:
                    new.write(render(file.entry).encode())
                partial.replace(path)
                self._report.written.append(path_of(file.name))
                return
        self._report.left[path_of(file.name)] = _EDITED


class Plan:
    """What each file should say, given the facts."""

    def __init__(
        self,
        state: SyncState,
        branch: Branch,
        working: WorkingTree,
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
        for fact_id in premises_first(links):
            self._plan(self._facts[fact_id])
        self._report.not_written = dict(self._withheld.most_common())
        new = {file.name for file in self._due if file.entry}
        check_count(len(new | self._working.texts.keys()))
        return self._due

    def _check_quotes(self) -> None:
        """Only of the facts whose committed file does not already say all that it should."""
        checks = [
            (fact, reference, check_for(reference))
            for fact in self._facts.values()
            if fact.id in self._shared or not self._is_settled(fact)
            for reference in fact.evidence
            if is_from(self._repository, reference)
        ]
        run_checks([check for *_, check in checks], self._branch.tree)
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
            if row.taken and (is_merged or (fact.undone and row.brought)):
                continue
            # Nor does an undone ingest, as of `init --undo`, say that the document is wrong.
            if fact.undone and fact.ingested and row.name in self._branch.texts:
                if row.name in self._working.texts:
                    self._report.left[path_of(row.name)] = _UNDONE
            else:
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
            is_ours = is_from(self._repository, reference)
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
        if any(is_from(self._repository, reference) for reference in shows_it):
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
            self._report.left[path_of(name)] = BEHIND
        elif here == wanted or working.may_replace(name, committed, written):
            self._due.append(Written(name=name, fact_id=fact.id, entry=entry))
        else:
            self._report.left[path_of(name)] = _EDITED
