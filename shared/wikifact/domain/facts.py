"""A fact with its whole history, and the moves between its states."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from wikifact.domain.evidence import Evidence
from wikifact.domain.text import Moment

Status = Literal["active", "doubted", "retired"]
Doubt = Literal["unverified", "disputed", "premise", "source"]
Cause = Literal["created", "imported", "refined", "corrected", "restored"]
# vanished: verify found it gone. withdrawn: its document no longer states it, though the words may
# remain, as in a superseded decision. against: the evidence on which the fact was retracted.
ReferenceState = Literal["current", "vanished", "withdrawn", "replaced", "retracted", "against"]

LOST = ("vanished", "withdrawn")


class Version(BaseModel, frozen=True):
    version: int
    text: str
    cause: Cause
    request_id: str
    created_at: datetime
    learned_from: str | None = None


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
    # Mutual. A rival stays listed after fresh support clears this side's doubt.
    rivals: set[str] = field(default_factory=set)
    retirement: str | None = None
    replaced_by: str | None = None
    merged: bool = False
    aliases: list[str] = field(default_factory=list)
    # Its place in the line of dependents that wait to be re-checked.
    recheck: int | None = None
    # Judged without vectors, so it may have missed a paraphrase.
    rematch: bool = False

    @property
    def text(self) -> str:
        return self.versions[-1].text

    @property
    def version(self) -> int:
        return len(self.versions)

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
        return self.retirement or "; ".join(self.doubts.values()) or None

    @property
    def references(self) -> list[Reference]:
        """The evidence for what the fact says now."""
        return [reference for reference in self.evidence if reference.state == "current"]

    @property
    def observed_at(self) -> datetime | None:
        """When the newest evidence for its present state, true or retracted, was seen."""
        state = "against" if self.status == "retired" else "current"
        return max((ref.observed_at for ref in self.evidence if ref.state == state), default=None)

    @property
    def source(self) -> str:
        states = ("replaced", "retracted") if self.status == "retired" else LOST
        if shown := self.references or [ref for ref in self.evidence if ref.state in states]:
            best = max(shown, key=lambda ref: (ref.anchored, ref.version, ref.observed_at))
            return best.ref if best.anchored else f"{best.ref} (quote not found)"
        return "derived" if self.premises else "imported"

    def cite(self, new: Reference) -> None:
        """Add evidence. The same quote from the same source is only brought up to date."""
        for position, held in enumerate(self.evidence):
            state = "current" if held.state in LOST else held.state
            if (state, held.source, held.quote) == (new.state, new.source, new.quote):
                newest = new if new.observed_at >= held.observed_at else held
                kept = {"version": held.version, "anchored": held.anchored, "state": state}
                best = {"support": max(held.support, new.support), "now_reads": None}
                self.evidence[position] = newest.model_copy(update=kept | best)
                return
        self.evidence.append(new)

    def find_quote(self, position: int, **changed: str | None) -> None:
        found = {**changed, "state": "current", "anchored": True, "now_reads": None}
        self.evidence[position] = self.evidence[position].model_copy(update=found)
        self.doubts.pop("source", None)

    def lose_quote(
        self,
        position: int,
        state: Literal["vanished", "withdrawn"],
        why: str,
        now_reads: str | None = None,
    ) -> None:
        lost = {"state": state, "now_reads": now_reads}
        self.evidence[position] = self.evidence[position].model_copy(update=lost)
        # A quote that was never in its file cannot stand in for one that was.
        if not any(reference.anchored for reference in self.references):
            self.doubts.setdefault("source", why)

    def spend_evidence(self, state: Literal["replaced", "retracted"]) -> None:
        self.evidence = [
            ref.model_copy(update={"state": state}) if ref.state in ("current", *LOST) else ref
            for ref in self.evidence
        ]

    def retire(self, reason: str, replaced_by: str | None = None) -> None:
        self.retirement = reason
        self.replaced_by = replaced_by
        self.doubts = {}
        self.recheck = None
