"""A trial is one case in one wiki: its claims, and what became of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from wikifact.domain.questions import Choice, Question
from wikifact.domain.views import FactView, RequestView
from wikifact_evals.real.cases import RelationCase, SupportCase
from wikifact_evals.real.sources import Reference, Release

Test = Literal["support", "relation", "edits", "typescript"]
# checkout and reader are the same wikis, before and after the scripted reader has answered.
Mode = Literal["checkout", "reader", "http"]
# Best first. gone: it was stored, and no live fact has its wording now. swallowed: it was taken
# for a repeat of another wording. refused: it was rejected, or its request failed.
State = Literal["active", "doubted", "gone", "swallowed", "refused"]
_STATES: tuple[State, ...] = ("active", "doubted", "gone", "swallowed", "refused")
LIVE = ("active", "doubted")


@dataclass
class Claim:
    text: str
    references: list[Reference]
    request: RequestView | None = None
    # Why the caller's side or the gateway filed no request.
    refusal: str | None = None
    # As its own request left it.
    at_first: State = "refused"
    # For the request, or each of its parts: the texts under which it may be stored.
    wordings: dict[str, set[str]] = field(default_factory=dict)

    @property
    def release(self) -> Release:
        return self.references[0].release

    @property
    def parts(self) -> list[RequestView]:
        if self.request is None:
            return []
        return [part for part in self.request.parts if part.kind == "claim"] or [self.request]

    def is_worded(self, text: str) -> bool:
        return text == self.text or any(text in texts for texts in self.wordings.values())

    def state(self, facts: list[FactView]) -> State:
        """That of its worst part, so that a split claim is active only if all of it is."""
        states = [self._state_of(part, facts) for part in self.parts]
        return max(states, key=_STATES.index, default="refused")

    def _state_of(self, part: RequestView, facts: list[FactView]) -> State:
        statuses = {fact.status for fact in facts if fact.text in self.wordings[part.id]}
        if "active" in statuses:
            return "active"
        if "doubted" in statuses:
            return "doubted"
        if part.outcome in (None, "rejected"):
            return "refused"
        return "swallowed" if part.outcome == "confirmed" else "gone"


@dataclass
class Asked:
    question: Question
    # The scripted reader's, if the question was still open when it came.
    choice: Choice | None = None


@dataclass
class Trial:
    test: Test
    case: SupportCase | RelationCase
    wiki: str
    # The claim of a support case, or the existing and then the incoming claim of a pair.
    claims: list[Claim]
    # By id: every question seen about its claims, though it may have closed since.
    questions: dict[str, Asked] = field(default_factory=dict)

    @classmethod
    def of(cls, test: Test, case: SupportCase | RelationCase, wiki: str) -> "Trial":
        if isinstance(case, SupportCase):
            return cls(test, case, wiki, [Claim(case.claim, case.quote)])
        existing = Claim(case.existing, case.existing_quote)
        return cls(test, case, wiki, [existing, Claim(case.incoming, case.incoming_quote)])


@dataclass(frozen=True)
class Result:
    """A trial as its wiki stood at one moment."""

    mode: Mode
    trial: Trial
    # One for each claim.
    states: list[State]
    facts: list[FactView]
    questions: Mapping[str, Asked]

    @property
    def at_first(self) -> State:
        return self.trial.claims[0].at_first
