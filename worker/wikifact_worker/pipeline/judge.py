"""Step 3: is the claim supported, and what does it do to each fact in its scope?"""

from dataclasses import dataclass, field, replace
from typing import Literal

from wikifact.domain.facts import Fact
from wikifact.domain.text import same_words
from wikifact_worker.judges.questions import SupportAnswer, Withdraws
from wikifact_worker.pipeline import grounds, standing
from wikifact_worker.pipeline.case import Case, Outdated, Rejected
from wikifact_worker.pipeline.claim import Claim
from wikifact_worker.pipeline.relation import Relations, relate_all
from wikifact_worker.pipeline.scope_match import Scope

STEP = "judge"
# covered: the target already says more, and nothing changes. hold: kept as unverified.
Action = Literal["create", "confirm", "covered", "refine", "correct", "restore", "retract", "hold"]


@dataclass
class Ruling:
    claim: Claim
    support: SupportAnswer
    action: Action = "create"
    target: Fact | None = None
    # What becomes of the other facts in scope.
    wrong: list[Fact] = field(default_factory=list)
    duplicates: list[Fact] = field(default_factory=list)
    disputed: list[tuple[Fact, str]] = field(default_factory=list)
    compatible: list[Fact] = field(default_factory=list)
    blind: bool = False


def judge(case: Case, claim: Claim, scope: Scope, support: SupportAnswer | None = None) -> Ruling:
    claim = grounds.without_spent_evidence(case, claim)
    ruling = Ruling(
        claim, support or grounds.support(case, claim, scope.matches), blind=scope.blind
    )
    if claim.retracts:
        return _retraction(case, ruling, claim.retracts)
    relations = relate_all(case, claim, scope)
    if ruling.support.sure:
        ruling.compatible = scope.others + _with(relations, "unrelated")
        _weigh_contradictions(case, ruling, relations)
        _choose_target(case, ruling, relations)
        _check_for_circles(case, ruling)
    return ruling if ruling.support.sure else _unverified(ruling, relations)


def _with(relations: Relations, *kinds: str, retired: bool = False) -> list[Fact]:
    return [
        fact
        for fact, answer in relations
        if answer.sure and answer.relation in kinds and (fact.status == "retired") == retired
    ]


def _weigh_contradictions(case: Case, ruling: Ruling, relations: Relations) -> None:
    claim = ruling.claim
    for fact, answer in relations:
        if answer.relation != "contradict" or fact.status == "retired":
            continue
        if "unverified" in fact.doubts:
            if answer.sure and not standing.too_old(claim, fact):
                ruling.wrong.append(fact)
        elif age := standing.too_old(claim, fact):
            if answer.sure:
                raise Outdated(age, fact.id)
            ruling.support = replace(ruling.support, sure=False, reason=age)
        elif not answer.sure:
            if not _freshly_supports_rival(claim, fact, relations):
                ruling.disputed.append((fact, "they may contradict each other"))
        elif bar := standing.only_disputes(claim, fact, case.settings):
            ruling.disputed.append((fact, bar))
        else:
            ruling.wrong.append(fact)
    # A claim that repeats a fact gives no news about what was inferred from that fact.
    _spare_dependents(case, ruling, _with(relations, "repeat"))
    ruling.wrong.sort(key=lambda f: (f is not claim.corrects, bool(f.premises), f.created_at))
    # What rests on the corrected fact is for the dependents step to judge.
    _spare_dependents(case, ruling, ruling.wrong[:1])
    spared = ruling.wrong[standing.MAX_RETIRED :]
    ruling.disputed += [(fact, "one claim may not retire so many facts") for fact in spared]
    del ruling.wrong[standing.MAX_RETIRED :]


def _spare_dependents(case: Case, ruling: Ruling, roots: list[Fact]) -> None:
    if roots and (ruling.wrong or ruling.disputed):
        resting = case.changes.downstream(roots).keys() - {root.id for root in roots}
        resting -= {ruling.claim.corrects.id} if ruling.claim.corrects else set()
        ruling.wrong = [fact for fact in ruling.wrong if fact.id not in resting]
        ruling.disputed = [(fact, why) for fact, why in ruling.disputed if fact.id not in resting]


def _freshly_supports_rival(claim: Claim, fact: Fact, relations: Relations) -> bool:
    """The same uncertain conflict must not put a fact back in doubt, or it has no way out."""
    repeated = _with(relations, "repeat", "refine")
    return claim.fresh and any(rival.id in fact.rivals for rival in repeated)


