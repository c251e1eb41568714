"""Step 4: word the new version, lint it, and put the ruling into the change set."""

from wikifact.domain import inventions, precedence
from wikifact.domain.facts import Cause, Fact, Reference, ReferenceState
from wikifact.domain.ids import new_fact_id
from wikifact.domain.requests import Outcome, Verdict
from wikifact.domain.text import one_line
from wikifact_worker.judges.questions import Draft
from wikifact_worker.pipeline import edits, lint
from wikifact_worker.pipeline.case import Case
from wikifact_worker.pipeline.judge import Action, Ruling

STEP = "draft"
_CAUSES: dict[Action, Cause] = {"refine": "refined", "correct": "corrected", "restore": "restored"}
_VERDICTS: dict[Action, tuple[Outcome, str]] = {
    "create": ("created", "the evidence supports it"),
    "confirm": ("confirmed", "the wiki already held this"),
    "refine": ("refined", "it adds detail to the fact, which has a new version"),
    "correct": ("corrected", "it replaces what the fact said, which stays in its history"),
    "restore": ("created", "the retired fact returns on new evidence"),
}


def draft(case: Case, ruling: Ruling) -> Verdict:
    target = ruling.target
    if target and ruling.action == "retract":
        return _retract(case, ruling, target)
    if target and ruling.action == "covered":
        return Verdict("confirmed", "the fact already says this; nothing was added", [target.id])
    was_trusted = target is not None and target.status == "active" and ruling.action == "confirm"
    was_held = target is not None and precedence.is_held(target) and ruling.action == "confirm"
    fact = _revise(case, ruling, target) if target else _new_fact(case, ruling)
    _ground(case, ruling, fact)
    _settle_neighbours(case, ruling, fact)
    if not was_trusted:
        fact.claimed_by(ruling.claim.conversation)
        if not ruling.support.sure:
            fact.doubts["unverified"] = precedence.HELD if was_held else "unverified"
        elif ruling.held or (was_held and _is_outranked(case, fact, ruling)):
            fact.doubts["unverified"] = precedence.HELD
    return _verdict(ruling, fact)


def _is_outranked(case: Case, fact: Fact, ruling: Ruling) -> bool:
    """To send a held claim again is no answer to its question with a standing fact."""
    rivals = case.changes.load(sorted(fact.rivals))
    return not ruling.claim.stands and any(rival.stands for rival in rivals)


def _verdict(ruling: Ruling, fact: Fact) -> Verdict:
    outcome, reason = _VERDICTS[ruling.action]
    if ruling.wrong:
        outcome = "corrected"
        reason += f"; retired as wrong: {', '.join(wrong.id for wrong in ruling.wrong)}"
    if not ruling.support.sure:
        outcome, reason = "doubted", _could_not_tell(ruling)
    elif fact.doubts:
        outcome, reason = "doubted", "kept as unverified" if ruling.held else fact.reason or ""
    reason += "".join(f"; a question is open with {rival.id}: {why}" for rival, why in ruling.asked)
    return Verdict(outcome, reason, [fact.id, *(rival.id for rival, _ in ruling.asked)])


def _could_not_tell(ruling: Ruling) -> str:
    what = "the evidence shows it" if ruling.claim.evidence else "it follows from its premises"
    detail = ruling.support.reason.strip()
    said = f" ({detail.rstrip('.')})" if detail and "could not tell" not in detail.lower() else ""
    return (
        f"kept as unverified: the judge could not tell whether {what}{said};"
        " another reader will be asked, or a clearer quote settles it"
    )


def _new_fact(case: Case, ruling: Ruling) -> Fact:
    fact = Fact(new_fact_id(), checked_at=ruling.claim.arrived_at)
    _add_version(case, ruling, fact, ruling.claim.text, "created")
    case.changes.add(fact)
    return fact


def _revise(case: Case, ruling: Ruling, fact: Fact) -> Fact:
    if ruling.action == "confirm":
        return fact
    text = _wording(case, ruling, fact)
    if ruling.action == "refine":
        edits.carry_dependents(case.changes, fact, fact.text, text)
    else:
        fact.spend_evidence("replaced")
        fact.premises, fact.support = {}, 0
        fact.retirement = fact.replaced_by = None
        edits.drop_rivals(case.changes, fact)
    _add_version(case, ruling, fact, text, _CAUSES[ruling.action])
    return fact


def _wording(case: Case, ruling: Ruling, fact: Fact) -> str:
    claim = ruling.claim
    # A stored wording is what readers were shown, and an unverified one is what they will be.
    if ruling.action == "restore" or not (claim.fresh and ruling.support.sure):
        return claim.text
    text = one_line(case.ask(STEP, Draft(claim.text, fact.text)).text)
    quotes = [piece.text for piece in claim.evidence]
    if text != claim.text and (problem := lint.draft_problem(text, claim.text, fact.text, quotes)):
        case.note(STEP, kept_the_claim=problem)
        return claim.text
    return text


def _add_version(case: Case, ruling: Ruling, fact: Fact, text: str, cause: Cause) -> None:
    fact.add_version(text, cause, case.request.id, learned_from=ruling.claim.learned_from)
    fact.rematch = ruling.blind


def _ground(case: Case, ruling: Ruling, fact: Fact) -> None:
    """Rest the fact on the claim's grounds, which clears the doubts that they answer."""
    claim = ruling.claim
    _cite(ruling, fact, "current")
    fact.support = max(fact.support, ruling.support.score)
    fact.checked_at = max(fact.checked_at, claim.arrived_at)
    if not claim.fresh and ruling.action == "confirm":
        fact.doubts = {d: why for d, why in fact.doubts.items() if d in ("source", "premise")}
        return
    if "source" in fact.doubts:
        fact.spend_evidence("replaced", of=("vanished",))
    fact.doubts, fact.recheck, fact.open_change = {}, None, None
    if inventions.is_invented(fact):
        fact.doubts["source"] = "its quote was never in its file"
    premises = case.changes.load(list(fact.premises))
    intact = [p for p in premises if p.status == "active" and fact.premises[p.id] == p.text]
    # A fact that stands on quotes of its own does not come to depend on a later inference.
    added = [] if fact.references and not claim.evidence else claim.premises
    fact.premises = {
        p.id: p.text for p in [*intact, *added] if p.status != "retired" and p is not fact
    }


def _cite(ruling: Ruling, fact: Fact, state: ReferenceState) -> None:
    for piece in inventions.worth_citing(ruling.claim, fact):
        held = {"version": fact.version, "support": ruling.support.score, "state": state}
        seen = {"observed_at": ruling.claim.seen_at(piece)}
        fact.cite(Reference(**piece.model_dump() | held | seen))


def _settle_neighbours(case: Case, ruling: Ruling, fact: Fact) -> None:
    for wrong in ruling.wrong:
        edits.supersede(case.changes, wrong, fact)
    for duplicate in ruling.duplicates:
        edits.merge(case.changes, duplicate, fact)
    for other in ruling.compatible:
        edits.reconcile(fact, other)
        case.changes.mark_distinct(fact, other)
    for rival, _ in ruling.asked:
        edits.ask_about(fact, rival)


def _retract(case: Case, ruling: Ruling, fact: Fact) -> Verdict:
    if fact.status == "retired":
        return Verdict("retired", "it was already retired", [fact.id])
    edits.retract(case.changes, fact, f"retracted: {ruling.claim.text}")
    _cite(ruling, fact, "against")
    return Verdict("retired", "the fact is retracted, and stays in the history", [fact.id])
