"""Part of step 4: doubt the unchecked quotes whose lines the claim's quote shows otherwise."""

from wikifact.domain import precedence, rewrites
from wikifact.domain.claim import Claim
from wikifact.domain.requests import Verdict
from wikifact_worker import fact_edits
from wikifact_worker.context import RequestContext

STEP = "overwritten"


def overwritten(context: RequestContext, claim: Claim, verdict: Verdict) -> None:
    """A later look at the file restores such a quote, if it stands after all."""
    if precedence.is_unmerged(claim, context.default_branches):
        return
    for fact in context.changes.load(context.nearest or []):
        if fact.status == "retired" or fact.stands or fact.id in verdict.fact_ids[:1]:
            continue
        for position, piece in dict(rewrites.overwritten(claim, fact)).items():
            fact.amend_quote(position, state="vanished", now_reads=piece.text, now_at=piece.ref)
            fact_edits.doubt_source(fact, f"a newer quote of {piece.source} reads otherwise")
            context.note(STEP, fact=fact.id)
