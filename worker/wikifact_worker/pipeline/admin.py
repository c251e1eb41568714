"""Requests that bring no claim: keep and rejudge."""

from wikifact.domain import precedence
from wikifact.domain.facts import Fact
from wikifact.domain.requests import Part, Verdict
from wikifact.domain.text import now
from wikifact.store import facts
from wikifact_worker.judges.questions import SupportAnswer
from wikifact_worker.pipeline import dependents, edits, grounds, placing
from wikifact_worker.pipeline.case import Case, Rejected


def keep(case: Case) -> Verdict:
    """An admin settles a doubt, with no judge."""
    fact, both = case.changes[case.payload["fact"]], case.payload["keep"] == "both"
    if fact.status == "retired":
        raise Rejected(f"{fact.id} is retired; submit it again with new evidence", fact.id)
    rivals = case.changes.load(sorted(fact.rivals))
    for rival in rivals:
        if both:
            edits.reconcile(fact, rival)
            case.changes.mark_distinct(fact, rival)
            edits.release(rival)
        else:
            edits.supersede(case.changes, rival, fact, f"an admin kept {fact.id} instead")
    premises = case.changes.load(list(fact.premises))
    fact.premises = {premise.id: premise.text for premise in premises if premise.status == "active"}
    fact.doubts, fact.recheck, fact.open_change, fact.checked_at = {}, None, None, now()
    others = ", ".join(rival.id for rival in rivals)
    also = f", and {'kept' if both else 'retired'} {others}" if rivals else ""
    return Verdict("confirmed", f"an admin kept this fact{also}", [fact.id])


def rejudge(case: Case) -> Verdict:
    doubted = case.changes.load(facts.doubted(case.db, case.changes.wiki.id))
    parts = [Part("review", {"fact": fact.id, "claim": fact.text}) for fact in doubted]
    return Verdict("split", f"doubted facts judged again: {len(parts)}", parts=parts)


def review(case: Case) -> Verdict:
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


def _judge_again(case: Case, fact: Fact) -> None:
    claim = placing.restated(case, fact)
    support = SupportAnswer(verdict="supported", score=fact.support, judge="code")
    if precedence.is_unproven(fact):
        try:
            support = grounds.support(case, claim)
        except Rejected as refusal:
            # With every premise in doubt no judge was asked, and doubt never destroys.
            asked = fact.references or all(p.status == "active" for p in claim.premises)
            if asked and not fact.stands:
                edits.retract(case.changes, fact, f"judged again: {refusal}")
            return
    if support.sure:
        placing.place(case, fact, support)
