"""Step 5: re-check whatever rests on a changed fact.

Everything downstream is marked as doubted first, and is made active again premises first. So a
cycle cannot support itself, and a commit in the middle of a long cascade leaves nothing active
that has not been checked.
"""

from collections import deque
from collections.abc import Collection

from wikifact.domain.claim import Claim
from wikifact.domain.confidence import reweigh
from wikifact.domain.facts import Fact
from wikifact.domain.fields import now
from wikifact.domain.questions import premise_diff
from wikifact.store import facts
from wikifact.store.changes import ChangeSet
from wikifact_worker.context import RequestContext
from wikifact_worker.judges.questions import PremiseChange, StillFollows, Support

STEP = "dependents"
QUESTIONS_A_COMMIT = 8
_FACTS_A_CHUNK = 50
_BACK_OF_THE_LINE = 2**31 - 1


def dependents(context: RequestContext) -> None:
    cascade(context, _shaken(context.changes))


def cascade(context: RequestContext, shaken: list[Fact]) -> None:
    changes = context.changes
    marked = {fact.id: fact for fact in shaken}
    marked |= changes.downstream([fact for fact in shaken if fact.status == "active"])
    line = _premises_first(marked)
    for place, fact in enumerate(line):
        mark(fact, place)
    recheck(context, line)


def resume(context: RequestContext) -> bool:
    """Re-check the next chunk of a cascade, and return whether there was one."""
    waiting = facts.to_recheck(context.db, context.wiki_id, _FACTS_A_CHUNK)
    if waiting:
        recheck(context, context.changes.load(waiting))
    return bool(waiting)


def mark(fact: Fact, place: int = _BACK_OF_THE_LINE) -> None:
    fact.recheck = place
    fact.doubts["premise"] = "a premise changed; waiting to be re-checked"


def _shaken(changes: ChangeSet) -> list[Fact]:
    """The live facts that have a premise whose wording or status has just changed."""
    affected: dict[str, Fact] = {}
    for fact in changes.changed():
        before = changes.before.get(fact.id)
        if before and (before.status, before.text) != (fact.status, fact.text):
            affected |= {dependent.id: dependent for dependent in changes.dependents(fact)}
        if before and any(before.premises.get(p) != said for p, said in fact.premises.items()):
            affected[fact.id] = fact
    changes.load({premise for fact in affected.values() for premise in fact.premises})
    return [
        fact
        for fact in affected.values()
        if fact.status != "retired" and ("premise" in fact.doubts or _moved(changes, fact))
    ]


def _moved(changes: ChangeSet, fact: Fact) -> list[Fact]:
    return [
        premise
        for premise in changes.load(list(fact.premises))
        if premise.status != "active" or premise.text != fact.premises[premise.id]
    ]


def _premises_first(marked: dict[str, Fact]) -> list[Fact]:
    """A depth-first post-order, which unlike a topological sort allows cycles."""
    line: list[Fact] = []
    unvisited = dict(marked)
    while unvisited:
        _, start = unvisited.popitem()
        path = [(start, iter(start.premises))]
        while path:
            fact, premises = path[-1]
            if premise := next((unvisited.pop(p) for p in premises if p in unvisited), None):
                path.append((premise, iter(premise.premises)))
            else:
                line.append(fact)
                path.pop()
    return line


def recheck(context: RequestContext, line: Collection[Fact]) -> None:
    """Settle as many of the line as one commit's questions allow, and reweigh what changed."""
    changes = context.changes
    resting_on = changes.resting_on(line)
    changes.load({premise for fact in line for premise in fact.premises})
    waiting = deque(line)
    budget = len(context.answers) + QUESTIONS_A_COMMIT
    while waiting and len(context.answers) < budget:
        fact = waiting.popleft()
        _settle(context, fact)
        for dependent in resting_on.get(fact.id, []) if fact.status == "active" else ():
            if "premise" in dependent.doubts and dependent.recheck is None:
                mark(dependent)
                waiting.append(dependent)
    changed = {fact.id: fact for fact in changes.changed()}
    affected = changed | changes.downstream(changed.values())
    changes.load({premise for fact in affected.values() for premise in fact.premises})
    reweigh(affected.values(), changes.known)


def _settle(context: RequestContext, fact: Fact) -> None:
    fact.recheck = None
    premises = context.changes.load(list(fact.premises))
    moved = _moved(context.changes, fact)
    if moved and not _still_follows(context, fact, premises, moved):
        if not fact.stands:
            fates = ", ".join(f"{premise.id} {_fate(premise)}" for premise in moved[:3])
            fact.doubts["premise"] = f"its premise {fates}"
            return
        _ask_instead(context, fact, moved)
    fact.doubts.pop("premise", None)
    fact.premises = {p.id: p.text for p in premises if p.status != "retired"}
    if moved and not (fact.stands or fact.waits):
        fact.checked_at = now()


def _ask_instead(context: RequestContext, fact: Fact, moved: list[Fact]) -> None:
    """A quote that stands protects its fact from the judge, so at most a question opens."""
    # A premise that is only doubted has a question of its own.
    changed = [p for p in moved if p.status == "retired" or p.text != fact.premises[p.id]]
    if changed:
        own = tuple(Claim.restating(fact, []).evidence)
        answer = context.ask(STEP, Support(fact.text, own))
        if not (answer.sure and answer.verdict == "supported"):
            fact.open_change = premise_diff(fact, changed)


def _still_follows(
    context: RequestContext, fact: Fact, premises: list[Fact], moved: list[Fact]
) -> bool:
    if all(premise.status != "active" for premise in premises):
        return False
    question = StillFollows(
        fact.text,
        unchanged=tuple(p.text for p in premises if all(p is not other for other in moved)),
        changes=tuple(
            PremiseChange(fact.premises[p.id], p.text if p.status == "active" else None)
            for p in moved
        ),
    )
    answer = context.ask(STEP, question)
    return answer.yes and answer.sure


def _fate(premise: Fact) -> str:
    return {"active": "changed", "doubted": "is doubted", "retired": "was retired"}[premise.status]
