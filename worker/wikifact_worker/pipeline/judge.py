"""Step 3: is the claim supported, and what does it do to each fact in its scope?"""

from dataclasses import dataclass, field, replace
from typing import Literal

from wikifact.domain import precedence, rewrites
from wikifact.domain.claim import Claim
from wikifact.domain.facts import Fact
from wikifact.domain.fields import same_words
from wikifact.domain.masks import CANNOT_COMPARE, hides_a_value
from wikifact.domain.precedence import MAX_RETIRED, Basis
from wikifact.store import questions
from wikifact_worker.context import Outdated, Rejected, RequestContext
from wikifact_worker.judges.questions import SupportAnswer, Withdraws
from wikifact_worker.pipeline import support
from wikifact_worker.pipeline.relation import Kind, Relation, only_asking, relate_all
from wikifact_worker.pipeline.scope_match import Scope
from wikifact_worker.pipeline.support import check_support, without_spent_evidence

STEP = "judge"
# covered: the target already says as much, and nothing changes.
Action = Literal["create", "confirm", "covered", "refine", "correct", "restore", "retract"]
_MOST_ASKED = 3
_FIRST: tuple[Basis, ...] = ("submitter", "source", "sure judge", "unsure judge")


@dataclass
class Ruling:
    claim: Claim
    support: SupportAnswer
    action: Action = "create"
    target: Fact | None = None
    # What becomes of the other facts in scope.
    wrong: list[Fact] = field(default_factory=list)
    duplicates: list[Fact] = field(default_factory=list)
    asked: list[tuple[Fact, str]] = field(default_factory=list)
    compatible: list[Fact] = field(default_factory=list)
    # Supported, but unverified until its questions are answered.
    held: bool = False
    blind: bool = False


def judge(
    context: RequestContext,
    claim: Claim,
    scope: Scope,
    support: SupportAnswer | None = None,
    *,
    trusting: bool = True,
) -> Ruling:
    """Without `trusting`, whatever only the judge would replace is asked about."""
    if claim.retracts and precedence.retracts_freely(claim.retracts):
        gone = SupportAnswer(verdict="supported", score=1, judge="code")
        return Ruling(claim, gone, "retract", claim.retracts)
    claim = without_spent_evidence(context, claim)
    live = [fact for fact in scope.matches if fact.status != "retired"]
    rewritten = [fact for fact in live if rewrites.replaces(claim, fact)]
    edit = precedence.edit_behind(claim, rewritten)
    support = support or check_support(context, claim, scope.matches, edit)
    ruling = Ruling(claim, support, blind=scope.blind)
    if claim.retracts and support.sure:
        return _retraction(context, ruling, claim.retracts)
    relations = only_asking(context, claim, relate_all(context, claim, scope.matches))
    if support.sure:
        relations = _without_answered(
            context, claim, relations if trusting else _untrusted(relations)
        )
        ruling.compatible = scope.others + _with(relations, "unrelated")
        _decide_conflicts(context, ruling, relations)
        _choose_target(context, ruling, relations)
        _check_for_circles(context, ruling)
    ruling = ruling if ruling.support.sure else _unverified(context, ruling, relations, rewritten)
    return _never_confirming_a_mask(context, ruling)


def _never_confirming_a_mask(context: RequestContext, ruling: Ruling) -> Ruling:
    claim, fact = ruling.claim, ruling.target
    agrees = ruling.action in ("confirm", "covered") and claim.fresh and not ruling.wrong
    if not (fact and agrees and hides_a_value(claim.text)):
        return ruling
    defaults = context.default_branches
    is_trusted = ruling.action == "confirm" and ruling.support.sure and not ruling.held
    if is_trusted and precedence.replaces_through_masks(claim, fact, defaults):
        return replace(ruling, action="correct")
    raise Rejected(
        f"it reads as {fact.id} does, but {CANNOT_COMPARE}, so nothing changed;"
        " say where the secret is kept, not what it is",
        fact.id,
    )


def _with(relations: list[Relation], *kinds: Kind, retired: bool = False) -> list[Fact]:
    return [
        one.fact
        for one in relations
        if one.kind in kinds and (one.fact.status == "retired") == retired
    ]


def _untrusted(relations: list[Relation]) -> list[Relation]:
    return [
        replace(one, basis="unsure judge") if one.basis == "sure judge" else one
        for one in relations
    ]


