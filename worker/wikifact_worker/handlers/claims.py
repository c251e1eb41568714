"""Sends a claim through the pipeline: a new one, or a stored fact that is restated as one."""

from dataclasses import replace

from wikifact.domain import precedence
from wikifact.domain.claim import Claim
from wikifact.domain.commands import SubmitClaim
from wikifact.domain.facts import Fact
from wikifact.domain.requests import Verdict
from wikifact.store import requests
from wikifact_worker import fact_edits
from wikifact_worker.context import Outdated, Rejected, RequestContext
from wikifact_worker.judges.questions import SupportAnswer
from wikifact_worker.pipeline.decide import decide
from wikifact_worker.pipeline.draft import draft
from wikifact_worker.pipeline.judge import Ruling, judge
from wikifact_worker.pipeline.scope_match import neighbours, scope_match


def submit(context: RequestContext, command: SubmitClaim) -> Verdict:
    """Whatever the verdict, the sender is told which facts are worth a look at their source."""

    def nearest() -> list[str]:
        if context.nearest is None:
            neighbours(context, command.claim, command.scope)
        return context.nearest or []

    try:
        verdict = decide(context, command)
    except Rejected as refusal:
        refusal.verdict = replace(refusal.verdict, nearest=nearest())
        raise
    return verdict if verdict.parts else replace(verdict, nearest=nearest())


def restated(context: RequestContext, fact: Fact) -> Claim:
    """With the fact that its submitter named, if that still says what it said then."""
    claim = Claim.restating(fact, context.changes.load(list(fact.premises)))
    named, _ = requests.named_by(context.db, fact.origin.request_id)
    if named and "unverified" in fact.doubts and (wrong := context.changes.heir(named)) is not fact:
        unchanged = wrong.origin.created_at < fact.origin.created_at
        if unchanged and wrong.status != "retired":
            return replace(claim, corrects=wrong)
    return claim


def place(
    context: RequestContext, fact: Fact, support: SupportAnswer, *, trusting: bool = True
) -> None:
    claim = restated(context, fact)
    scope = scope_match(context, claim)
    ids = [fact.id, *sorted(fact.rivals), *(match.id for match in scope.matches)]
    matches = context.changes.load(dict.fromkeys(ids))
    others = [other for other in scope.others if other.id not in ids]
    try:
        scope = replace(scope, matches=matches, others=others)
        draft(context, _about(fact, judge(context, claim, scope, support, trusting=trusting)))
    except Rejected as refusal:
        # A conflict is ended by the newer side's own review, which checks that side's support.
        if isinstance(refusal, Outdated) and precedence.is_unproven(fact) and not fact.stands:
            fact_edits.supersede(
                context.changes, fact, context.changes[refusal.verdict.fact_ids[0]]
            )


def _about(fact: Fact, ruling: Ruling) -> Ruling:
    """The ruling must reach the fact itself, or it would stay as it was beside its own copy."""
    if fact is ruling.target or any(fact is duplicate for duplicate in ruling.duplicates):
        return ruling
    if ruling.action == "correct":
        return replace(ruling, duplicates=[*ruling.duplicates, fact])
    return replace(ruling, action="confirm", target=fact, duplicates=[])
