"""The narrow questions that the pipeline asks, and their typed answers.

A question holds only text. No id is ever shown, so no answer can name a fact that was not shown.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, Protocol, TypeVar

from wikifact.domain.evidence import Evidence
from wikifact.domain.questions import Choice, QuestionKind


@dataclass(frozen=True, kw_only=True)
class Answer:
    judge: str
    # An unsure answer gives the likelier reading. It can open a question, never remove a fact.
    sure: bool = True
    # One short sentence that the submitter may be shown.
    reason: str = ""


A = TypeVar("A", bound=Answer)


class Question(ABC, Generic[A]):
    name: ClassVar[str]

    @abstractmethod
    def unanswered(self, judge: str, reason: str) -> A:
        """The unsure answer that loses nothing, for a judge that could not answer."""


@dataclass(frozen=True, kw_only=True)
class ClaimAnswer(Answer):
    # undated: some statement in it counts from the day it was written. It may have parts too.
    kind: Literal["fact", "belief", "transient", "undated", "compound"]
    parts: tuple[str, ...] = ()


@dataclass(frozen=True)
class CheckClaim(Question[ClaimAnswer]):
    """Is this one lasting statement of fact? If it is several, what are its standalone parts?"""

    name = "claim_check"
    claim: str

    def unanswered(self, judge: str, reason: str) -> ClaimAnswer:
        return ClaimAnswer(kind="fact", judge=judge, sure=False, reason=reason)


@dataclass(frozen=True)
class Candidate:
    text: str
    # The cosine of the two embeddings, or None while the embedder is down.
    similarity: float | None = None


@dataclass(frozen=True, kw_only=True)
class ScopeAnswer(Answer):
    # Positions in the question's candidates.
    matches: tuple[int, ...]


@dataclass(frozen=True)
class MatchScope(Question[ScopeAnswer]):
    """Which candidates, best search hit first, might the claim repeat, refine or contradict?"""

    name = "scope_match"
    claim: str
    candidates: tuple[Candidate, ...]

    def unanswered(self, judge: str, reason: str) -> ScopeAnswer:
        nearest = tuple(range(min(2, len(self.candidates))))
        return ScopeAnswer(matches=nearest, judge=judge, sure=False, reason=reason)


@dataclass(frozen=True, kw_only=True)
class SupportAnswer(Answer):
    verdict: Literal["supported", "refuted", "insufficient"]
    # The probability that the claim is supported; it feeds the fact's confidence.
    score: float


@dataclass(frozen=True)
class Edit:
    """For a judge that cannot read a diff."""

    # What the quoted lines said before it and still say, in words.
    left_alone: tuple[str, ...]
    # Whether it is on lines that the claim speaks of.
    is_near_the_claim: bool


@dataclass(frozen=True)
class Support(Question[SupportAnswer]):
    """Do the evidence and the premises, which are trusted facts, show the claim to be true?"""

    name = "support"
    claim: str
    evidence: tuple[Evidence, ...]
    premises: tuple[str, ...] = ()
    # Accepted facts on the same subject, each with its quote from one of these sources.
    precedents: tuple[tuple[str, str], ...] = ()
    # How the evidence differs from that on which the claim was once accepted.
    diff: str | None = None
    edit: Edit | None = None

    def unanswered(self, judge: str, reason: str) -> SupportAnswer:
        return SupportAnswer(
            verdict="insufficient", score=0.5, judge=judge, sure=False, reason=reason
        )


@dataclass(frozen=True, kw_only=True)
class RelationAnswer(Answer):
    # refine: the incoming claim says all that the fact says, and more. covered: the reverse.
    # unrelated: both can be true, and each says something that the other does not.
    relation: Literal["repeat", "refine", "covered", "contradict", "unrelated"]
    # They are unrelated as two runs or incidents are, however alike their quotes.
    events: bool = False


@dataclass(frozen=True)
class Relate(Question[RelationAnswer]):
    """How does an incoming claim stand to an existing fact?

    A sure contradiction may replace the fact, and an unsure one opens a question. Any other
    unsure answer keeps both active.
    """

    name = "relation"
    existing: str
    incoming: str
    # The submitter said that the claim corrects this fact.
    hinted: bool = False

    def unanswered(self, judge: str, reason: str) -> RelationAnswer:
        relation: Literal["contradict", "unrelated"] = "contradict" if self.hinted else "unrelated"
        return RelationAnswer(relation=relation, judge=judge, sure=False, reason=reason)


@dataclass(frozen=True, kw_only=True)
class YesNo(Answer):
    yes: bool


class YesNoQuestion(Question[YesNo]):
    def unanswered(self, judge: str, reason: str) -> YesNo:
        return YesNo(yes=False, judge=judge, sure=False, reason=reason)


@dataclass(frozen=True)
class Withdraws(YesNoQuestion):
    """The submitter retracts this fact. Is the claim, already found supported, a reason to?

    It is if it contradicts the fact, says that its subject is gone, or says that the fact is wrong
    or obsolete. It is not if it agrees with the fact or is about something else.
    """

    name = "retraction"
    fact: str
    claim: str


@dataclass(frozen=True)
class PremiseChange:
    was: str
    # None when the premise was retired or is doubted.
    now: str | None


@dataclass(frozen=True)
class StillFollows(YesNoQuestion):
    """A derived fact followed from its premises, and some changed. Does it still follow?

    Only a sure yes keeps it active. A sure no is for a fact that has lost its support.
    """

    name = "dependents"
    fact: str
    unchanged: tuple[str, ...]
    changes: tuple[PremiseChange, ...]


@dataclass(frozen=True)
class Answers(YesNoQuestion):
    """Is this search query asking for what this fact says?"""

    name = "search_repair"
    query: str
    fact: str


@dataclass(frozen=True, kw_only=True)
class RewordAnswer(Answer):
    text: str


@dataclass(frozen=True)
class Reword(Question[RewordAnswer]):
    """Word a fact's next version so that it stands alone. The claim itself is always valid."""

    name = "draft"
    claim: str
    existing: str

    def unanswered(self, judge: str, reason: str) -> RewordAnswer:
        return RewordAnswer(text=self.claim, judge=judge, sure=False, reason=reason)