def _without_answered(
    context: RequestContext, claim: Claim, relations: list[Relation]
) -> list[Relation]:
    """A reader's "both" for two versions outlasts the judge's reading of them."""
    repeated = _with(relations, "repeat")
    if not (repeated and _with(relations, "conflict", "alike")):
        return relations
    both = questions.kept_beside(context.db, [fact.id for fact in repeated])
    defaults = context.default_branches

    def is_news(one: Relation) -> bool:
        if not claim.fresh or one.basis not in ("source", "submitter"):
            return False
        return precedence.on_conflict(claim, one.fact, one.basis, defaults).action == "replace"

    return [
        one for one in relations if one.fact.id not in both or one.kind == "repeat" or is_news(one)
    ]


def _decide_conflicts(context: RequestContext, ruling: Ruling, relations: list[Relation]) -> None:
    claim = ruling.claim
    conflicts = [
        one for one in relations if one.kind == "conflict" and one.fact.status != "retired"
    ]
    conflicts.sort(key=lambda c: (_FIRST.index(c.basis), bool(c.fact.premises), c.fact.created_at))
    # A claim that repeats a fact gives no news about what was inferred from that fact.
    repeated = _with(relations, "repeat") if conflicts else []
    spared = _resting_on(context, claim, repeated) | _waiting_for(context, claim, repeated)
    for conflict in conflicts:
        if (fact := conflict.fact).id in spared:
            continue
        decision = precedence.on_conflict(claim, fact, conflict.basis, context.default_branches)
        context.note(
            STEP, fact=fact.id, by=conflict.basis, action=decision.action, why=decision.why
        )
        if decision.action == "replace" and len(ruling.wrong) < MAX_RETIRED:
            # What rests on the corrected fact is for the dependents step to judge.
            spared |= set() if ruling.wrong else _resting_on(context, claim, [fact])
            ruling.wrong.append(fact)
        elif "unverified" in fact.doubts and fact is not claim.corrects:
            # It has a question of its own, and meets this claim once that is answered.
            continue
        elif decision.action == "outdated":
            raise Outdated(decision.why, fact.id)
        else:
            ruling.asked.append((fact, decision.why or "one claim may not retire so many facts"))
            # A mere possibility does not hold back a correction.
            possible = conflict.basis == "unsure judge" and bool(ruling.wrong)
            ruling.held |= decision.action == "hold" and not possible
    if ruling.held:
        ruling.asked += [(fact, "an unverified claim replaces nothing") for fact in ruling.wrong]
        ruling.wrong = []
        # The questions that are kept must include those that the submitter may not answer.
        ruling.asked.sort(key=lambda asked: not asked[0].stands)
    del ruling.asked[_MOST_ASKED:]


def _waiting_for(context: RequestContext, claim: Claim, repeated: list[Fact]) -> set[str]:
    """Held rivals of what the claim repeats. That it still stands is no news to their question."""
    rivals = context.changes.load(sorted({rival for fact in repeated for rival in fact.rivals}))
    defaults = context.default_branches
    return {
        rival.id
        for rival in rivals
        if precedence.is_held(rival)
        and rival is not claim.corrects
        and (not claim.fresh or precedence.is_unmerged(Claim.restating(rival, []), defaults))
    }


def _resting_on(context: RequestContext, claim: Claim, roots: list[Fact]) -> set[str]:
    own = {fact.id for fact in (*roots, claim.corrects) if fact}
    return context.changes.downstream(roots).keys() - own if roots else set()


def _choose_target(context: RequestContext, ruling: Ruling, relations: list[Relation]) -> None:
    relations = _without_inferences(context, ruling, relations)
    claim = ruling.claim
    repeats = sorted(_with(relations, "repeat"), key=lambda fact: fact.created_at)
    covering = [
        fact
        for fact in _with(relations, "covered")
        if fact.status == "active" or same_words(fact.text, claim.text)
    ]
    if ruling.wrong and not (repeats and _comes_first(claim, repeats[0], ruling.wrong[0])):
        ruling.action, ruling.target = "correct", ruling.wrong.pop(0)
        ruling.duplicates = [fact for fact in repeats if precedence.may_absorb(claim.text, fact)]
    elif repeats:
        ruling.action, ruling.target = "confirm", repeats[0]
        ruling.duplicates = [
            other
            for other in repeats[1:]
            if precedence.may_absorb(repeats[0].text, other)
            and (answer := support.relate(context, repeats[0].text, other.text)).sure
            and answer.relation in ("repeat", "covered")
        ]
    elif (refined := _with(relations, "refine")) and not ruling.asked:
        ruling.action, ruling.target = "refine", refined[0]
    elif covering:
        ruling.action, ruling.target = "covered", covering[0]
    elif not ruling.asked and (returning := _with(relations, "repeat", "refine", retired=True)):
        ruling.action, ruling.target = "restore", _returnable(claim, returning[0])
    if ruling.target and ruling.action in ("correct", "confirm") and not ruling.asked:
        # The claim has its place, so a fact that it refines would stay beside it.
        kept = claim.text if ruling.action == "correct" else ruling.target.text
        ruling.duplicates += [
            f for f in _with(relations, "refine") if precedence.may_absorb(kept, f)
        ]
    del ruling.duplicates[MAX_RETIRED - len(ruling.wrong) :]
    if ruling.action == "create" or not claim.fresh:
        alike = [f for f in _with(relations, "alike") if "unverified" not in f.doubts]
        ruling.asked += [(fact, "it may repeat or replace that fact") for fact in alike[:1]]


