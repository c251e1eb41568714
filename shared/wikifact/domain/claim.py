"""A claim as the pipeline holds it."""

from dataclasses import dataclass, field
from datetime import datetime

from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact


@dataclass(frozen=True)
class FromDocument:
    # The claim is its quote and the headings above it, so the document states it.
    verbatim: bool
    # The names of the documents that came with this one.
    together: frozenset[str]


@dataclass(frozen=True)
class Claim:
    text: str
    evidence: list[Evidence]
    premises: list[Fact]
    arrived_at: datetime
    corrects: Fact | None = None
    retracts: Fact | None = None
    learned_from: str | None = None
    conversation: str | None = None
    # Facts that other parts of the same text wrote or confirmed.
    siblings: frozenset[str] = field(default_factory=frozenset)
    ingested: FromDocument | None = None
    # False when a stored fact is judged again on the evidence it already had.
    fresh: bool = True
    scope: list[str] = field(default_factory=list)

    def seen_at(self, piece: Evidence) -> datetime:
        return min(piece.observed_at or self.arrived_at, self.arrived_at)

    @property
    def observed_at(self) -> datetime:
        return max(map(self.seen_at, self.evidence), default=self.arrived_at)

    @property
    def stands(self) -> bool:
        """Every piece was found, so no unchecked one can be what shows the claim."""
        return bool(self.evidence) and all(piece.checked for piece in self.evidence)

    @classmethod
    def restating(cls, fact: Fact, premises: list[Fact]) -> "Claim":
        return cls(
            text=fact.text,
            evidence=[ref.as_evidence() for ref in fact.references if ref.anchored],
            premises=premises,
            arrived_at=fact.checked_at,
            fresh=False,
            scope=fact.scope,
        )
