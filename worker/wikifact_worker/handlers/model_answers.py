"""Applies a configured model's answer to an open question, as far as a model is trusted.

A reader can open the source. A model sees only the quotes, and cannot tell a real one from one that
was made up, so it is kept from whatever turns on that.
"""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel
from pydantic_core import to_json

from wikifact.domain import precedence
from wikifact.domain.claim import Claim
from wikifact.domain.facts import Fact
from wikifact.domain.questions import Answer, Choice, QuestionKind, posed
from wikifact.domain.requests import Verdict
from wikifact.domain.trace import TraceEntry
from wikifact.store import model_answers, questions
from wikifact.store.changes import ChangeSet
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.handlers import answers
from wikifact_worker.judges.questions import OpenQuestion


class ModelAnswer(BaseModel):
    """The payload of a `model_answer` request. Its actor is the model."""

    question: str
    claim: str
    # Of what the model was shown.
    digest: str
    choice: Choice | None
    text: str | None
    sure: bool
    reason: str
    seconds: float


@dataclass(frozen=True)
class Posed:
    question: OpenQuestion
    facts: list[Fact]

    @property
    def digest(self) -> str:
        """Of the words alone, which an undo brings back under new versions and a new question."""
        asked = self.question
        quotes = [
            sorted({piece.quote for piece in pieces})
            for pieces in (asked.evidence, asked.fact_evidence)
        ]
        words = [asked.kind, asked.claim, asked.fact, asked.diff, asked.premises, quotes]
        return hashlib.sha256(to_json(words)).hexdigest()


def pose(
    changes: ChangeSet, question_id: str, kind: QuestionKind, fact_ids: list[str]
) -> Posed | None:
    """What a reader is shown, without ids. None if the question is not for a model."""
    facts = changes.load(fact_ids)
    if kind == "relation" and precedence.needs_another_reader(facts[1], facts[0]):
        return None
    if any(_has_an_invented_quote(fact) or _is_held(changes, fact) for fact in facts):
        return None
    premises = changes.load(list(facts[-1].premises))
    shown = posed(question_id, kind, facts, premises)
    diff = shown.diff
    for premise in premises:
        diff = diff and diff.replace(f"premise {premise.id}", "premise")
    question = OpenQuestion(
        kind,
        shown.claim,
        tuple(shown.evidence),
        tuple(shown.premises),
        shown.fact,
        tuple(shown.fact_evidence),
        diff,
    )
    return Posed(question, facts)


def _has_an_invented_quote(fact: Fact) -> bool:
    return any(not ref.anchored for ref in (*fact.references, *fact.lost))


def _is_held(changes: ChangeSet, fact: Fact) -> bool:
    """Any answer that made it active would set an unchecked quote beside a standing one."""
    rivals = changes.load(sorted(fact.rivals)) if "unverified" in fact.doubts else []
    return any(precedence.needs_another_reader(fact, rival) for rival in rivals)


def model_answer(case: RequestContext) -> Verdict:
    given, model = ModelAnswer.model_validate(case.payload), case.request.actor
    stored = questions.find(case.db, case.changes.wiki.id, [given.question]).get(given.question)
    case.trace.append(
        TraceEntry(
            step=answers.STEP,
            question=OpenQuestion.name,
            shown={"question": given.question, "claim": given.claim},
            judge=model,
            answer=given.model_dump(include={"choice", "text", "sure", "reason"}),
            seconds=given.seconds,
        )
    )
    if stored is None or not stored.is_open:
        raise Rejected("skipped: the question has closed")
    now = pose(case.changes, stored.id, stored.kind, stored.fact_ids)
    if now is None or now.digest != given.digest:
        case.changes.also(partial(model_answers.ask_again, case.db, stored.id))
        raise Rejected(f"skipped: the question changed while {model} read it", *stored.fact_ids)
    if given.choice is None or not given.sure:
        raise Rejected(
            f"left for a reader: {model} could not tell. {given.reason}", *stored.fact_ids
        )
    if why := _beyond_a_model(given.choice, now, case.settings.default_branches):
        raise Rejected(
            f"left for a reader: {model} answered {given.choice}, but {why}", *stored.fact_ids
        )
    answer = Answer(question=stored.id, choice=given.choice, text=given.text)
    return answers.apply(case, answer, model)


def _beyond_a_model(choice: Choice, asked: Posed, defaults: Collection[str]) -> str | None:
    fact = asked.facts[0]
    if choice in ("replaces", "refines", "same"):
        claim = Claim.restating(asked.facts[1], [])
        if precedence.is_from_another_package(claim.evidence, fact):
            return "they cite different packages"
        # A document or an inference that only repeats the fact takes nothing from it.
        harmless = choice == "same" and not precedence.is_unmerged(claim, defaults)
        return None if harmless else precedence.barred(claim, fact, defaults)
    # A reader's word can stand in for lines that are gone, since a reader can go and look.
    if choice == "holds" and "source" in fact.doubts and not any(r.now_reads for r in fact.lost):
        return "no lines stand in the place of its quote"
    return None
