"""An admin's commands: keep, rejudge, retract, revert and purge."""

from wikifact.domain import precedence
from wikifact.domain.facts import Fact, Reference, ReferenceState, Version
from wikifact.domain.fields import now, one_line
from wikifact.domain.requests import Part, Verdict
from wikifact.store import facts
from wikifact_worker import fact_edits
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.judges.questions import SupportAnswer
from wikifact_worker.pipeline import dependents, placing
from wikifact_worker.pipeline.support import check_support

STEP = "overrule"


def keep(case: RequestContext) -> Verdict:
    """An admin settles a doubt, with no judge."""
    fact, both = case.changes[case.payload["fact"]], case.payload["keep"] == "both"
    if fact.status == "retired":
        raise Rejected(f"{fact.id} is retired; submit it again with new evidence", fact.id)
    rivals = case.changes.load(sorted(fact.rivals))
    for rival in rivals:
        if both:
            fact_edits.reconcile(fact, rival)
            case.changes.mark_distinct(fact, rival)
            fact_edits.release(rival)
        else:
            fact_edits.supersede(case.changes, rival, fact, f"an admin kept {fact.id} instead")
    premises = case.changes.load(list(fact.premises))
    fact.premises = {premise.id: premise.text for premise in premises if premise.status == "active"}
    fact.doubts, fact.recheck, fact.open_change, fact.checked_at = {}, None, None, now()
    others = ", ".join(rival.id for rival in rivals)
    also = f", and {'kept' if both else 'retired'} {others}" if rivals else ""
    return Verdict("confirmed", f"an admin kept this fact{also}", [fact.id])


def rejudge(case: RequestContext) -> Verdict:
    doubted = case.changes.load(facts.doubted(case.db, case.changes.wiki.id))
    parts = [Part("review", {"fact": fact.id, "claim": fact.text}) for fact in doubted]
    return Verdict("split", f"doubted facts judged again: {len(parts)}", parts=parts)


def review(case: RequestContext) -> Verdict:
    """Put one fact in question, on the grounds that it has, before today's judge."""
    fact = case.changes[case.payload["fact"]]
    if fact.status == "doubted" and "premise" in fact.doubts:
        dependents.recheck(case, [fact])
    if (fact.doubts or fact.rivals) and not fact.doubts.keys() & {"premise", "source"}:
        _judge_again(case, fact)
    match fact.status:
        case "active":
            return Verdict("confirmed", "it is active", [fact.id])
        case "doubted" | "retired" as status:
            return Verdict(status, fact.reason or "", [fact.id])


def _judge_again(case: RequestContext, fact: Fact) -> None:
    claim = placing.restated(case, fact)
    support = SupportAnswer(verdict="supported", score=fact.support, judge="code")
    if precedence.is_unproven(fact):
        try:
            support = check_support(case, claim)
        except Rejected as refusal:
            # With every premise in doubt no judge was asked, and doubt never destroys.
            asked = fact.references or all(p.status == "active" for p in claim.premises)
            if asked and not fact.stands:
                fact_edits.retract(case.changes, fact, f"judged again: {refusal}")
            return
    if support.sure:
        placing.place(case, fact, support)


def retract(case: RequestContext) -> Verdict:
    fact, actor = case.changes[case.payload["fact"]], case.request.actor
    if (heir := case.changes.heir(fact.id)) is not fact:
        raise Rejected(f"{fact.id} was merged into {heir.id}; retract that one", heir.id)
    if fact.status == "retired":
        return Verdict("retired", "it was already retired", [fact.id])
    if case.payload.get("if_version") not in (None, fact.version):
        raise Rejected(f"{fact.id} has changed, and is at version {fact.version}", fact.id)
    why = one_line(case.payload["reason"])
    fact_edits.retract(case.changes, fact, f"retracted by {actor}: {why}")
    _cite_the_admin(case, fact, f"retracted by {actor}", why, "against")
    case.note(STEP, retracted=fact.id, by=actor, reason=why)
    return Verdict("retired", f"retracted by {actor}: {why}", [fact.id])


def revert(case: RequestContext) -> Verdict:
    fact, actor = case.changes[case.payload["fact"]], case.request.actor
    was_retired = fact.status == "retired"
    wanted = _wanted(fact, case.payload.get("version"))
    if wanted.text == fact.text and not was_retired:
        raise Rejected(f"{fact.id} already says what version {wanted.version} said", fact.id)
    heir, merged = _last_heir(case, fact), fact.merged
    fact_edits.restore(case.changes, fact, wanted.text, case.request.id)
    _cite_the_admin(case, fact, f"restored by {actor}", wanted.text, "current")
    fact.support, fact.checked_at = 1, now()
    disputed = []
    if heir and merged:
        # A merge is undone for good.
        case.changes.mark_distinct(fact, heir)
    elif heir:
        fact_edits.ask_about(fact, heir)
        heir.doubts["disputed"] = f"disputed by {fact.id}: {actor} restored it"
        disputed.append(heir.id)

    why = one_line(case.payload.get("reason") or "")
    case.note(STEP, restored=fact.id, version=wanted.version, by=actor)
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
    case: RequestContext, fact: Fact, ref: str, text: str, state: ReferenceState
) -> None:
    """The decision is dated evidence, so nothing that was seen before it can undo it."""
    fact.cite(
        Reference(
            kind="user",
            ref=ref,
            text=text,
            observed_at=case.request.created_at,
            version=fact.version,
            support=1,
            state=state,
        )
    )


def _last_heir(case: RequestContext, fact: Fact) -> Fact | None:
    heir = fact
    while heir.replaced_by:
        heir = case.changes[heir.replaced_by]
    return None if heir is fact or heir.status == "retired" else heir


def purge(_: RequestContext) -> Verdict:
    """Only a record that lost its outcome gets here, as when it is sent back to be judged."""
    raise Rejected("a purge's text is not kept, so it cannot be repeated; run `wikifact purge`")
