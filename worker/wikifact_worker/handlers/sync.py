"""Takes in what the default branch did to `.wikifact/`. Review was the gate, so no judge is asked.

A file is compared with its own last version, and not with its fact: only what a commit changed is
applied, so what the wiki has since corrected, retired or undone stays so.
"""

from collections import Counter
from functools import partial

from wikifact.domain.commands import SyncFiles
from wikifact.domain.evidence import in_a_file
from wikifact.domain.facts import LOST, Fact, Reference
from wikifact.domain.ids import new_fact_id
from wikifact.domain.requests import Outcome, Verdict
from wikifact.domain.scopes import same_scope
from wikifact.domain.sync import (
    DELETED,
    Committed,
    Entry,
    Look,
    Piece,
    SyncedFile,
    Written,
    parse_stored,
    piece_key,
    render,
)
from wikifact.safety.echoes import without_echoes
from wikifact.store import imports
from wikifact_worker import fact_edits
from wikifact_worker.context import RequestContext
from wikifact_worker.pipeline import dependents

STEP = "sync"
# Of a file's versions that wait in pull requests.
_WRITTEN_KEPT = 10
_OUTCOMES: dict[str, Outcome] = {
    "added": "created",
    "corrected": "corrected",
    "retracted": "retired",
}


def sync(context: RequestContext, command: SyncFiles) -> Verdict:
    intake = _Intake(context, command)
    # Another sync may have got there first, from a later commit.
    files = [file for file in command.committed if intake.is_next(file)]
    edits = [(file, file.entry) for file in files if file.entry]
    intake.load(files)
    for fact, entry, base in [taken for edit in edits if (taken := intake.take(*edit))]:
        intake.link(fact, entry, base)
    # Last, since a renamed file is a new one and a removal.
    for file in files:
        if file.entry is None:
            intake.remove(file)
    for written in command.written:
        intake.note(written)
    return intake.finish()


