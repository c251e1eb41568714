"""For each question: what the model is shown, the shape of its reply, and the checks on it."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Generic, Literal

from pydantic import Field, TypeAdapter, ValidationError, create_model

from wikifact.domain.evidence import Evidence
from wikifact.domain.fields import ClaimText
from wikifact.domain.questions import CHOICES, Choice, QuestionKind
from wikifact_worker.judges import questions as q
from wikifact_worker.judges.remote.caller import ANY_CASE, BadReply, Reason, S, Structured

# A label of ours, and the text that it names.
Block = tuple[str, str]

# A model's own probabilities are poorly calibrated, so a verdict maps to a fixed score.
_SCORES = {
    ("supported", True): 0.95,
    ("supported", False): 0.6,
    ("insufficient", False): 0.4,
    ("refuted", False): 0.3,
    ("insufficient", True): 0.1,
    ("refuted", True): 0.02,
}
_CLAIM_TEXT: TypeAdapter[str] = TypeAdapter(ClaimText)

# In bytes, which follow tokens more closely than characters do. A reply quotes the text and says
# it again, so it can be three times as long.
SECTION_BYTES = 9_000
OPENING_CHARS = 600
_HEADING = re.compile(r"^(#{1,6}) .{1,200}|^\w.{0,200}(?=\n([=~^-])\2{2,}$)", re.MULTILINE)
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_BREAKS = (r"\n(?=#{1,6} |.{1,200}\n[=~^-]{3})", r"\n\n", r"\n", r"[.。]\s?", r"\s")


def quote(blocks: Sequence[Block]) -> str:
    """Escaping would garble code, so the tags carry a mark that occurs in none of the texts."""
    mark = _unused_mark("\n".join(text for _, text in blocks))
    quoted = (f"<{label} {mark}>\n{text}\n</{label} {mark}>" for label, text in blocks)
    return "\n".join((f"Mark: {mark}", *quoted))


def _unused_mark(text: str) -> str:
    digest = hashlib.sha256(text.encode(errors="replace"))
    while (mark := digest.hexdigest()[:6]) in text:
        digest.update(b".")
    return mark


# The reason comes first in each reply, so that a model without thinking writes it before deciding.
class ClaimReply(Structured):
    reason: Reason
    kind: Annotated[Literal["fact", "belief", "transient", "undated", "compound"], ANY_CASE]
    parts: list[str]
    sure: bool


class ScopeReply(Structured):
    reason: Reason
    matches: list[int]
    sure: bool


class SupportReply(Structured):
    reason: Reason
    verdict: Annotated[Literal["supported", "refuted", "insufficient"], ANY_CASE]
    sure: bool


class RelationReply(Structured):
    reason: Reason
    relation: Annotated[
        Literal["repeat", "refine", "covered", "contradict", "unrelated", "events"], ANY_CASE
    ]
    sure: bool


class YesNoReply(Structured):
    reason: Reason
    answer: Annotated[Literal["yes", "no"], ANY_CASE]
    sure: bool


class RewordReply(Structured):
    text: str
    sure: bool


class ChoiceReply(Structured):
    reason: Reason
    choice: Choice
    text: str
    sure: bool


class Listed(Structured):
    quote: str
    claim: str


class ClaimsReply(Structured):
    claims: list[Listed]
    sure: bool


@dataclass(frozen=True)
class Form(Generic[S]):
    blocks: list[Block]
    shape: type[S]
    # Takes the reply and the judge's name.
    read: Callable[[S, str], q.Answer]


@dataclass(frozen=True)
class Section:
    text: str
    # Context for every section but the first: the title and status, and the headings above it.
    opening: str = ""
    headings: str = ""


def form_for(question: q.Question[Any]) -> Form[Any]:
    match question:
        case q.CheckClaim(claim):
            return Form([("claim", claim)], ClaimReply, _claim)
        case q.MatchScope(claim, candidates):
            facts = _numbered("fact", (candidate.text for candidate in candidates))
            return Form([("claim", claim), *facts], _scope_shape(len(facts)), _scope)
        case q.Support(claim, evidence, premises):
            blocks = [*_numbered("premise", premises), *_evidence(evidence)]
            blocks += [("diff", question.diff)] if question.diff else []
            return Form([*blocks, ("claim", claim)], SupportReply, _support)
        case q.Relate(existing, incoming, hinted):
            label = "incoming_correction" if hinted else "incoming"
            return Form([("existing", existing), (label, incoming)], RelationReply, _relation)
        case q.Withdraws(fact, claim):
            return Form([("fact", fact), ("claim", claim)], YesNoReply, _yes_no)
        case q.StillFollows(fact, unchanged, changes):
            blocks = _numbered("premise", unchanged)
            for number, change in enumerate(changes, 1):
                if change.now is None:
                    blocks += [(f"withdrawn_{number}", change.was)]
                else:
                    blocks += [(f"was_{number}", change.was), (f"now_{number}", change.now)]
            return Form([*blocks, ("fact", fact)], YesNoReply, _yes_no)
        case q.Answers(query, fact):
            return Form([("query", query), ("fact", fact)], YesNoReply, _yes_no)
        case q.Reword(claim, existing):
            return Form([("existing", existing), ("claim", claim)], RewordReply, _reword)
        case q.OpenQuestion():
            return Form(_as_posed(question), _choice_shape(question.kind), _choice)
    raise TypeError(f"No prompt is written for the question {question.name}.")


def form_for_section(document: str, section: Section) -> Form[ClaimsReply]:
    context = _present(document=document, opening=section.opening, headings=section.headings)
    return Form([*context, ("text", section.text)], ClaimsReply, _claims)


def _as_posed(question: q.OpenQuestion) -> list[Block]:
    checked = [piece.ref for piece in question.fact_evidence if piece.checked]
    return [
        *_present(kind=question.kind, fact=question.fact),
        *_evidence(question.fact_evidence, "fact_"),
        *_present(fact_still_in_source="\n".join(checked)),
        *_present(**{"fact_diff" if question.fact else "diff": question.diff}),
        *_numbered("premise", question.premises),
        *_evidence(question.evidence),
        ("claim", question.claim),
    ]


def _evidence(pieces: Iterable[Evidence], prefix: str = "") -> list[Block]:
    return [
        (f"{prefix}{label}_{number}", text)
        for number, piece in enumerate(pieces, 1)
        for label, text in [
            *_present(source=piece.ref, symbol=piece.symbol, context=piece.context),
            (piece.kind, piece.text),
        ]
    ]


def _present(**texts: str | None) -> list[Block]:
    return [(label, text) for label, text in texts.items() if text]


def _numbered(label: str, texts: Iterable[str]) -> list[Block]:
    return [(f"{label}_{number}", text) for number, text in enumerate(texts, 1)]


def _statement(text: str) -> str:
    try:
        return _CLAIM_TEXT.validate_python(text)
    except ValidationError:
        raise BadReply("a statement is empty, too long or not plain text") from None


def _common(reply: Structured, judge: str) -> dict[str, Any]:
    return reply.model_dump(include={"sure", "reason"}) | {"judge": judge}


def _claim(reply: ClaimReply, judge: str) -> q.ClaimAnswer:
    parts: tuple[str, ...] = ()
    if reply.kind == "compound":
        # Rule 7: an unsure split is no split.
        if not reply.sure:
            return q.ClaimAnswer(kind="fact", **_common(reply, judge))
        parts = tuple(dict.fromkeys(map(_statement, reply.parts)))
        if len(parts) < 2:
            raise BadReply("a compound claim needs at least two different parts")
    return q.ClaimAnswer(kind=reply.kind, parts=parts, **_common(reply, judge))


@cache
def _scope_shape(shown: int) -> type[ScopeReply]:
    """Only the facts shown can be named. The bound on length stops a small model from looping."""
    numbers = list[Annotated[int, Field(ge=1, le=shown)]]
    return create_model(
        "ScopeReply", __base__=ScopeReply, matches=(numbers, Field(max_length=shown))
    )


def _scope(reply: ScopeReply, judge: str) -> q.ScopeAnswer:
    matches = tuple(sorted({number - 1 for number in reply.matches}))
    return q.ScopeAnswer(matches=matches, **_common(reply, judge))


def _support(reply: SupportReply, judge: str) -> q.SupportAnswer:
    score = _SCORES[reply.verdict, reply.sure]
    return q.SupportAnswer(verdict=reply.verdict, score=score, **_common(reply, judge))


def _relation(reply: RelationReply, judge: str) -> q.RelationAnswer:
    if reply.relation == "events":
        return q.RelationAnswer(relation="unrelated", events=True, **_common(reply, judge))
    return q.RelationAnswer(relation=reply.relation, **_common(reply, judge))


def _yes_no(reply: YesNoReply, judge: str) -> q.YesNo:
    return q.YesNo(yes=reply.answer == "yes", **_common(reply, judge))


@cache
def _choice_shape(kind: QuestionKind) -> type[ChoiceReply]:
    """Only this kind's choices can be given."""
    choices: Any = Literal.__getitem__(CHOICES[kind])
    return create_model(
        "ChoiceReply", __base__=ChoiceReply, choice=(Annotated[choices, ANY_CASE], ...)
    )


