"""Part of step 3: what a claim may stand on, and whether that supports it."""

from collections.abc import Sequence
from dataclasses import replace

from wikifact.domain import precedence
from wikifact.domain.claim import Claim
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact
from wikifact.domain.fields import same_words
from wikifact.domain.masks import hides_a_value
from wikifact.store import facts
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.judges.questions import Relate, RelationAnswer, Support, SupportAnswer

STEP = "judge"
_STATED = 0.95


def relate(
    context: RequestContext, existing: str, incoming: str, hinted: bool = False
) -> RelationAnswer:
    if same_words(existing, incoming):
        return RelationAnswer(relation="repeat", judge="code")
    return context.ask(STEP, Relate(existing, incoming, hinted))


def check_support(
    context: RequestContext,
    claim: Claim,
    matches: Sequence[Fact] = (),
    edit: precedence.Edit | None = None,
) -> SupportAnswer:
    """Surely supported, or unsure. Anything else is rejected."""
    if claim.ingested and claim.ingested.verbatim:
        return SupportAnswer(verdict="supported", score=_STATED, judge="code")
    trusted = tuple(fact.text for fact in claim.premises if fact.status == "active")
    if not claim.evidence and not trusted:
        raise Rejected(
            "it rests only on facts that are doubted, retired, or that rest on it in turn;"
            " send evidence of its own"
        )
    sources = {piece.source for piece in claim.evidence}
    precedents = tuple(
        (fact.text, ref.text)
        for fact in matches
        if "unverified" not in fact.doubts and fact.status != "retired" and not claim.retracts
        for ref in fact.evidence
        if ref.source in sources and ref.state in ("current", "vanished")
    )
    answer = context.ask(STEP, Support(claim.text, tuple(claim.evidence), trusted, precedents))
    decision = precedence.on_support(answer.verdict, answer.sure, answer.score, edit)
    if decision == "refuse":
        finding = "contradicts" if answer.verdict == "refuted" else "does not show"
        why = answer.reason or f"The evidence {finding} the claim."
        raise Rejected(
            f"not supported. {why} Send what the evidence shows, or quote the lines that do."
        )
    return replace(answer, sure=decision == "accept")


def without_spent_evidence(context: RequestContext, claim: Claim) -> Claim:
    """Drop quotes that were already replaced or retracted for what this claim says."""
    if not claim.fresh or claim.retracts or claim.ingested:
        return claim
    holders = context.changes.load(facts.holding_spent(context.db, context.wiki_id, claim.evidence))
    usable, spent_in = [], None
    for piece in claim.evidence:
        if holder := next(
            (fact for fact in holders if _is_spent(context, claim, piece, fact)), None
        ):
            spent_in = holder
        else:
            usable.append(piece)
    if spent_in and not usable:
        raise Rejected(
            f"this evidence was already replaced or retracted in {spent_in.id}; if you have just"
            " seen it again, send it with a later observed_at or its commit",
            spent_in.id,
        )
    return replace(claim, evidence=usable)


def _is_spent(context: RequestContext, claim: Claim, piece: Evidence, holder: Fact) -> bool:
    # What the claim is about may be just what differs under the quote's mask.
    if hides_a_value(claim.text) and hides_a_value(piece.text):
        return False
    heir = context.changes[holder.replaced_by] if holder.replaced_by else holder
    held = [
        ref
        for ref in holder.evidence
        if ref.quote == piece.quote and ref.state in ("replaced", "retracted")
    ]
    if not held or any(ref.quote == piece.quote for ref in heir.references):
        return False
    # What replaced it has itself proved invented, or has gone from its source.
    invented = bool(heir.references) and not any(ref.anchored for ref in heir.references)
    if invented or "source" in heir.doubts:
        return False
    spent = max(held, key=lambda ref: ref.observed_at)
    if precedence.seen_anew(piece, spent, holder):
        return False
    # One quote can show several things, and only the one that was replaced is spent.
    said = holder.versions[spent.version - 1].text
    if relate(context, said, claim.text).relation in ("repeat", "refine", "covered"):
        return True
    hinted = heir is claim.corrects
    return heir.status != "retired" and (
        relate(context, heir.text, claim.text, hinted).relation == "contradict"
    )


def without_circular_premises(context: RequestContext, claim: Claim, touched: list[Fact]) -> Claim:
    """A claim cannot rest on a fact that it repeats or replaces, nor on one resting on those."""
    if not claim.premises:
        return claim
    circular = {*context.changes.downstream(touched), *(fact.id for fact in touched)}
    return replace(claim, premises=[fact for fact in claim.premises if fact.id not in circular])
