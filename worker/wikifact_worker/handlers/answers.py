"""Carries out answers to questions, one part each. An answer does only what its choice says."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from wikifact.domain import precedence
from wikifact.domain.claim import Claim
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.fields import one_line
from wikifact.domain.questions import Answer, Answers, Choice, may_have_claimed, posed
from wikifact.domain.requests import Outcome, Part, Verdict
from wikifact.store import questions, requests
from wikifact_worker import fact_edits
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.judges.questions import SupportAnswer
from wikifact_worker.pipeline import placing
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

    case: RequestContext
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


def answers(case: RequestContext) -> Verdict:
    given = Answers.model_validate(case.payload)
    parts = [
        Part(
            "answer",
            {
                "answer": one.model_dump(exclude_defaults=True),
                "conversation": given.conversation,
                "claim": f"{one.question}: {one.choice}",
            },
        )
        for one in given.answers
    ]
    return Verdict("split", f"answers: {len(parts)}", parts=parts)


def sum_up(case: RequestContext, fact_ids: list[str]) -> Verdict:
    outcomes = requests.outcomes_of_parts(case.db, case.request.id)
    reason = f"answers applied: {outcomes.total() - outcomes['rejected']}"
    reason += f", skipped or refused: {outcomes['rejected']}" if outcomes["rejected"] else ""
    return Verdict(
        next((one for one in _WEIGHTIEST if outcomes[one]), "rejected"), reason, fact_ids
    )


def answer(case: RequestContext) -> Verdict:
    given = Answer.model_validate(case.payload["answer"])
    return apply(case, given, case.request.actor, case.payload.get("conversation"))


def apply(case: RequestContext, given: Answer, by: str, conversation: str | None = None) -> Verdict:
    stored = questions.find(case.db, case.changes.wiki.id, [given.question]).get(given.question)
    if stored is None or not stored.is_open:
        raise Rejected("skipped: the question has closed")
    facts = case.changes.load(stored.fact_ids)
    shown = posed(stored.id, stored.kind, facts, case.changes.load(list(facts[-1].premises)))
    reading = Reading(case, facts, given, by, conversation)
    if _approves_itself(reading, shown.for_others):
        raise Rejected("refused: this conversation made the claim, so another reader must answer")
    outcome, reason = _EFFECTS[given.choice](reading)
    case.note(STEP, question=stored.id, choice=given.choice, by=by)
    case.changes.also(partial(questions.answer, case.db, shown, given.choice, by, case.request.id))
    return Verdict(outcome, f"{by} answered {given.choice}: {reason}", stored.fact_ids)


def _approves_itself(reading: Reading, for_others: bool) -> bool:
    choice, older = reading.answer.choice, reading.fact
    if reading.is_the_claimant:
        # Whoever made a claim may always withdraw it.
        return for_others and choice not in ("no", "false")
    # The older of two facts may be the one with no quote against a standing one.
    wins = choice == "same" or (choice == "both" and precedence.is_held(older))
    is_its_own = may_have_claimed(reading.conversation, older)
    return wins and is_its_own and precedence.needs_another_reader(older, reading.claim)


def _yes(reading: Reading) -> tuple[Outcome, str]:
    fact = reading.fact
    _vouch_for(fact)
    placing.place(reading.case, fact, _READ, trusting=False)
    if fact.status == "retired" and not fact.merged:
        return "retired", f"the claim is supported, but {fact.replaced_by} has newer evidence"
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
    fact_edits.retract(reading.case.changes, reading.fact, f"{reading.by} answered that {why}")
    return "retired", "the fact is retired, and stays in the history"


def _takes_over(action: Action, outcome: Outcome, reading: Reading) -> tuple[Outcome, str]:
    """The older fact keeps its id, and takes the claim's wording and grounds."""
    case, fact, claim = reading.case, reading.fact, reading.claim
    restated = Claim.restating(claim, case.changes.load(list(claim.premises)))
    restated = without_circular_premises(case, restated, [fact])
    support = replace(_READ, score=claim.support)
    # The answer mends nothing else: not the claim's source, its support or its other questions.
    lacks = claim.doubts.copy()
    lacks.pop("disputed", None)
    draft(case, Ruling(restated, support, action, fact, duplicates=[claim]))
    if "source" in lacks:
        fact.evidence += [ref.model_copy(update={"version": fact.version}) for ref in claim.lost]
    fact.doubts |= lacks
    fact_edits.release(fact)
    return outcome, f"{fact.id} now has the claim's wording"


def _same(reading: Reading) -> tuple[Outcome, str]:
    fact, claim = reading.fact, reading.claim
    if claim.references and "source" in fact.doubts and "source" not in claim.doubts:
        del fact.doubts["source"]
        fact.spend_evidence("replaced", of=("vanished",))
    if precedence.is_unproven(fact) and not precedence.is_unproven(claim):
        # The claim's evidence was found to show what both say.
        fact.doubts["unverified"] = precedence.HELD
    fact_edits.merge(reading.case.changes, claim, fact)
    fact_edits.release(fact)
    return "confirmed", f"the claim is merged into {fact.id}"


def _both(reading: Reading) -> tuple[Outcome, str]:
    fact_edits.reconcile(reading.fact, reading.claim)
    reading.case.changes.mark_distinct(reading.fact, reading.claim)
    for fact in reading.facts:
        fact_edits.release(fact)
    return "confirmed", "both stay"


def _holds(reading: Reading) -> tuple[Outcome, str]:
    case, fact = reading.case, reading.fact
    if "source" in fact.doubts:
        word = Evidence(kind="user", ref=f"confirmed by {reading.by}", text=fact.text)
        fact_edits.renew_source(
            fact, _new_lines(fact) or [word], _READ.score, case.request.created_at
        )
        if not (reading.is_the_claimant or fact.rivals):
            fact.doubts.pop("unverified", None)
    premises = case.changes.load(list(fact.premises))
    fact.premises = {premise.id: premise.text for premise in premises if premise.status == "active"}
    fact.doubts.pop("premise", None)
    fact.open_change, fact.checked_at = None, max(fact.checked_at, case.request.created_at)
    return "confirmed", "the fact still holds"


def _new_lines(fact: Fact) -> list[Evidence]:
    lost = fact.lost if "source" in fact.doubts else []
    return list(filter(None, map(Reference.as_it_reads_now, lost)))


def _reword(reading: Reading) -> tuple[Outcome, str]:
    case, fact = reading.case, reading.fact
    premises = [p for p in case.changes.load(list(fact.premises)) if p.status == "active"]
    evidence = [*_new_lines(fact), *Claim.restating(fact, []).evidence]
    if not (evidence or premises):
        raise Rejected(
            f"nothing is left to judge a new wording by; submit it with corrects={fact.id} and the"
            " lines that show it, or answer false"
        )
    text, now = one_line(reading.answer.text or ""), case.request.created_at
    claim = Claim(text, evidence, premises, now, corrects=fact, conversation=reading.conversation)
    support = check_support(case, claim, edit="of the source")
    verdict = draft(case, Ruling(claim, support, "correct", fact))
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