def _choose_target(case: Case, ruling: Ruling, relations: Relations) -> None:
    relations = _without_inferences(case, ruling, relations)
    repeats = sorted(_with(relations, "repeat"), key=lambda fact: fact.created_at)
    covering = [fact for fact in _with(relations, "covered") if fact.status == "active"]
    if ruling.wrong and not (repeats and repeats[0].created_at < ruling.wrong[0].created_at):
        ruling.action, ruling.target = "correct", ruling.wrong.pop(0)
        ruling.duplicates = repeats
    elif repeats:
        ruling.action, ruling.target = "confirm", repeats[0]
        ruling.duplicates = [
            other
            for other in repeats[1:]
            if (answer := grounds.relate(case, repeats[0].text, other.text)).sure
            and answer.relation in ("repeat", "covered")
        ]
    elif ruling.disputed:
        ruling.action = "create"
    elif refined := _with(relations, "refine"):
        ruling.action, ruling.target = "refine", refined[0]
    elif covering:
        ruling.action, ruling.target = "covered", covering[0]
    elif returning := _with(relations, "repeat", "refine", retired=True):
        ruling.action, ruling.target = "restore", _returnable(ruling.claim, returning[0])
    del ruling.duplicates[standing.MAX_RETIRED - len(ruling.wrong) :]


def _without_inferences(case: Case, ruling: Ruling, relations: Relations) -> Relations:
    """A claim about a fact also resembles what was inferred from it, which must not be merged."""
    if not any(fact.premises for fact, _ in relations):
        return relations
    identical = [fact for fact, _ in relations if same_words(fact.text, ruling.claim.text)]
    alike = _with(relations, "repeat") + _with(relations, "repeat", retired=True)
    roots = identical or [fact for fact in alike if not fact.premises]
    resting = case.changes.downstream([*roots, *ruling.wrong])
    return [(f, answer) for f, answer in relations if f in identical or f.id not in resting]


def _returnable(claim: Claim, fact: Fact) -> Fact:
    if age := standing.too_old(claim, fact):
        raise Rejected(age, fact.id)
    if not claim.evidence and all(premise.id in fact.premises for premise in claim.premises):
        raise Rejected(f"{fact.id} was retired, and returns only with new evidence", fact.id)
    return fact


def _check_for_circles(case: Case, ruling: Ruling) -> None:
    touched = [fact for fact in (ruling.target, *ruling.wrong, *ruling.duplicates) if fact]
    sound = grounds.without_circular_premises(case, ruling.claim, touched)
    if len(sound.premises) < len(ruling.claim.premises) and ruling.support.sure:
        if sound.fresh and not (sound.evidence or sound.premises) and ruling.action == "confirm":
            raise Rejected("it only repeats a fact that it rests on; state what follows from that")
        ruling.claim = sound
        if sound.fresh:
            ruling.support = grounds.support(case, sound)


def _unverified(ruling: Ruling, relations: Relations) -> Ruling:
    """An unverified claim is kept once, and touches no other fact."""
    held = None
    for fact in _with(relations, "repeat", "covered") + _with(relations, "repeat", retired=True):
        if "unverified" not in fact.doubts:
            raise Rejected(
                f"{fact.id} ({fact.status}) already says this, and the evidence does not clearly"
                " confirm it; quote the lines that state it",
                fact.id,
            )
        held = held or fact
    return Ruling(ruling.claim, ruling.support, "hold", held, blind=ruling.blind)


def _retraction(case: Case, ruling: Ruling, fact: Fact) -> Ruling:
    claim = ruling.claim
    if not ruling.support.sure:
        raise Rejected(
            "a retraction needs evidence that clearly shows its reason; quote the lines that do",
            fact.id,
        )
    if fact.status == "retired":
        return replace(ruling, action="retract", target=fact)
    answer = case.ask(STEP, Withdraws(fact.text, claim.text))
    if answer.sure and not answer.yes:
        raise Rejected(f"the claim does not say why {fact.id} no longer holds", fact.id)
    if age := standing.too_old(claim, fact):
        raise Rejected(age, fact.id)
    bar = standing.only_disputes(replace(claim, corrects=fact), fact, case.settings)
    if answer.sure and not bar:
        return replace(ruling, action="retract", target=fact)
    return replace(ruling, disputed=[(fact, bar or "it may be a reason to retract")])
