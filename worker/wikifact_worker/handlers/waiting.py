"""What time and merges do to facts: waiting ones land or lapse, and old evidence is asked about."""

from dataclasses import replace

from wikifact.domain import limits, precedence
from wikifact.domain.claim import Claim, FromDocument
from wikifact.domain.commands import Expire
from wikifact.domain.facts import LAST_SEEN, Fact
from wikifact.domain.requests import Verdict
from wikifact.store import requests
from wikifact_worker import fact_edits
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.judges.questions import SupportAnswer
from wikifact_worker.pipeline.draft import draft
from wikifact_worker.pipeline.judge import judge
from wikifact_worker.pipeline.scope_match import scope_match

_LANDED = "its quote has reached the default branch"


def land(context: RequestContext, fact: Fact) -> Verdict:
    """Judge it as if it had just been sent from the default branch."""
    changes = context.changes
    if not precedence.may_land(fact, context.default_branches):
        return Verdict("doubted", fact.reason or "", [fact.id])
    for position, ref in enumerate(fact.evidence):
        if ref.state == "current":
            fact.amend_quote(position, branch=None, observed_at=context.request.created_at)
    claim = _as_claim(context, fact)
    known = SupportAnswer(verdict="supported", score=fact.support, judge="code")
    try:
        support = None if precedence.is_unproven(fact) else known
        ruling = judge(context, claim, scope_match(context, claim), support)
    except Rejected as refusal:
        fact_edits.retract(changes, fact, f"judged on landing: {refusal}")
        return Verdict("retired", fact.reason or "", [fact.id])
    if ruling.action == "create":
        verdict = draft(context, replace(ruling, action="confirm", target=fact))
        if verdict.outcome == "confirmed":
            return replace(verdict, outcome="created", reason=_LANDED + _questions(verdict))
    else:
        verdict = draft(context, ruling)
        keeper = changes[verdict.fact_ids[0]]
        if ruling.action == "retract":
            fact_edits.retract(changes, fact, f"it landed, and retracted {keeper.id}")
        else:
            if ruling.action == "covered":
                # The keeper says more than these quotes show, and must not come to rest on them.
                fact_edits.discard_evidence(fact)
            fact_edits.merge(changes, fact, keeper)
    return replace(verdict, reason=f"{_LANDED}; {verdict.reason}")


def _questions(verdict: Verdict) -> str:
    return "".join(verdict.reason.partition(";")[1:])


def _as_claim(context: RequestContext, fact: Fact) -> Claim:
    premises = [p for p in context.changes.load(list(fact.premises)) if p.status == "active"]
    claim = replace(
        Claim.restating(fact, premises), arrived_at=context.request.created_at, fresh=True
    )
    if all(piece.kind == "document" for piece in claim.evidence):
        claim = replace(claim, ingested=FromDocument(verbatim=False, together=frozenset()))
    named, retracts = _named(context, fact)
    return replace(claim, retracts=named) if retracts else replace(claim, corrects=named)


def _named(context: RequestContext, fact: Fact) -> tuple[Fact | None, bool]:
    """The shared fact that it was sent against, if that still says what it said then."""
    fact_id, retracts = requests.named_by(context.db, fact.origin.request_id)
    named = context.changes.heir(fact_id) if fact_id else None
    if named is None or named.origin.created_at >= fact.origin.created_at or named.waits:
        return None, False
    if named.replaced_by == fact.id:
        # It corrected an earlier claim of its branch, and takes over what that was to replace.
        return _named(context, named)
    return (None, False) if named.status == "retired" else (named, retracts)


def expire(context: RequestContext, command: Expire) -> Verdict:
    at, lapsed, asked = context.request.created_at, [], []
    for fact in context.changes.load(command.facts):
        kinds = [ref.kind for ref in fact.references]
        if precedence.has_lapsed(fact, at):
            fact.retire(f"lapsed after {limits.WAITING_DAYS} days ({fact.doubts['waiting']})")
            fact_edits.discard_evidence(fact)
            lapsed.append(fact.id)
        elif fact.status == "active" and precedence.has_aged(kinds, fact.observed_at, at):
            fact.open_change = fact.open_change or f"{LAST_SEEN} {fact.observed_at:%Y-%m-%d}"
            asked.append(fact.id)
    reason = f"waiting facts lapsed: {len(lapsed)}; asked about for their age: {len(asked)}"
    return Verdict("retired" if lapsed else "confirmed", reason, lapsed + asked)
