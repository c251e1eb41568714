"""Part of step 3: how a claim stands to one fact, where code knows more than the two texts show."""

from dataclasses import replace

from wikifact.domain.facts import Fact
from wikifact_worker.judges.questions import RelationAnswer
from wikifact_worker.pipeline import grounds, lint, standing
from wikifact_worker.pipeline.case import Case
from wikifact_worker.pipeline.claim import Claim
from wikifact_worker.pipeline.scope_match import Scope

Relations = list[tuple[Fact, RelationAnswer]]


def relate_all(case: Case, claim: Claim, scope: Scope) -> Relations:
    answers = {fact.id: _relation(case, claim, fact) for fact in scope.matches}
    placed = any(answer.sure and answer.relation != "unrelated" for answer in answers.values())
    # Quoting a fact's own line, changed, points at that fact as `corrects` would.
    if scope.edited and not placed and not claim.corrects and scope.edited.id in answers:
        hinted = _relation(case, replace(claim, corrects=scope.edited), scope.edited)
        if hinted.sure and hinted.relation == "contradict":
            answers[scope.edited.id] = hinted
    return [(fact, answers[fact.id]) for fact in scope.matches]


def _relation(case: Case, claim: Claim, fact: Fact) -> RelationAnswer:
    hinted = fact is claim.corrects
    answer = grounds.relate(case, fact.text, claim.text, hinted)
    if claim.ingested and hinted and "source" in fact.doubts:
        # The fact's only source was edited into this claim, so the fact follows the edit.
        keeps_values = lint.numbers(fact.text) <= lint.numbers(claim.text)
        reworded = keeps_values and answer.sure and answer.relation in ("repeat", "refine")
        return replace(answer, relation="refine" if reworded else "contradict", sure=True)
    if _coexist(claim, fact, answer):
        return replace(answer, relation="unrelated", sure=True)
    return answer


def _coexist(claim: Claim, fact: Fact, answer: RelationAnswer) -> bool:
    if answer.relation == "repeat":
        return False
    # An inference resembles its premises.
    if fact is not claim.corrects and any(fact is premise for premise in claim.premises):
        return True
    if fact is not claim.corrects and standing.other_setting(claim, fact):
        return True
    if claim.ingested and standing.in_other_repo(claim.evidence, fact):
        return True
    # The parts of one text, and the documents of one ingest, never undo each other.
    together = claim.ingested.together if claim.ingested and fact is not claim.corrects else ()
    related = fact.id in claim.siblings or any(
        ref.kind == "document" and ref.source in together for ref in fact.references
    )
    return related and answer.relation == "contradict"
