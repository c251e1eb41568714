"""Carries out answers to questions, one part each. An answer does only what its choice says.

A reader can open the source. A model sees only the quotes, and cannot tell a real one from one that
was made up, so it is kept from whatever turns on that.
"""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

from pydantic_core import to_json

from wikifact.domain import precedence
from wikifact.domain.claim import Claim
from wikifact.domain.commands import AnswerQuestion, AnswerQuestions, ModelAnswer
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.fields import one_line
from wikifact.domain.questions import (
    Answer,
    Choice,
    QuestionKind,
    is_left_behind,
    may_have_claimed,
    posed,
)
from wikifact.domain.requests import Outcome, Part, Verdict
from wikifact.domain.trace import TraceEntry
from wikifact.store import model_answers, questions, requests
from wikifact.store.changes import ChangeSet
from wikifact.store.facts import known_distinct
from wikifact_worker import fact_edits
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.handlers import claims
from wikifact_worker.judges.questions import OpenQuestion, SupportAnswer
from wikifact_worker.pipeline.draft import draft
from wikifact_worker.pipeline.judge import Action, Ruling
from wikifact_worker.pipeline.support import check_support, without_circular_premises

STEP = "answer"
# A reader's yes counts as much as a sure judge's usually does.
_READ = SupportAnswer(verdict="supported", score=0.9, judge="reader")
_WEIGHTIEST: tuple[Outcome, ...] = ("corrected", "retired", "refined", "confirmed", "doubted")


@dataclass(frozen=True)
class Reading:
    """One answer, with the facts that its question showed."""

    context: RequestContext
    facts: list[Fact]
    answer: Answer
    by: str
    conversation: str | None

    @property
    def fact(self) -> Fact:
        return self.facts[0]

    @property
    def claim(self) -> Fact:
        return self.facts[-1]

    @property
    def is_the_claimant(self) -> bool:
        return may_have_claimed(self.conversation, self.claim)


def answers(_: RequestContext, command: AnswerQuestions) -> Verdict:
    sender = command.conversation
    parts = [
        Part(AnswerQuestion(answer=one, conversation=sender, claim=f"{one.question}: {one.choice}"))
        for one in command.answers
    ]
    return Verdict("split", f"answers: {len(parts)}", parts=parts)


def sum_up(context: RequestContext, _: AnswerQuestions) -> Verdict:
    fact_ids = requests.facts_of_parts(context.db, context.request.id)
    outcomes = requests.outcomes_of_parts(context.db, context.request.id)
    reason = f"answers applied: {outcomes.total() - outcomes['rejected']}"
    reason += f", skipped or refused: {outcomes['rejected']}" if outcomes["rejected"] else ""
    return Verdict(
        next((one for one in _WEIGHTIEST if outcomes[one]), "rejected"), reason, fact_ids
    )


def answer(context: RequestContext, command: AnswerQuestion) -> Verdict:
    return apply(context, command.answer, context.request.actor, command.conversation)


def apply(
    context: RequestContext, given: Answer, by: str, conversation: str | None = None
) -> Verdict:
    stored = _still_open(context, given.question)
    facts = context.changes.load(stored.fact_ids)
    shown = posed(stored.id, stored.kind, facts, context.changes.load(list(facts[-1].premises)))
    reading = Reading(context, facts, given, by, conversation)
    if _approves_itself(reading, shown.for_others):
        raise Rejected("refused: this conversation made the claim, so another reader must answer")
    outcome, reason = _EFFECTS[given.choice](reading)
    context.note(STEP, question=stored.id, choice=given.choice, by=by)
    context.changes.also(
        partial(questions.answer, context.db, shown, given.choice, by, context.request.id)
    )
    return Verdict(outcome, f"{by} answered {given.choice}: {reason}", stored.fact_ids)


def _still_open(context: RequestContext, question_id: str) -> questions.Stored:
    stored = questions.find(context.db, context.wiki_id, [question_id]).get(question_id)
    if stored is None or not stored.is_open:
        raise Rejected("skipped: the question has closed")
    return stored


def _approves_itself(reading: Reading, for_others: bool) -> bool:
    choice, older = reading.answer.choice, reading.fact
    if reading.is_the_claimant:
        # Whoever made a claim may always withdraw it.
        return for_others and choice not in ("no", "false")
    # The older of two facts may be the one with no quote against one that stands.
    wins = choice == "same" or (choice == "both" and precedence.is_held(older))
    is_its_own = may_have_claimed(reading.conversation, older)
    return wins and is_its_own and precedence.needs_another_reader(older, reading.claim)