def _choice(reply: ChoiceReply, judge: str) -> q.ChoiceAnswer:
    text = _statement(reply.text) if reply.choice == "reword" else None
    return q.ChoiceAnswer(choice=reply.choice, text=text, **_common(reply, judge))


def _claims(reply: ClaimsReply, judge: str) -> q.ClaimsAnswer:
    claims = tuple((_statement(listed.claim), listed.quote) for listed in reply.claims)
    return q.ClaimsAnswer(claims=claims, **_common(reply, judge))


def _reword(reply: RewordReply, judge: str) -> q.RewordAnswer:
    return q.RewordAnswer(text=_statement(reply.text), **_common(reply, judge))


def sections(text: str) -> Iterator[Section]:
    """Of a document, so that the claims of each fit in one reply. No text is left out."""
    prose = _FENCED.sub(lambda code: " " * len(code.group()), text)
    above: dict[int, str] = {}
    start = 0
    while start < len(text):
        end = start + _length(text[start : start + SECTION_BYTES + 1])
        opening = text[:OPENING_CHARS] if start else ""
        yield Section(text[start:end], opening, "\n".join(above.values()))
        for heading in _HEADING.finditer(prose, start, end):
            level = len(heading[1]) if heading[1] else "=-~^".index(heading[2]) + 1
            above = {outer: line for outer, line in above.items() if outer < level}
            above[level] = heading.group()
        start = end


def _length(rest: str) -> int:
    """Up to the best break in the later two thirds of what fits."""
    fits = rest.encode(errors="replace")[:SECTION_BYTES].decode(errors="ignore")
    if len(fits) < len(rest):
        for pattern in _BREAKS:
            if found := list(re.compile(pattern).finditer(fits, len(fits) // 3)):
                return found[-1].end()
    return len(fits)
