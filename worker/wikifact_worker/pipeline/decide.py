"""The steps of judging a claim, in order. `write` and `search_repair` follow them."""

from dataclasses import replace

from wikifact.domain import precedence
from wikifact.domain.claim import Claim
from wikifact.domain.commands import SubmitClaim
from wikifact.domain.facts import Fact
from wikifact.domain.fields import same_words
from wikifact.domain.requests import Verdict
from wikifact.domain.scopes import same_scope
from wikifact_worker import fact_edits
from wikifact_worker.context import RequestContext
from wikifact_worker.pipeline import waiting
from wikifact_worker.pipeline.claim_check import claim_check
from wikifact_worker.pipeline.dependents import dependents
from wikifact_worker.pipeline.draft import draft
from wikifact_worker.pipeline.judge import judge
from wikifact_worker.pipeline.overwritten import overwritten
from wikifact_worker.pipeline.scope_match import scope_match


def decide(context: RequestContext, command: SubmitClaim) -> Verdict:
    """Changes only the change set. Any step may raise Rejected."""
    claim = claim_check(context, command)
    if isinstance(claim, Verdict):
        return claim
    if claim.retracts and claim.retracts.waits:
        verdict = waiting.withdraw(context, claim, claim.retracts)
    elif claim.corrects and not same_scope(claim.corrects.scope, claim.scope):
        verdict = _place(context, replace(claim, corrects=None))
        verdict = _beside_named(context, claim, claim.corrects, verdict)
    else:
        verdict = _place(context, waiting.without_waiting(claim))
        verdict = waiting.replace_named(context, claim, verdict)
    dependents(context)
    return verdict


def _place(context: RequestContext, claim: Claim) -> Verdict:
    defaults = context.default_branches
    scope = scope_match(context, claim)
    if precedence.awaited(claim.evidence, defaults):
        return waiting.wait(context, claim, scope)
    ruling = judge(context, claim, scope)
    # A command's output from a branch: if that changed the fact's source, the merge will show it.
    if precedence.is_unmerged(claim, defaults) and any(fact.stands for fact, _ in ruling.asked):
        return waiting.wait(context, claim, scope)
    verdict = draft(context, ruling)
    overwritten(context, ruling.claim, verdict)
    waiting.take_in_twins(context, claim, verdict)
    return verdict


def _beside_named(context: RequestContext, claim: Claim, named: Fact, verdict: Verdict) -> Verdict:
    """A claim with another scope corrects nothing but the scope, and only in the fact's words."""
    heir = context.changes[verdict.fact_ids[0]]
    if named.status == "retired":
        return verdict
    if not same_words(named.text, claim.text):
        why = "it has another scope; retract it if it is wrong there too"
    elif heir.status != "active" or precedence.is_unmerged(claim, context.default_branches):
        why = "only an active claim from the default branch changes a scope"
    elif named.stands and not claim.stands:
        why = "its quote stands, and yours does not; cite the lines to change its scope"
    else:
        fact_edits.merge(context.changes, named, heir)
        reason = f"it has the new scope, and takes the place of {named.id}"
        return replace(verdict, outcome="corrected", reason=reason)
    return replace(verdict, reason=f"{verdict.reason}; {named.id} stays: {why}")
