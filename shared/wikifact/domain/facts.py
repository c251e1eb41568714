"""A fact with its whole history, and the moves between its states."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from wikifact.domain.evidence import Evidence
from wikifact.domain.fields import Moment, now

Status = Literal["active", "doubted", "retired"]
# waiting: it is from work that the default branch does not have yet.
Doubt = Literal["unverified", "disputed", "premise", "source", "waiting"]
Cause = Literal["created", "imported", "refined", "corrected", "restored"]
# vanished: verify found it gone. withdrawn: its document no longer states it, though the words may
# remain, as in a superseded decision. against: the evidence on which the fact was retracted.
# undone: its request was undone, or it waited in vain. It counts neither for nor against anything.
ReferenceState = Literal[
    "current", "vanished", "withdrawn", "replaced", "retracted", "against", "undone"
]

LOST = ("vanished", "withdrawn")
# How `open_change` begins when nothing is known to have changed, and the evidence is only old.
LAST_SEEN = "--- last seen"
_CONVERSATIONS_KEPT = 20
_NO_NEW_LINES = dict.fromkeys(("now_reads", "now_at", "now_since"))

Mark = Literal["unverified", "source changed", "disputed", "premise changed", "waiting"]
# How a doubted fact's reason begins. Past states and search hits carry the reason alone.
MARKS: dict[Mark, tuple[str, ...]] = {
    "unverified": ("unverified",),
    "source changed": ("source changed",),
    "disputed": ("disputed",),
    "premise changed": ("its premise", "a premise"),
    "waiting": ("waiting",),
}


class Version(BaseModel, frozen=True):
    version: int
    text: str
    cause: Cause
    request_id: str
    created_at: datetime
    learned_from: str | None = None
    # The version that an undo gave back with this one.
    restores: int | None = None


class OpenChange(BaseModel, frozen=True, extra="forbid"):
    """What is asked about a quote that still stands, and how it stood when last accepted."""

    # In its first line, what happened. Then the lines, as a diff if the old ones are known.
    diff: str
    ref: str
    commit: str | None = None
    symbol: str | None = None
    fingerprint: str | None = None
    # Nothing showed that its new place is more than a copy.
    guessed: bool = False


class Reference(Evidence):
    """Evidence as a fact holds it."""

    observed_at: Moment
    version: int
    support: float
    state: ReferenceState = "current"
    # False when the quote was never in its file's history.
    anchored: bool = True
    # The lines that stand in a vanished quote's place.
    now_reads: str | None = None
    now_at: str | None = None
    # When their file last changed.
    now_since: datetime | None = None
    leads: str | None = None
    # The commit that verify last read it in, and that commit's time.
    verified_commit: str | None = None
    verified_commit_at: datetime | None = None
    # Of its surroundings at the last look. Only the caller's side reads it.
    fingerprint: str | None = None
    change: OpenChange | None = None

    def as_evidence(self) -> Evidence:
        return Evidence.model_construct(**self.model_dump(include=set(Evidence.model_fields)))

    def as_it_reads_now(self) -> Evidence | None:
        if not self.now_reads:
            return None
        now = {"ref": self.now_at or self.source, "text": self.now_reads, "branch": None}
        seen = {"commit": self.verified_commit, "observed_at": self.now_since}
        return self.as_evidence().model_copy(update={**now, **seen})

    def is_lost_since(self, piece: "Reference") -> bool:
        """Whether the look that lost this quote may have read a later commit than the piece did."""
        if not (self.state == "vanished" and self.verified_commit_at and piece.commit):
            return False
        if piece.commit == self.verified_commit:
            return False
        # Whoever checks a file's quote also checks those held, and finds it again unless behind.
        rechecked = piece.kind == "file" and piece.checked
        older = piece.commit == self.commit or piece.observed_at < self.verified_commit_at
        return rechecked or older


@dataclass
class Fact:
    id: str
    checked_at: datetime
    versions: list[Version] = field(default_factory=list)
    evidence: list[Reference] = field(default_factory=list)
    # Each premise's id, with its wording when this fact was last found to follow from it.
    premises: dict[str, str] = field(default_factory=dict)
    support: float = 0
    confidence: float = 0
    doubts: dict[Doubt, str] = field(default_factory=dict)
    # Mutual: the facts with which a relation question is open.
    rivals: set[str] = field(default_factory=set)
    retirement: str | None = None
    replaced_by: str | None = None
    merged: bool = False
    aliases: list[str] = field(default_factory=list)
    # Its place in the line of dependents that wait to be re-checked.
    recheck: int | None = None
    # Judged without vectors, so it may have missed a paraphrase.
    rematch: bool = False
    # Those that sent its present wording, and so may not approve it.
    conversations: list[str] = field(default_factory=list)
    # A change that is asked about while the fact stays active, as a diff.
    open_change: str | None = None
    # The folders or globs where it holds. Empty: everywhere. It never changes.
    scope: list[str] = field(default_factory=list)
    # As it was read. The gateway counts it, and the worker never writes it.
    served: int = field(default=0, compare=False)

    @property
    def text(self) -> str:
        return self.versions[-1].text

    @property
    def version(self) -> int:
        return len(self.versions)

    @property
    def origin(self) -> Version:
        """The version that brought the present wording, looking past any undo."""
        return self.versions[(self.versions[-1].restores or self.version) - 1]

    @property
    def created_at(self) -> datetime:
        return self.versions[0].created_at

    @property
    def status(self) -> Status:
        if self.retirement is not None:
            return "retired"
        return "doubted" if self.doubts else "active"

    @property
    def reason(self) -> str | None:
        if self.retirement:
            return self.retirement
        # An invented quote has not changed.
        label = "source changed" if self.lost else "unverified"
        marks = [
            f"{label}: {why}" if doubt == "source" else why
            for doubt, why in sorted(
                self.doubts.items(), key=lambda m: m[0] not in ("waiting", "source")
            )
        ]
        if self.rivals and "disputed" not in self.doubts:
            marks.append(f"question open with {', '.join(sorted(self.rivals)[:3])}")
        if self.is_asked_for_age:
            marks.append("question open on its age")
        elif self.open_change:
            marks.append("question open on a changed premise")
        if self.source_changes and "source" not in self.doubts:
            marks.append("question open on a change near its quote")
        return "; ".join(marks) or None

    @property
    def waits(self) -> bool:
        """It is kept apart from the shared facts until its quote reaches the default branch."""
        return "waiting" in self.doubts

    @property
    def is_asked_for_age(self) -> bool:
        return (self.open_change or "").startswith(LAST_SEEN)

    @property
    def stands(self) -> bool:
        """The last look found a quote of it on the default branch."""
        return "source" not in self.doubts and any(ref.checked for ref in self.references)

    @property
    def lost(self) -> list[Reference]:
        return [reference for reference in self.evidence if reference.state in LOST]

    @property
    def references(self) -> list[Reference]:
        """The evidence for what the fact says now."""
        return [reference for reference in self.evidence if reference.state == "current"]

    @property
    def source_changes(self) -> list[OpenChange]:
        """Those that are asked about, though the quotes stand."""
        return [reference.change for reference in self.references if reference.change]

    @property
    def observed_at(self) -> datetime | None:
        """When the newest evidence for its present state, true or retracted, was seen."""
        state = "against" if self.status == "retired" else "current"
        return max((ref.observed_at for ref in self.evidence if ref.state == state), default=None)

    @property
    def source(self) -> str:
        states = ("replaced", "retracted", "undone") if self.status == "retired" else LOST
        if shown := self.references or [ref for ref in self.evidence if ref.state in states]:
            best = max(shown, key=lambda ref: (ref.anchored, ref.version, ref.observed_at))
            return best.ref if best.anchored else f"{best.ref} (quote not found)"
        return "derived" if self.premises else "imported"

    def copy(self) -> "Fact":
        return replace(
            self,
            versions=[*self.versions],
            evidence=[*self.evidence],
            premises={**self.premises},
            doubts={**self.doubts},
            rivals={*self.rivals},
            aliases=[*self.aliases],
            conversations=[*self.conversations],
        )

    def add_version(self, text: str, cause: Cause, request_id: str, **more: object) -> None:
        made = {"text": text, "cause": cause, "request_id": request_id, "created_at": now()}
        self.versions.append(Version.model_validate(made | more | {"version": self.version + 1}))
        self.conversations, self.open_change = [], None

    def claimed_by(self, conversation: str | None) -> None:
        if conversation and conversation not in self.conversations:
            self.conversations = [*self.conversations[: _CONVERSATIONS_KEPT - 1], conversation]

    def cite(self, new: Reference) -> bool:
        """Add evidence. The same quote from the same source is only brought up to date.

        Return False for a quote that has vanished since, as one from a clone that is behind has.
        """
        for position, held in enumerate(self.evidence):
            state = "current" if held.state in LOST else held.state
            if (state, held.source, held.quote) == (new.state, new.source, new.quote):
                if held.is_lost_since(new):
                    return False
                newest = new if new.observed_at >= held.observed_at else held
                checked = new.checked or (held.checked and held.state not in LOST)
                kept = {"version": held.version, "state": state, **_NO_NEW_LINES}
                best = {"support": max(held.support, new.support), "checked": checked}
                found = {"anchored": held.anchored or checked, "symbol": new.symbol or held.symbol}
                look = held.model_dump(include={"verified_commit", "verified_commit_at"})
                # Whoever read the quote where it stands now has seen what changed around it.
                behind = held.change and new.commit and new.commit == held.change.commit
                reread = new.checked and new.observed_at > held.observed_at and not behind
                look["fingerprint"] = held.fingerprint
                look["change"] = new.change if reread else held.change
                self.evidence[position] = newest.model_copy(update=kept | best | found | look)
                return True
        self.evidence.append(new)
        return True

    def accept_source_changes(self) -> None:
        for position, reference in enumerate(self.evidence):
            if reference.change and reference.state == "current":
                self.amend_quote(position, change=None)

    def amend_quote(self, position: int, **changed: object) -> None:
        self.evidence[position] = self.evidence[position].model_copy(update=changed)

    def find_quote(self, position: int, **changed: object) -> None:
        found = {"state": "current", "anchored": True, **_NO_NEW_LINES}
        self.amend_quote(position, **found, **changed)

    def spend_evidence(
        self,
        state: Literal["replaced", "retracted"],
        of: tuple[str, ...] = ("current", *LOST),
    ) -> None:
        """A spent quote is checked again only if a later look finds it."""
        spent = {"state": state, "checked": False, "change": None}
        self.evidence = [
            ref.model_copy(update=spent) if ref.state in of else ref for ref in self.evidence
        ]

    def bring_back_evidence(self, text: str) -> None:
        """What showed this wording counts again, and what showed only another is spent."""
        showing: set[int] = set()
        for version in reversed(self.versions):
            # A refinement keeps the evidence of the version before it.
            refined = version.version + 1 in showing and (
                self.versions[version.version].cause == "refined"
            )
            if version.text == text or refined:
                showing.add(version.version)
        live = ("current", *LOST)
        held = {
            (ref.source, ref.quote)
            for ref in self.evidence
            if ref.version in showing and ref.state in live
        }
        for position, ref in reversed(list(enumerate(self.evidence))):
            if ref.version not in showing:
                if ref.state in live:
                    self.amend_quote(position, state="replaced", checked=False)
            elif ref.state in ("replaced", "retracted") and (ref.source, ref.quote) not in held:
                self.amend_quote(position, state="current", **_NO_NEW_LINES)
                held.add((ref.source, ref.quote))

    def retire(self, reason: str, replaced_by: str | None = None) -> None:
        self.retirement = reason
        self.replaced_by = replaced_by
        self.doubts = {}
        self.recheck = self.open_change = None


def status_word(status: str, reason: str | None) -> str:
    """The status, or for a doubted fact its first mark."""
    marks = (mark for mark, starts in MARKS.items() if (reason or "").startswith(starts))
    return next(marks, status) if status == "doubted" else status