class _Intake:
    def __init__(self, context: RequestContext, command: SyncFiles) -> None:
        self.context, self.changes, self.command = context, context.changes, command
        # A clock that is set ahead must not shut out the commits that follow.
        self.at = min(command.committed_at, context.request.created_at)
        self.rows = imports.synced_in(context.db, context.wiki_id, command.repo)
        self.touched: dict[str, SyncedFile] = {}
        self.by_wording: dict[str, list[str]] = {}
        self.done: dict[str, str] = {}

    def is_next(self, file: Committed) -> bool:
        row = self.rows.get(file.name)
        return file.after == (row.commit if row else None) and bool(row or file.entry)

    def load(self, files: list[Committed]) -> None:
        entries = [file.entry for file in files if file.entry]
        claims = {entry.claim for entry in entries}
        self.by_wording = imports.live_with(self.context.db, self.context.wiki_id, claims)
        names = {file.name for file in files} | {p.name for e in entries for p in e.rests_on}
        ids = {self.rows[name].fact_id for name in names & self.rows.keys()}
        self.changes.load(ids.union(*self.by_wording.values()))

    def take(self, file: Committed, entry: Entry) -> tuple[Fact, Entry, Entry | None] | None:
        """Return what `link` needs, if the fact now says what the file does."""
        text, row = render(entry), self.rows.get(file.name)
        if row and text in row.written:
            later = row.written[row.written.index(text) + 1 :]
            self._remember(file.name, row.fact_id, row.brought, taken=text, written=later)
            return None
        base = _base(row) if row else None
        fact = self._edited(row, base, entry) if row else None
        if row and base and not fact:
            self._remember(file.name, row.fact_id, row.brought, taken=text)
            return None
        brought = bool(row and row.brought)
        # A fact's scope never changes, so another fact takes its place.
        rescoped = fact if fact and not same_scope(fact.scope, entry.scope) else None
        if fact is None or rescoped:
            fact = self._twin(entry) or self._returned(row, entry) or self._new(entry)
            base, brought = None, not rescoped and (brought or not fact.versions)
        is_reworded = self._word(fact, entry)
        if rescoped and rescoped.status != "retired":
            why = f"commit {file.commit[:12]} changed its scope; see {fact.id}"
            fact_edits.supersede(self.changes, rescoped, fact, why)
        self._cite(fact, file, entry, None if is_reworded else base, bool(base) or is_reworded)
        self._remember(file.name, fact.id, brought, taken=text)
        return fact, entry, None if is_reworded else base

    def _edited(self, row: SyncedFile, base: Entry | None, entry: Entry) -> Fact | None:
        """None for a file that is back, and for an edit around a wording that the wiki has left."""
        if base is None:
            return None
        heir = self.changes.heir(row.fact_id)
        if entry.claim == base.claim:
            return heir if heir.status != "retired" and heir.text == entry.claim else None
        # A fact that it was merged into may say more than the file ever did.
        return heir if heir.text in (base.claim, entry.claim) else self.changes[row.fact_id]

    def _twin(self, entry: Entry) -> Fact | None:
        alike = self.changes.load(self.by_wording.get(entry.claim, []))
        fitting = (f for f in alike if entry.states(f) and not f.waits)
        return next(fitting, None)

    def _returned(self, row: SyncedFile | None, entry: Entry) -> Fact | None:
        """As after a revert of the commit that removed its file."""
        fact = self.changes[row.fact_id] if row else None
        is_gone = fact and fact.status == "retired" and same_scope(fact.scope, entry.scope)
        return fact if is_gone else None

    def _new(self, entry: Entry) -> Fact:
        fact = Fact(new_fact_id(), checked_at=self.context.request.created_at, scope=entry.scope)
        self.changes.add(fact)
        self.by_wording.setdefault(entry.claim, []).append(fact.id)
        return fact

    def _word(self, fact: Fact, entry: Entry) -> bool:
        """Return whether it got a new version, which rests on nothing yet."""
        if fact.versions and fact.text == entry.claim and fact.status != "retired":
            return False
        if not fact.versions:
            self.done[fact.id] = "added"
            fact.add_version(entry.claim, "imported", self.context.request.id)
        else:
            self.done[fact.id] = "added" if fact.status == "retired" else "corrected"
            fact_edits.drop_rivals(self.changes, fact)
            fact.spend_evidence("replaced")
            is_back = fact.text == entry.claim
            fact.add_version(
                entry.claim, "restored" if is_back else "corrected", self.context.request.id
            )
        fact.retirement, fact.replaced_by, fact.merged = None, None, False
        fact.doubts, fact.premises, fact.recheck, fact.support = {}, {}, None, 1
        return True

    def _cite(
        self, fact: Fact, file: Committed, entry: Entry, base: Entry | None, is_its_own: bool
    ) -> None:
        """A bad quote doubts the file's own fact, and never one that only has the same words."""
        had = {piece.key for piece in base.evidence} if base else set()
        dropped = had - {piece.key for piece in entry.evidence}
        for position, held in enumerate(fact.evidence):
            if held.state in ("current", *LOST) and piece_key(held) in dropped:
                fact.amend_quote(position, state="replaced", checked=False)
        is_sound = True
        for piece, look in zip(entry.evidence, file.looks, strict=True):
            reference = self._reference(fact, piece, look)
            flaw, is_new = _flaw(reference), is_its_own and piece.key not in had
            is_sound &= flaw is None
            if flaw and is_new:
                fact.doubts.setdefault("source", flaw)
            if reference and (is_new or not flaw):
                fact.cite(reference)
        if is_sound:
            self._accept(fact, looked=any(file.looks))

    def _accept(self, fact: Fact, looked: bool) -> None:
        at = self.context.request.created_at
        if fact.doubts.pop("unverified", None):
            fact.support = 1
        lacks = fact.lost or not all(reference.anchored for reference in fact.references)
        if "source" in fact.doubts and (looked or not lacks):
            fact_edits.renew_source(fact, [], 1, at)
        if looked:
            fact.checked_at = max(fact.checked_at, at)

    def _reference(self, fact: Fact, piece: Piece, look: Look | None) -> Reference | None:
        if (kept := without_echoes(piece.as_evidence())) is None:
            return None
        fields = dict(kept, version=fact.version, support=1)
        fields["observed_at"] = self.context.request.created_at
        if look is None:
            return Reference(**fields)
        tip = self.command.commit
        fields |= {"repo": self.command.repo, "verified_commit": tip, "verified_commit_at": self.at}
        fields |= {"symbol": look.symbol or piece.symbol, "context": look.context}
        if look.found == "present":
            fields |= {"ref": look.ref or piece.ref, "checked": True, "commit": tip}
        elif look.found == "vanished":
            fields |= {"state": "vanished", "checked": True}
            fields |= {"now_reads": look.lines, "now_at": look.ref if look.lines else None}
        else:
            fields["anchored"] = False
        return Reference(**fields)

    def link(self, fact: Fact, entry: Entry, base: Entry | None) -> None:
        had = base.rests_on if base else []
        for link in had:
            if link not in entry.rests_on and (row := self.rows.get(link.name)):
                fact.premises.pop(self.changes.heir(row.fact_id).id, None)
        missing = []
        for link in entry.rests_on:
            row = self.rows.get(link.name)
            premise = self.changes.heir(row.fact_id) if row else None
            if premise is None or premise is fact:
                missing.append(link.name)
            elif link not in had:
                is_merged = row is not None and premise.id != row.fact_id
                said = premise.text if is_merged else link.claim or premise.text
                fact.premises[premise.id] = said
        if missing and not (fact.references or fact.lost):
            fact.doubts["unverified"] = f"unverified: its premise {missing[0]}.md is missing"

    def remove(self, file: Committed) -> None:
        row = self.rows[file.name]
        self._remember(file.name, row.fact_id, row.brought)
        fact, base = self.changes.heir(row.fact_id), _base(row)
        # The wiki's own deletion is no news, and a wording that it got since was not removed.
        removed = (file.removed_claim, base and base.claim)
        if DELETED in row.written or fact.status == "retired" or fact.text not in removed:
            return
        # Two homes may each have written the fact.
        if not any(one.taken and one.fact_id == fact.id for one in self.rows.values()):
            why = f"commit {file.commit[:12]} removed its file, {file.name}.md"
            # By this, a clone that still has the file and its quotes knows that it is behind.
            look = {"verified_commit": self.command.commit, "verified_commit_at": self.at}
            for position, held in enumerate(fact.evidence):
                if in_a_file(held) and held.repo == self.command.repo:
                    fact.amend_quote(position, **look)
            fact_edits.retract(self.changes, fact, why)
            self.done[fact.id] = "retracted"

    def note(self, file: Written) -> None:
        text = render(file.entry) if file.entry else DELETED
        row = self.rows.get(file.name) or self._remember(file.name, file.fact_id, brought=False)
        if row.fact_id == file.fact_id:
            earlier = [one for one in row.written if one != text]
            row.written = [*earlier, text][-_WRITTEN_KEPT:]
            self.touched[row.name] = row

    def _remember(
        self,
        name: str,
        fact_id: str,
        brought: bool,
        taken: str | None = None,
        written: list[str] | None = None,
    ) -> SyncedFile:
        self.rows[name] = self.touched[name] = SyncedFile(
            repo=self.command.repo,
            name=name,
            fact_id=fact_id,
            taken=taken,
            written=written or [],
            commit=self.command.commit,
            committed_at=self.at,
            brought=brought,
        )
        return self.rows[name]

    def finish(self) -> Verdict:
        context, changes = self.context, self.changes
        changed = changes.changed()
        changes.load({premise for fact in changed for premise in fact.premises})
        for fact in changed:
            held = changes.load(list(fact.premises)) if fact.status != "retired" else []
            if any(p.status != "active" or p.text != fact.premises[p.id] for p in held):
                dependents.mark(fact)
        changes.also(
            partial(imports.save_synced, context.db, context.wiki_id, self.touched.values())
        )
        counts = Counter(self.done.values())
        context.note(STEP, **counts)
        summary = ", ".join(f"{what} {count:,}" for what, count in counts.items())
        reached = [outcome for what, outcome in _OUTCOMES.items() if counts[what]]
        reason = f"at commit {self.command.commit[:12]}: {summary or 'no wording changed'}"
        return Verdict(
            reached[0] if reached else "confirmed", reason, [fact.id for fact in changed]
        )


def _base(row: SyncedFile) -> Entry | None:
    """What the file said before. One that was edited in its pull request was never taken in."""
    return parse_stored(row.taken or next(filter(None, row.written), None))


def _flaw(reference: Reference | None) -> str | None:
    if reference is None:
        return "its quote is only the wiki's own output"
    if reference.state == "vanished":
        fate = "changed in" if reference.now_reads else "vanished from"
        return f"its quote {fate} {reference.source}"
    return None if reference.anchored else f"its quote was not found in {reference.source}"
