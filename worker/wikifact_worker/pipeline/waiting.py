"""Step 3 for a claim from unmerged work. It meets the shared facts only when it lands.

A waiting fact opens no question, closes no gap and is no premise. A user's words and a URL are on
no branch, and never wait. No look can find a command's output on the default branch, so waiting
would lose it: it may add a fact, but replaces none. Against a standing quote it waits and never
lands, since verify will notice if the branch changed that quote.
"""

from dataclasses import replace

from wikifact.domain import limits, precedence
from wikifact.domain.claim import Claim
from wikifact.domain.facts import Fact
from wikifact.domain.fields import same_words
from wikifact.domain.masks import hides_a_value
from wikifact.domain.requests import Verdict
from wikifact.domain.scopes import same_scope
from wikifact.store import facts, requests
from wikifact_worker import fact_edits
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.pipeline.draft import draft
from wikifact_worker.pipeline.judge import Ruling
from wikifact_worker.pipeline.relation import relate_all
from wikifact_worker.pipeline.scope_match import Scope
from wikifact_worker.pipeline.support import check_support

STEP = "waiting"


def wait(context: RequestContext, claim: Claim, scope: Scope) -> Verdict:
    support = check_support(context, claim, scope.matches)
    if held := _already_shared(context, claim, scope):
        return Verdict("confirmed", "the fact already says this; nothing was added", [held.id])
    twin = next((f for f in _twins(context, claim) if _names_the_same(context, claim, f)), None)
    ruling = Ruling(claim, support, "confirm" if twin else "create", twin)
    fact = context.changes[draft(context, ruling).fact_ids[0]]
    defaults = context.default_branches
    fact.doubts["waiting"] = precedence.waiting_mark(claim, defaults)
    # It lapses by this date.
    fact.checked_at = fact.observed_at or claim.arrived_at
    context.note(STEP, fact=fact.id)
    if precedence.awaited(claim.evidence, defaults):
        fate = (
            "it is served only where its quote stands, and is shared once a verify finds that on"
            f" the default branch, within {limits.WAITING_DAYS} days"
        )
    else:
        fate = (
            "a command's output from there cannot overrule a quote that stands; cite the lines that"
            " changed, or send it again from the default branch"
        )
    reason = f"{fact.reason}: {fate}"
    return Verdict(
        ("confirmed" if twin else "created") if support.sure else "doubted", reason, [fact.id]
    )


def _already_shared(context: RequestContext, claim: Claim, scope: Scope) -> Fact | None:
    if claim.retracts or hides_a_value(claim.text):
        return None
    active = [fact for fact in scope.matches if fact.status == "active"]
    if claim.corrects:
        active = [fact for fact in active if same_words(fact.text, claim.text)]
    relations = relate_all(context, claim, active)
    return next((one.fact for one in relations if one.kind in ("repeat", "covered")), None)


def _twins(context: RequestContext, claim: Claim) -> list[Fact]:
    """The same claim, sent before. With other quotes it may be another branch's."""
    quotes = {(piece.source, piece.quote) for piece in claim.evidence}
    alike = context.changes.load(facts.waiting_with(context.db, context.wiki_id, claim.text))
    alike = [fact for fact in alike if same_scope(fact.scope, claim.scope)]
    return [f for f in alike if {(ref.source, ref.quote) for ref in f.references} == quotes]


def _names_the_same(context: RequestContext, claim: Claim, twin: Fact) -> bool:
    named = claim.corrects or claim.retracts
    return named is None or requests.named_by(context.db, twin.origin.request_id)[0] == named.id


def take_in_twins(context: RequestContext, claim: Claim, verdict: Verdict) -> None:
    """What waited has now been sent from the default branch."""
    keeper = context.changes[verdict.fact_ids[0]]
    if keeper.status != "retired" and not precedence.is_unmerged(claim, context.default_branches):
        for twin in _twins(context, claim):
            fact_edits.discard_evidence(twin)
            fact_edits.merge(context.changes, twin, keeper)


def withdraw(context: RequestContext, claim: Claim, fact: Fact) -> Verdict:
    """Retract a waiting fact. No question is open on such a fact, so none is opened."""
    support = check_support(context, claim)
    if not support.sure:
        raise Rejected(f"the judge could not tell; {fact.id} lapses unless it lands", fact.id)
    return draft(context, Ruling(claim, support, "retract", fact))


def without_waiting(claim: Claim) -> Claim:
    """A waiting fact is no shared fact's rival, so it is not judged against."""
    return replace(claim, corrects=None) if claim.corrects and claim.corrects.waits else claim


def replace_named(context: RequestContext, claim: Claim, verdict: Verdict) -> Verdict:
    """A supported claim takes the place of the waiting fact that it names."""
    named, heir = claim.corrects, context.changes[verdict.fact_ids[0]]
    if not (named and named.waits) or named is heir or precedence.is_unproven(heir):
        return verdict
    fact_edits.supersede(context.changes, named, heir)
    return replace(verdict, outcome="corrected", reason=f"{verdict.reason}; retired: {named.id}")
