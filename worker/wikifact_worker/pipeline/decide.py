"""The steps of judging a claim, in order. `write` and `search_repair` follow them."""

from wikifact.domain.commands import SubmitClaim
from wikifact.domain.requests import Verdict
from wikifact_worker.context import RequestContext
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
    scope = scope_match(context, claim)
    ruling = judge(context, claim, scope)
    verdict = draft(context, ruling)
    overwritten(context, ruling.claim, verdict)
    dependents(context)
    return verdict
