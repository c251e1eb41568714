"""Questions: what neither code nor the judge could settle, put to whoever reads the wiki."""

from difflib import unified_diff
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, JsonValue, model_validator

from wikifact.domain import limits
from wikifact.domain.evidence import Evidence, lines_of
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.fields import ANY_CASE, ClaimText, RefText
from wikifact.domain.ids import Id
from wikifact.domain.inputs import LIST, OPTIONAL, Conversation, Cursor, Input
from wikifact.domain.precedence import is_hearsay, needs_another_reader
from wikifact.text.terms import content_words, terms

QuestionKind = Literal["support", "relation", "changed"]
Choice = Literal[
    "yes", "no", "unclear", "replaces", "both", "same", "refines", "holds", "false", "reword"
]
CHOICES: dict[QuestionKind, tuple[Choice, ...]] = {
    "support": ("yes", "no", "unclear"),
    "relation": ("replaces", "both", "same", "refines"),
    "changed": ("holds", "false", "reword"),
}
# In a submit's reply.
OWN_QUESTIONS = 3
_PIECES_SHOWN = 5
_WHOLE_QUOTE = 10_000
_MOST = 0.6

_LABELS: dict[Choice, str] = {
    "yes": "supported",
    "no": "refuted",
    "unclear": "insufficient",
    "replaces": "contradict",
    "both": "unrelated",
    "same": "repeat",
    "refines": "refine",
    "holds": "holds",
    "false": "false",
    "reword": "false",
}


class Question(BaseModel):
    id: str
    kind: QuestionKind
    # The fact in question. In a relation, the newer of the two.
    claim: str
    # In a relation, the older fact comes first.
    fact_ids: list[str]
    choices: list[Choice]
    why: str
    evidence: list[Evidence] = []
    # The facts from which the claim is said to follow.
    premises: list[str] = []
    # In a relation, the older fact.
    fact: str | None = None
    fact_evidence: list[Evidence] = []
    # What became of the source of the fact, or in a relation of the older fact.
    diff: str | None = None
    # The conversation that made the claim may not answer it.
    for_others: bool = False
    # All of the above, as an agent is shown it.
    shown: str = ""
    # Set once it is answered.
    choice: Choice | None = None
    answered_by: str | None = None


class QuestionList(BaseModel):
    questions: list[Question]
    next: str | None = None
    # How many match, on all pages.
    open: int = 0
    # How many more would match, but may not be answered by this conversation.
    for_others: int = 0


class QuestionListing(Cursor):
    limit: int = Field(50, ge=1, le=limits.PAGE_QUESTIONS)
    kind: Annotated[QuestionKind | None, OPTIONAL] = None
    path: list[RefText] = Field(
        [], max_length=limits.PATHS, description="A file or folder that the facts cite; repeatable"
    )
    conversation: Conversation = None
    answered: bool = Field(False, description="List the answered ones, as they were shown")


def _spelt(value: object) -> object:
    """A loose client sends the choice `false` as JSON's false."""
    return "false" if value is False else value


class Answer(Input):
    question: Id
    choice: Annotated[Choice, BeforeValidator(_spelt), ANY_CASE]
    text: Annotated[ClaimText | None, OPTIONAL] = Field(None, description="With reword")

    @model_validator(mode="after")
    def _reword_has_text(self) -> Self:
        if self.choice == "reword" and not self.text:
            raise ValueError("chooses reword, which needs the fact's new wording in text")
        return self


class Answers(Input):
    answers: Annotated[list[Answer], Field(min_length=1, max_length=limits.ANSWERS), LIST]
    conversation: Conversation = None


def posed(
    question_id: str, kind: QuestionKind, facts: list[Fact], premises: list[Fact]
) -> Question:
    """What a reader is shown: claims and evidence, and no one's reasoning."""
    claim, older = facts[-1], facts[0]
    question = Question(
        id=question_id,
        kind=kind,
        claim=claim.text,
        fact_ids=[fact.id for fact in facts],
        choices=list(CHOICES[kind]),
        why="",
        evidence=_shown(claim),
        premises=[premise.text for premise in premises if premise.status == "active"],
        for_others=for_others(kind, facts),
    )
    if kind == "support" and is_hearsay(claim):
        question.why = (
            "This was imported from another tool's memory, and its quote only repeats it."
            " Does the project itself show the claim today?"
        )
    elif kind == "support":
        question.why = "Does the evidence show the claim?"
    elif kind == "relation":
        question.why = "How does the claim stand to the fact?"
        question.fact, question.fact_evidence = older.text, _shown(older)
        question.diff = source_diff(older) or None
    elif claim.is_asked_for_age and not (claim.doubts or claim.source_changes):
        question.why = "Its evidence is old, and no file shows it. Look again: is it still true?"
        question.diff = claim.open_change
    else:
        question.why = "What the fact rested on has changed. Is it still true?"
        if "source" in claim.doubts and any(map(_may_have_moved, claim.lost)):
            question.why += (
                " Little of the quote is left, but code moves: see where its names are now."
            )
        diffs = [source_diff(claim), premise_diff(claim, premises), claim.open_change]
        diffs += [_change_diff(ref) for ref in claim.references if ref.change][-_PIECES_SHOWN:]
        question.diff = "\n".join(filter(None, diffs))
    return question


