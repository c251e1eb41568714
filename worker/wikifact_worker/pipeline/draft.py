"""Step 4: word the new version, check that wording, and put the ruling into the change set."""

import re
from collections.abc import Iterable

from wikifact.domain import limits, precedence
from wikifact.domain.facts import Cause, Fact, Reference, ReferenceState
from wikifact.domain.fields import one_line
from wikifact.domain.ids import new_fact_id
from wikifact.domain.requests import Outcome, Verdict
from wikifact.text.terms import content_words, terms
from wikifact.text.wording import numbers
from wikifact_worker import fact_edits
from wikifact_worker.context import RequestContext
from wikifact_worker.judges.questions import Reword
from wikifact_worker.pipeline.judge import Action, Ruling

_NAME = re.compile(r"\w+(?:[_./:]\w+)+|(?<=\s)[A-Z]\w+")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without)\b|n['’]t\b", re.IGNORECASE)

STEP = "draft"
_CAUSES: dict[Action, Cause] = {"refine": "refined", "correct": "corrected", "restore": "restored"}
_VERDICTS: dict[Action, tuple[Outcome, str]] = {
    "create": ("created", "the evidence supports it"),
    "confirm": ("confirmed", "the wiki already held this"),
    "refine": ("refined", "it adds detail to the fact, which has a new version"),
    "correct": ("corrected", "it replaces what the fact said, which stays in its history"),
    "restore": ("created", "the retired fact returns on new evidence"),
}


def draft(context: RequestContext, ruling: Ruling) -> Verdict:
    target = ruling.target
    if target and ruling.action == "retract":
        return _retract(context, ruling, target)
    if target and ruling.action == "covered":
        return Verdict("confirmed", "the fact already says this; nothing was added", [target.id])
    was_trusted = target is not None and target.status == "active" and ruling.action == "confirm"
    was_held = target is not None and precedence.is_held(target) and ruling.action == "confirm"
    fact = _revise(context, ruling, target) if target else _new_fact(context, ruling)
    _rest_on_claim(context, ruling, fact)
    _settle_neighbours(context, ruling, fact)
    if not was_trusted:
        fact.claimed_by(ruling.claim.conversation)
        if not ruling.support.sure:
            fact.doubts["unverified"] = precedence.HELD if was_held else "unverified"
        elif ruling.held or (was_held and _is_outranked(context, fact, ruling)):
            fact.doubts["unverified"] = precedence.HELD
    return _verdict(ruling, fact)


def _is_outranked(context: RequestContext, fact: Fact, ruling: Ruling) -> bool:
    """To send a held claim again is no answer to its question with a fact that stands."""
    rivals = context.changes.load(sorted(fact.rivals))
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


def _new_fact(context: RequestContext, ruling: Ruling) -> Fact:
    fact = Fact(new_fact_id(), checked_at=ruling.claim.arrived_at, scope=ruling.claim.scope)
    _add_version(context, ruling, fact, ruling.claim.text, "created")
    context.changes.add(fact)
    return fact


def _revise(context: RequestContext, ruling: Ruling, fact: Fact) -> Fact:
    if ruling.action == "confirm":
        return fact
    text = _wording(context, ruling, fact)
    if ruling.action == "refine":
        fact_edits.carry_dependents(context.changes, fact, fact.text, text)
    else:
        fact.spend_evidence("replaced")
        fact.premises, fact.support = {}, 0
        fact.retirement = fact.replaced_by = None
        fact_edits.drop_rivals(context.changes, fact)
    _add_version(context, ruling, fact, text, _CAUSES[ruling.action])
    return fact


def _wording(context: RequestContext, ruling: Ruling, fact: Fact) -> str:
    claim = ruling.claim
    # A stored wording is what readers were shown, and an unverified one is what they will be.
    if ruling.action == "restore" or not (claim.fresh and ruling.support.sure):
        return claim.text
    text = one_line(context.ask(STEP, Reword(claim.text, fact.text)).text)
    quotes = [piece.text for piece in claim.evidence]
    if text != claim.text and (problem := draft_problem(text, claim.text, fact.text, quotes)):
        context.note(STEP, kept_the_claim=problem)
        return claim.text
    return text


def _add_version(
    context: RequestContext, ruling: Ruling, fact: Fact, text: str, cause: Cause
) -> None:
    fact.add_version(text, cause, context.request.id, learned_from=ruling.claim.learned_from)
    fact.rematch = ruling.blind


def _rest_on_claim(context: RequestContext, ruling: Ruling, fact: Fact) -> None:
    """Rest the fact on the claim's evidence and premises, clearing the doubts they answer."""
    claim = ruling.claim
    if not _cite(ruling, fact, "current"):
        return
    fact.support = max(fact.support, ruling.support.score)
    # Where a quote stands, this is the date of a check.
    if not fact.stands or any(piece.checked for piece in claim.evidence):
        fact.checked_at = max(fact.checked_at, claim.arrived_at)
    if not claim.fresh and ruling.action == "confirm":
        fact.doubts = {d: why for d, why in fact.doubts.items() if d in ("source", "premise")}
        return
    if "source" in fact.doubts:
        fact.spend_evidence("replaced", of=("vanished",))
    fact.doubts, fact.recheck, fact.open_change = {}, None, None
    if precedence.is_invented(fact):
        fact.doubts["source"] = "its quote was never in its file"
    premises = context.changes.load(list(fact.premises))
    intact = [p for p in premises if p.status == "active" and fact.premises[p.id] == p.text]
    # A fact that stands on quotes of its own does not come to depend on a later inference.
    added = [] if fact.references and not claim.evidence else claim.premises
    fact.premises = {
        p.id: p.text for p in [*intact, *added] if p.status != "retired" and p is not fact
    }


def _cite(ruling: Ruling, fact: Fact, state: ReferenceState) -> bool:
    """Return False if a quote has vanished since it was read, so the claim vouches for nothing."""
    fresh = True
    for piece in precedence.worth_citing(ruling.claim, fact):
        held = {"version": fact.version, "support": ruling.support.score, "state": state}
        seen = {"observed_at": ruling.claim.seen_at(piece)}
        fresh &= fact.cite(Reference(**piece.model_dump() | held | seen))
    return fresh


def _settle_neighbours(context: RequestContext, ruling: Ruling, fact: Fact) -> None:
    for wrong in ruling.wrong:
        fact_edits.supersede(context.changes, wrong, fact)
    for duplicate in ruling.duplicates:
        fact_edits.merge(context.changes, duplicate, fact)
    for other in ruling.compatible:
        fact_edits.reconcile(fact, other)
        context.changes.mark_distinct(fact, other)
    for rival, _ in ruling.asked:
        fact_edits.ask_about(fact, rival)


def _retract(context: RequestContext, ruling: Ruling, fact: Fact) -> Verdict:
    if fact.status == "retired":
        return Verdict("retired", "it was already retired", [fact.id])
    fact_edits.retract(context.changes, fact, f"retracted: {ruling.claim.text}")
    _cite(ruling, fact, "against")
    return Verdict("retired", "the fact is retracted, and stays in the history", [fact.id])


def draft_problem(draft: str, claim: str, existing: str, quotes: Iterable[str]) -> str | None:
    allowed = " ".join([claim, *quotes])
    if not 0 < len(draft) <= limits.CLAIM_CHARS:
        return "the draft is empty or too long"
    if numbers(draft) - numbers(allowed):
        return "the draft adds a number"
    named = f"{allowed} {existing}".casefold()
    if any(name.casefold() not in named for name in _NAME.findall(draft)):
        return "the draft adds a name"
    if numbers(claim) - numbers(draft):
        return "the draft drops a value of the claim"
    if bool(_NEGATION.search(claim)) != bool(_NEGATION.search(draft)):
        return "the draft adds or drops a negation"
    # A translation fails these, with no need to know the language.
    if _share(content_words(claim), draft) < 0.75:
        return "the draft does not keep the claim's words"
    if _share(content_words(draft), f"{claim} {existing}") < 0.85:
        return "the draft brings words of its own"
    return None


def _share(words: set[str], text: str) -> float:
    return len(words & set(terms(text))) / len(words) if words else 0