@dataclass(frozen=True, kw_only=True)
class ClaimsAnswer(Answer):
    # Each claim, standing alone, with the document's exact words that state it.
    claims: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ListClaims(Question[ClaimsAnswer]):
    """Which lasting facts about its project does this document state?

    Only a language model is asked. After an unsure answer the document's structure is used.
    """

    name = "list_claims"
    document: str
    text: str

    def unanswered(self, judge: str, reason: str) -> ClaimsAnswer:
        return ClaimsAnswer(claims=(), judge=judge, sure=False, reason=reason)


@dataclass(frozen=True, kw_only=True)
class ChoiceAnswer(Answer):
    choice: Choice | None
    # With reword.
    text: str | None = None


@dataclass(frozen=True)
class OpenQuestion(Question[ChoiceAnswer]):
    """A stored question, as a reader is shown it. Only a language model is asked."""

    name = "open_question"
    kind: QuestionKind
    claim: str
    evidence: tuple[Evidence, ...] = ()
    premises: tuple[str, ...] = ()
    # In a relation, the older fact.
    fact: str | None = None
    fact_evidence: tuple[Evidence, ...] = ()
    diff: str | None = None

    def unanswered(self, judge: str, reason: str) -> ChoiceAnswer:
        return ChoiceAnswer(choice=None, judge=judge, sure=False, reason=reason)


class JudgeUnavailable(Exception):
    """An outage, a bad setting or the spending cap. The request waits and is judged later."""

    def __init__(self, cause: str, retry_seconds: float = 30) -> None:
        super().__init__(cause)
        self.retry_seconds = retry_seconds


class Judge(Protocol):
    def ask(self, question: Question[A]) -> A: ...
