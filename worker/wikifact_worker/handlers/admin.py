"""An admin's commands: keep, rejudge, retract, revert and purge."""

from wikifact.domain import precedence
from wikifact.domain.commands import KeepFact, Purge, Rejudge, RetractFact, RevertFact, ReviewFact
from wikifact.domain.facts import Fact, Reference, ReferenceState, Version
from wikifact.domain.fields import now, one_line
from wikifact.domain.requests import Part, Verdict
from wikifact.store import facts
from wikifact_worker import fact_edits
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.handlers import claims, waiting
from wikifact_worker.judges.questions import SupportAnswer
from wikifact_worker.pipeline import dependents
from wikifact_worker.pipeline.support import check_support

# As traces store it.
STEP = "overrule"


def keep(context: RequestContext, command: KeepFact) -> Verdict:
    """An admin settles a doubt, with no judge."""
    fact, both = context.changes[command.fact], command.keep == "both"
    if fact.status == "retired":
        raise Rejected(f"{fact.id} is retired; submit it again with new evidence", fact.id)
    rivals = context.changes.load(sorted(fact.rivals))
    for rival in rivals:
        if both:
            fact_edits.reconcile(fact, rival)
            context.changes.mark_distinct(fact, rival)
            fact_edits.release(rival)
        else:
            fact_edits.supersede(context.changes, rival, fact, f"an admin kept {fact.id} instead")
    premises = context.changes.load(list(fact.premises))
    fact.premises = {premise.id: premise.text for premise in premises if premise.status == "active"}
    fact.doubts, fact.recheck, fact.open_change, fact.checked_at = {}, None, None, now()
    fact.accept_source_changes()
    others = ", ".join(rival.id for rival in rivals)
    also = f", and {'kept' if both else 'retired'} {others}" if rivals else ""
    return Verdict("confirmed", f"an admin kept this fact{also}", [fact.id])


def rejudge(context: RequestContext, _: Rejudge) -> Verdict:
    doubted = context.changes.load(facts.doubted(context.db, context.wiki_id))
    parts = [Part(ReviewFact(fact=fact.id, claim=fact.text)) for fact in doubted]
    return Verdict("split", f"doubted facts judged again: {len(parts)}", parts=parts)


def review(context: RequestContext, command: ReviewFact) -> Verdict:
    """Put one fact in question before today's judge, with its evidence and premises."""
    fact = context.changes[command.fact]
    if fact.waits:
        return waiting.land(context, fact)
    if fact.status == "doubted" and "premise" in fact.doubts:
        dependents.recheck(context, [fact])
    if (fact.doubts or fact.rivals) and not fact.doubts.keys() & {"premise", "source"}:
        _judge_again(context, fact)
    match fact.status:
        case "active":
            return Verdict("confirmed", "it is active", [fact.id])
        case "doubted" | "retired" as status:
            return Verdict(status, fact.reason or "", [fact.id])


def _judge_again(context: RequestContext, fact: Fact) -> None:
    if precedence.is_hearsay(fact):
        return
    claim = claims.restated(context, fact)
    support = SupportAnswer(verdict="supported", score=fact.support, judge="code")
    if precedence.is_unproven(fact):
        try:
            support = check_support(context, claim)
        except Rejected as refusal:
            # With every premise in doubt no judge was asked, and doubt never destroys.
            asked = fact.references or all(p.status == "active" for p in claim.premises)
            if asked and not fact.stands:
                fact_edits.retract(context.changes, fact, f"judged again: {refusal}")
            return
    if support.sure:
        claims.place(context, fact, support)


def retract(context: RequestContext, command: RetractFact) -> Verdict:
    fact, actor = context.changes[command.fact], context.request.actor
    if (heir := context.changes.heir(fact.id)) is not fact:
        raise Rejected(f"{fact.id} was merged into {heir.id}; retract that one", heir.id)
    if fact.status == "retired":
        return Verdict("retired", "it was already retired", [fact.id])
    if command.if_version not in (None, fact.version):
        raise Rejected(f"{fact.id} has changed, and is at version {fact.version}", fact.id)
    why = one_line(command.reason)
    fact_edits.retract(context.changes, fact, f"retracted by {actor}: {why}")
    _cite_the_admin(context, fact, f"retracted by {actor}", why, "against")
    context.note(STEP, retracted=fact.id, by=actor, reason=why)
    return Verdict("retired", f"retracted by {actor}: {why}", [fact.id])


def revert(context: RequestContext, command: RevertFact) -> Verdict:
    fact, actor = context.changes[command.fact], context.request.actor
    was_retired = fact.status == "retired"
    wanted = _wanted(fact, command.version)
    if wanted.text == fact.text and not was_retired:
        raise Rejected(f"{fact.id} already says what version {wanted.version} said", fact.id)
    heir, merged = _last_heir(context, fact), fact.merged
    fact_edits.restore(context.changes, fact, wanted.text, context.request.id)
    _cite_the_admin(context, fact, f"restored by {actor}", wanted.text, "current")
    fact.support, fact.checked_at = 1, now()
    disputed = []
    if heir and merged:
        # A merge is undone for good.
        context.changes.mark_distinct(fact, heir)
    elif heir:
        fact_edits.ask_about(fact, heir)
        heir.doubts["disputed"] = f"disputed by {fact.id}: {actor} restored it"
        disputed.append(heir.id)

    why = one_line(command.reason or "")
    context.note(STEP, restored=fact.id, version=wanted.version, by=actor)
    reason = f"version {wanted.version} restored by {actor}" + (f": {why}" if why else "")
    reason += "".join(f"; {heir}, which had replaced it, is now disputed" for heir in disputed)
    return Verdict("created" if was_retired else "corrected", reason, [fact.id, *disputed])


def _wanted(fact: Fact, number: int | None) -> Version:
    if number is None:
        number = fact.version if fact.status == "retired" else fact.version - 1
    if number == 0:
        raise Rejected(f"{fact.id} has no earlier version; to withdraw it, retract it", fact.id)
    if number > fact.version:
        raise Rejected(f"{fact.id} has no version {number}; its last is {fact.version}", fact.id)
    return fact.versions[number - 1]


def _cite_the_admin(
    context: RequestContext, fact: Fact, ref: str, text: str, state: ReferenceState
) -> None:
    """The decision is dated evidence, so nothing that was seen before it can undo it."""
    fact.cite(
        Reference(
            kind="user",
            ref=ref,
            text=text,
            observed_at=context.request.created_at,
            version=fact.version,
            support=1,
            state=state,
        )
    )


def _last_heir(context: RequestContext, fact: Fact) -> Fact | None:
    heir = fact
    while heir.replaced_by:
        heir = context.changes[heir.replaced_by]
    return None if heir is fact or heir.status == "retired" else heir


def purge(_context: RequestContext, _: Purge) -> Verdict:
    """Only a record that lost its outcome gets here, as when it is sent back to be judged."""
    raise Rejected("a purge's text is not kept, so it cannot be repeated; run `wikifact purge`")