def _yes(reading: Reading) -> tuple[Outcome, str]:
    fact = reading.fact
    _vouch_for(fact)
    claims.place(reading.context, fact, _READ, trusting=False)
    if fact.status == "retired" and not fact.merged:
        return "retired", f"the claim is supported, but {fact.replaced_by} has newer evidence"
    changes = reading.context.changes
    if (heir := changes.heir(fact.id)).version > changes.before[heir.id].version:
        return "corrected", f"the evidence shows the claim, and {heir.id} now has its wording"
    if fact.rivals and "unverified" in fact.doubts:
        fact.doubts["unverified"] = precedence.HELD
        return "doubted", "the claim is supported, and waits for its question with another fact"
    fact.doubts.pop("unverified", None)
    return "confirmed", "the evidence shows the claim"


def _vouch_for(fact: Fact) -> None:
    fact.support = max(fact.support, _READ.score)
    for position, ref in enumerate(fact.evidence):
        if ref.state == "current":
            fact.amend_quote(position, support=max(ref.support, _READ.score))


def _unclear(_: Reading) -> tuple[Outcome, str]:
    return "doubted", "it stays unverified until it gets a clearer quote"


def _false(reading: Reading) -> tuple[Outcome, str]:
    why = "its evidence shows otherwise" if reading.answer.choice == "no" else "it no longer holds"
    fact_edits.retract(reading.context.changes, reading.fact, f"{reading.by} answered that {why}")
    return "retired", "the fact is retired, and stays in the history"


def _takes_over(action: Action, outcome: Outcome, reading: Reading) -> tuple[Outcome, str]:
    """The older fact keeps its id, and takes the claim's wording, evidence and premises."""
    context, fact, claim = reading.context, reading.fact, reading.claim
    restated = Claim.restating(claim, context.changes.load(list(claim.premises)))
    restated = without_circular_premises(context, restated, [fact])
    support = replace(_READ, score=claim.support)
    # The answer mends nothing else: not the claim's source, its support or its other questions.
    lacks = claim.doubts.copy()
    lacks.pop("disputed", None)
    rivals, distinct = fact.rivals - {claim.id}, known_distinct(context.db, claim)
    draft(context, Ruling(restated, support, action, fact, duplicates=[claim]))
    if "source" in lacks:
        fact.evidence += [ref.model_copy(update={"version": fact.version}) for ref in claim.lost]
    fact.doubts |= lacks
    fact_edits.release(fact)
    _ask_again(context, fact, rivals, distinct)
    return outcome, f"{fact.id} now has the claim's wording"


def _ask_again(
    context: RequestContext,
    fact: Fact,
    rivals: set[str],
    distinct: Collection[tuple[str, int]] = (),
) -> None:
    """Nobody has compared the wording that an answer gave the fact with its other rivals."""
    for rival in context.changes.load(sorted(rivals)):
        if (rival.id, rival.version) not in distinct:
            fact_edits.ask_about(fact, rival)


def _same(reading: Reading) -> tuple[Outcome, str]:
    fact, claim = reading.fact, reading.claim
    if claim.references and "source" in fact.doubts and "source" not in claim.doubts:
        del fact.doubts["source"]
        fact.spend_evidence("replaced", of=("vanished",))
    if precedence.is_unproven(fact) and not precedence.is_unproven(claim):
        # The claim's evidence was found to show what both say.
        fact.doubts["unverified"] = precedence.HELD
    fact_edits.merge(reading.context.changes, claim, fact)
    fact_edits.release(fact)
    return "confirmed", f"the claim is merged into {fact.id}"


def _both(reading: Reading) -> tuple[Outcome, str]:
    fact_edits.reconcile(reading.fact, reading.claim)
    reading.context.changes.mark_distinct(reading.fact, reading.claim)
    for fact in reading.facts:
        fact_edits.release(fact)
    return "confirmed", "both stay"


