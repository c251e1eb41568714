"""Puts a stored fact through the steps that a supported claim takes, on the grounds that it has."""

from dataclasses import replace

from wikifact.domain import precedence
from wikifact.domain.claim import Claim
from wikifact.domain.facts import Fact
from wikifact.store import requests
from wikifact_worker import fact_edits
from wikifact_worker.context import Outdated, Rejected, RequestContext
from wikifact_worker.judges.questions import SupportAnswer
from wikifact_worker.pipeline.draft import draft
from wikifact_worker.pipeline.judge import Ruling, judge
from wikifact_worker.pipeline.scope_match import scope_match


def restated(case: RequestContext, fact: Fact) -> Claim:
    """With the fact that its submitter named, if that still says what it said then."""
    claim = Claim.restating(fact, case.changes.load(list(fact.premises)))
    named = requests.named_by(case.db, fact.origin.request_id)
    if named and "unverified" in fact.doubts and (wrong := case.changes.heir(named)) is not fact:
        unchanged = wrong.origin.created_at < fact.origin.created_at
        if unchanged and wrong.status != "retired":
            return replace(claim, corrects=wrong)
    return claim


def place(
    case: RequestContext, fact: Fact, support: SupportAnswer, *, trusting: bool = True
) -> None:
    claim = restated(case, fact)
    scope = scope_match(case, claim)
    ids = [fact.id, *sorted(fact.rivals), *(match.id for match in scope.matches)]
    matches = case.changes.load(dict.fromkeys(ids))
    others = [other for other in scope.others if other.id not in ids]
    try:
        scope = replace(scope, matches=matches, others=others)
        draft(case, _about(fact, judge(case, claim, scope, support, trusting=trusting)))
    except Rejected as refusal:
        # A conflict is ended by the newer side's own review, which checks that side's standing.
        if isinstance(refusal, Outdated) and precedence.is_unproven(fact) and not fact.stands:
            fact_edits.supersede(case.changes, fact, case.changes[refusal.fact_ids[0]])


def _about(fact: Fact, ruling: Ruling) -> Ruling:
    """The ruling must reach the fact itself, or it would stay as it was beside its own copy."""
    if fact is ruling.target or any(fact is duplicate for duplicate in ruling.duplicates):
        return ruling
    if ruling.action == "correct":
        return replace(ruling, duplicates=[*ruling.duplicates, fact])
    return replace(ruling, action="confirm", target=fact, duplicates=[])