def _may_have_moved(lost: Reference) -> bool:
    was, now = lines_of(lost.text), lines_of(lost.now_reads or "")
    return not now or (len(was) > 2 and len(was & now) < len(was) / 4)


def is_left_behind(lost: Reference) -> bool:
    """Whether the lines in a quote's place are what its code left when it went, as a stub is."""
    was = content_words(lost.text)

    def share(lines: str) -> float:
        return len(was & set(terms(lines))) / (len(was) or 1)

    # The lines of a lead are indented, and what is said about them is not.
    elsewhere = "\n".join(line for line in (lost.leads or "").split("\n") if line[:1] == " ")
    return share(lost.now_reads or "") < _MOST <= share(elsewhere)


def for_others(kind: QuestionKind, facts: list[Fact]) -> bool:
    if kind == "relation":
        return needs_another_reader(facts[1], facts[0])
    return kind == "support" or any(not ref.anchored for ref in facts[0].references)


def may_have_claimed(conversation: str | None, fact: Fact) -> bool:
    """Hooks send SESSION.AGENT. A shell knows only one part, and may be any agent that has it."""
    return conversation is not None and any(
        conversation in (claimant, *claimant.split(".")) or claimant in conversation.split(".")
        for claimant in fact.conversations
    )


def premise_diff(fact: Fact, premises: list[Fact]) -> str:
    return "\n".join(
        f"--- premise {premise.id}\n-{fact.premises[premise.id]}\n"
        + (f"+{premise.text}" if premise.status == "active" else f"({premise.status})")
        for premise in premises
        if premise.status != "active" or premise.text != fact.premises[premise.id]
    )


def _shown(fact: Fact) -> list[Evidence]:
    return [ref.as_evidence() for ref in fact.references if ref.anchored][-_PIECES_SHOWN:]


def source_diff(fact: Fact) -> str:
    if "source" not in fact.doubts:
        return ""
    invented = [ref for ref in fact.references if not ref.anchored]
    lost = [*fact.lost, *invented][-_PIECES_SHOWN:]
    leads = dict.fromkeys(f"=== {ref.leads}" for ref in lost if ref.leads)
    return "\n".join([*map(_quote_diff, lost), *leads])


def _change_diff(ref: Reference) -> str:
    assert ref.change
    what, _, lines = ref.change.diff.partition("\n")
    was = f"--- {ref.change.ref}" + (f" in {ref.change.symbol}" if ref.change.symbol else "")
    now = f"+++ {ref.ref}" + (f" in {ref.symbol}" if ref.symbol else "")
    return "\n".join(filter(None, [f"=== {what}", was, now, lines]))


def _quote_diff(ref: Reference) -> str:
    was, now = ref.text.split("\n"), (ref.now_reads or "").split("\n")
    if not ref.now_reads:
        fate = "these lines are gone" if ref.anchored else "these lines were never in the file"
        return "\n".join([f"--- {ref.ref}: {fate}", *(f"-{line}" for line in was)])
    _, _, _, *lines = list(unified_diff(was, now, n=_WHOLE_QUOTE, lineterm="")) or ["", "", ""]
    place = f"+++ {ref.now_at or ref.source}" + (f" in {ref.symbol}" if ref.symbol else "")
    return "\n".join([f"--- {ref.ref}", place, *lines])


def as_case(question: Question) -> dict[str, JsonValue]:
    case: dict[str, JsonValue] = {"id": question.id, "source": "answers", "kind": question.kind}
    if question.kind == "relation":
        case |= {"existing": question.fact, "existing_evidence": _plain(question.fact_evidence)}
        case |= {"incoming": question.claim, "incoming_evidence": _plain(question.evidence)}
    else:
        case |= {"claim": question.claim, "evidence": _plain(question.evidence)}
    case |= {"diff": question.diff} if question.diff else {}
    label = _LABELS[question.choice] if question.choice else None
    return case | {"label": label, "answered_by": question.answered_by}


def _plain(evidence: list[Evidence]) -> JsonValue:
    shown = {"kind", "ref", "text", "symbol", "context"}
    return [piece.model_dump(include=shown, exclude_none=True) for piece in evidence]