def _holds(reading: Reading) -> tuple[Outcome, str]:
    context, fact = reading.context, reading.fact
    if "source" in fact.doubts:
        word = Evidence(kind="user", ref=f"confirmed by {reading.by}", text=fact.text)
        lines = [now for ref in fact.lost if (now := _successor(ref))]
        fact_edits.renew_source(fact, lines or [word], _READ.score, context.request.created_at)
        if not (reading.is_the_claimant or fact.rivals):
            fact.doubts.pop("unverified", None)
    if fact.is_asked_for_age:
        for position, ref in enumerate(fact.evidence):
            if ref.state == "current":
                fact.amend_quote(position, observed_at=context.request.created_at)
    premises = context.changes.load(list(fact.premises))
    fact.premises = {premise.id: premise.text for premise in premises if premise.status == "active"}
    fact.doubts.pop("premise", None)
    fact.accept_source_changes()
    fact.open_change, fact.checked_at = None, max(fact.checked_at, context.request.created_at)
    return "confirmed", "the fact still holds"


def _successor(lost: Reference) -> Evidence | None:
    """A fact that holds of code which went elsewhere does not rest on what that left behind."""
    return None if is_left_behind(lost) else lost.as_it_reads_now()


def _new_lines(fact: Fact) -> list[Evidence]:
    lost = fact.lost if "source" in fact.doubts else []
    return [now for ref in lost if (now := ref.as_it_reads_now())]


def _reword(reading: Reading) -> tuple[Outcome, str]:
    context, fact = reading.context, reading.fact
    premises = [p for p in context.changes.load(list(fact.premises)) if p.status == "active"]
    evidence = [*_new_lines(fact), *Claim.restating(fact, []).evidence]
    if not (evidence or premises):
        raise Rejected(
            f"nothing is left to judge a new wording by; submit it with corrects={fact.id} and the"
            " lines that show it, or answer false"
        )
    text, now = one_line(reading.answer.text or ""), context.request.created_at
    claim = Claim(
        text,
        evidence,
        premises,
        now,
        corrects=fact,
        conversation=reading.conversation,
        scope=fact.scope,
    )
    support = check_support(context, claim, edit="of the source")
    rivals = fact.rivals.copy()
    verdict = draft(context, Ruling(claim, support, "correct", fact))
    _ask_again(context, fact, rivals)
    return verdict.outcome, verdict.reason


_EFFECTS: dict[Choice, Callable[[Reading], tuple[Outcome, str]]] = {
    "yes": _yes,
    "no": _false,
    "unclear": _unclear,
    "replaces": partial(_takes_over, "correct", "corrected"),
    "refines": partial(_takes_over, "refine", "refined"),
    "same": _same,
    "both": _both,
    "holds": _holds,
    "false": _false,
    "reword": _reword,
}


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
    # Only a reader can run the command again, or open the page.
    if kind == "changed" and facts[0].is_asked_for_age:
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
    """Any answer that made it active would set an unchecked quote beside one that stands."""
    rivals = changes.load(sorted(fact.rivals)) if "unverified" in fact.doubts else []
    return any(precedence.needs_another_reader(fact, rival) for rival in rivals)


def model_answer(context: RequestContext, given: ModelAnswer) -> Verdict:
    model = context.request.actor
    context.trace.append(
        TraceEntry(
            step=STEP,
            question=OpenQuestion.name,
            shown={"question": given.question, "claim": given.claim},
            judge=model,
            answer=given.model_dump(include={"choice", "text", "sure", "reason"}),
            seconds=given.seconds,
        )
    )
    stored = _still_open(context, given.question)
    now = pose(context.changes, stored.id, stored.kind, stored.fact_ids)
    if now is None or now.digest != given.digest:
        context.changes.also(partial(model_answers.ask_again, context.db, stored.id))
        raise Rejected(f"skipped: the question changed while {model} read it", *stored.fact_ids)
    if given.choice is None or not given.sure:
        raise Rejected(
            f"left for a reader: {model} could not tell. {given.reason}", *stored.fact_ids
        )
    if why := _beyond_a_model(given.choice, now, context.default_branches):
        raise Rejected(
            f"left for a reader: {model} answered {given.choice}, but {why}", *stored.fact_ids
        )
    answer = Answer(question=stored.id, choice=given.choice, text=given.text)
    return apply(context, answer, model)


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
    if choice == "holds" and "source" in fact.doubts and not any(map(_successor, fact.lost)):
        return "no lines stand in the place of its quote"
    return None