def _comes_first(claim: Claim, repeated: Fact, wrong: Fact) -> bool:
    """The older fact keeps its id, but a judge's word does not divert a named correction."""
    may_divert = wrong is not claim.corrects or same_words(repeated.text, claim.text)
    return may_divert and repeated.created_at < wrong.created_at


def _without_inferences(
    context: RequestContext, ruling: Ruling, relations: list[Relation]
) -> list[Relation]:
    """A claim about a fact also resembles what was inferred from it, which must not be merged."""
    if not any(one.fact.premises for one in relations):
        return relations
    identical = [one.fact for one in relations if same_words(one.fact.text, ruling.claim.text)]
    alike = _with(relations, "repeat") + _with(relations, "repeat", retired=True)
    roots = identical or [fact for fact in alike if not fact.premises]
    resting = context.changes.downstream([*roots, *ruling.wrong])
    return [one for one in relations if one.fact in identical or one.fact.id not in resting]


def _returnable(claim: Claim, fact: Fact) -> Fact:
    if age := precedence.too_old(claim, fact):
        raise Rejected(age, fact.id)
    if not claim.evidence and all(premise.id in fact.premises for premise in claim.premises):
        raise Rejected(f"{fact.id} was retired, and returns only with new evidence", fact.id)
    return fact


def _check_for_circles(context: RequestContext, ruling: Ruling) -> None:
    touched = [fact for fact in (ruling.target, *ruling.wrong, *ruling.duplicates) if fact]
    sound = support.without_circular_premises(context, ruling.claim, touched)
    if len(sound.premises) < len(ruling.claim.premises) and ruling.support.sure:
        if sound.fresh and not (sound.evidence or sound.premises) and ruling.action == "confirm":
            raise Rejected("it only repeats a fact that it rests on; state what follows from that")
        ruling.claim = sound
        if sound.fresh:
            ruling.support = support.check_support(context, sound)


def _unverified(
    context: RequestContext, ruling: Ruling, relations: list[Relation], rewritten: list[Fact]
) -> Ruling:
    """An unverified claim is kept once, and touches no fact that is, or was, verified."""
    kept = Ruling(ruling.claim, ruling.support, blind=ruling.blind)
    for fact in _with(relations, "repeat", "covered"):
        if fact.status == "active" or (fact.doubts.keys() & {"premise", "disputed"}):
            return replace(kept, action="covered", target=fact)
    if repeats := _with(relations, "repeat"):
        return replace(kept, action="confirm", target=repeats[0])
    defaults = context.default_branches
    for fact in rewritten:
        decision = precedence.on_conflict(ruling.claim, fact, "source", defaults)
        if "unverified" in fact.doubts and decision.action == "replace":
            return replace(kept, action="correct", target=fact)
    return kept


def _retraction(context: RequestContext, ruling: Ruling, fact: Fact) -> Ruling:
    claim = ruling.claim
    if fact.status == "retired":
        return replace(ruling, action="retract", target=fact)
    answer = context.ask(STEP, Withdraws(fact.text, claim.text))
    if answer.sure and not answer.yes:
        raise Rejected(f"the claim does not say why {fact.id} no longer holds", fact.id)
    basis: Basis = "submitter" if answer.sure else "unsure judge"
    decision = precedence.on_conflict(claim, fact, basis, context.default_branches)
    if decision.action == "outdated":
        raise Rejected(decision.why, fact.id)
    if decision.action == "replace":
        return replace(ruling, action="retract", target=fact)
    return replace(ruling, asked=[(fact, decision.why)], held=decision.action == "hold")
