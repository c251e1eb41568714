"""The steps of judging a claim, in order. `write` and `search_repair` follow them."""

from wikifact.domain import precedence
from wikifact.domain.claim import Claim
from wikifact.domain.commands import SubmitClaim
from wikifact.domain.requests import Verdict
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
