"""Takes back what a request and its parts changed. No judge has a say, except on dependents.

Dependents come back as they were, and only those for which that is unsafe are re-checked.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from wikifact import render
from wikifact.domain.commands import UndoRequest
from wikifact.domain.facts import Fact
from wikifact.domain.pages import Edit
from wikifact.domain.requests import Outcome, Part, Verdict
from wikifact.domain.undo import take_back
from wikifact.errors import Conflict, InvalidInput
from wikifact.store import undo as undoing
from wikifact.store.changes import ChangeSet
from wikifact.store.page_plans import plan
from wikifact.store.undo import Family
from wikifact.text.plurals import counted
from wikifact_worker import fact_edits
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.handlers import pages
from wikifact_worker.pipeline import dependents

STEP = "undo"
# Cleanup compares a fact with only a few neighbours, and the pairs of a group grow as its square.
_KEPT_APART = 50


def undo(context: RequestContext, command: UndoRequest) -> Verdict:
    family = undoing.family(context.db, command.request)
    is_a_part = context.request.parent_id is not None
    try:
        if not is_a_part:
            undoing.check_undoable(family)
        undoing.check_nothing_rests_on(context.db, family)
        if family.is_large and not is_a_part:
            return _in_parts(family)
        if edit := undoing.page_edit(context.db, context.wiki_id, family):
            pages.commit(context, edit, plan(context.db, context.wiki_id, edit))
    except (Conflict, InvalidInput) as refusal:
        raise Rejected(str(refusal)) from None
    _restore_facts(context, family)
    context.note(STEP, request=family.root.id, by=context.request.actor)
    return _verdict(context.changes, family, edit)


def sum_up(context: RequestContext, command: UndoRequest) -> Verdict | None:
    """Claims are judged between the parts, and may have come to rest on one."""
    if context.request.outcome != "split":
        return None
    undone = command.request
    if refusal := undoing.refused_part(context.db, context.request.id):
        return Verdict("doubted", f"{undone} is only partly undone: {refusal}; then undo it again")
    return Verdict("corrected", f"undid {undone}, part by part")


def _in_parts(family: Family) -> Verdict:
    """Newest first. The last part takes what is left, which is the request's own work."""
    root = family.root.id
    changed = (one.branch for one in reversed(family.in_force) if one.changed_something)
    order = [*dict.fromkeys(branch for branch in changed if branch != root), root]
    parts = [Part(UndoRequest(request=request_id)) for request_id in order]
    return Verdict("split", f"undoing {root} in {counted(len(parts), 'part')}", parts=parts)


def _restore_facts(context: RequestContext, family: Family) -> None:
    changes, undo_id = context.changes, context.request.id
    facts = changes.load(undoing.touched(context.db, family))
    history = undoing.history(context.db, family, [fact.id for fact in facts])
    for fact in facts:
        take_back(fact, history[fact.id], undo_id)
    _make_rivals_mutual(changes, facts)
    if family.root.kind == "cleanup":
        for one, other in _pairs_that_came_apart(changes, facts):
            changes.mark_distinct(one, other)
    dependents.cascade(context, _unsettled(context, family, facts))
    reworded = [fact for fact in facts if fact.version != changes.before[fact.id].version]
    changes.also(partial(undoing.record, context.db, changes.wiki.id, family, undo_id, reworded))


def _make_rivals_mutual(changes: ChangeSet, facts: list[Fact]) -> None:
    for fact in facts:
        before = changes.before[fact.id]
        for rival in changes.load(sorted(fact.rivals | before.rivals)):
            mutual = fact.id in rival.rivals and rival.id in fact.rivals
            if not mutual or "retired" in (fact.status, rival.status):
                fact_edits.reconcile(fact, rival)
        if not fact.rivals:
            fact.doubts.pop("disputed", None)


def _pairs_that_came_apart(changes: ChangeSet, facts: list[Fact]) -> Iterator[tuple[Fact, Fact]]:
    groups: dict[str, list[Fact]] = {}
    for fact in facts:
        heir = before = changes.before[fact.id]
        yield from ((fact, changes[rival]) for rival in before.rivals - fact.rivals)
        while heir.replaced_by and changes[heir.id].status != "retired":
            yield fact, changes[heir.replaced_by]
            heir = changes.before[heir.replaced_by]
        if heir is not before:
            groups.setdefault(heir.id, []).append(fact)
    for group in groups.values():
        yield from combinations(group[:_KEPT_APART], 2)


def _unsettled(context: RequestContext, family: Family, facts: list[Fact]) -> list[Fact]:
    """A dependent is as it was before the request, unless another has changed it or a premise."""
    changes = context.changes
    resting_on = changes.resting_on(facts)
    near = {
        one.id: one
        for fact in facts
        for one in (fact, *resting_on.get(fact.id, []))
        if one.status != "retired" and (one.premises or "premise" in one.doubts)
    }
    premises = changes.load({premise for fact in near.values() for premise in fact.premises})
    history = undoing.history(context.db, family, {*near, *(premise.id for premise in premises)})
    disturbed = {id_ for id_, made in history.items() if any(one.foreign for one in made)}

    def is_unsettled(fact: Fact) -> bool:
        held = changes.load(list(fact.premises))
        broken = any(p.status == "retired" or p.text != fact.premises[p.id] for p in held)
        if disturbed.isdisjoint([fact.id, *fact.premises]):
            return broken and fact.status == "active"
        return broken or "premise" in fact.doubts or any(p.status != "active" for p in held)

    return list(filter(is_unsettled, near.values()))


def _verdict(changes: ChangeSet, family: Family, edit: Edit | None) -> Verdict:
    """One outcome cannot speak for several facts, so the reason says what became of each."""
    fates: dict[str, list[str]] = {}
    gone, back = [], []
    for fact in changes.changed():
        before = changes.before[fact.id]
        fates.setdefault(_fate(before, fact), []).append(fact.id)
        if fact.status == "retired" and before.status != "retired":
            gone.append(fact.id)
        elif fact.status != "retired" and (before.status == "retired" or before.text != fact.text):
            back.append(fact.id)
    done = [f"{fate}: {render.some(ids)}" for fate, ids in sorted(fates.items())]
    done += [f"pages put back: {len(edit.changes):,}"] if edit else []
    outcome: Outcome = "retired" if gone and not back else "corrected"
    ids = list(dict.fromkeys([*back, *gone, *(fact.id for fact in changes.changed())]))
    return Verdict(outcome, "; ".join([f"undid {family.root.id}", *done]), ids)


def _fate(before: Fact, fact: Fact) -> str:
    if before.status == "retired" != fact.status:
        return f"brought back as {fact.status}"
    if fact.status != "retired" and before.text != fact.text:
        return f"{fact.status} in its earlier wording"
    return f"{'still' if before.status == fact.status else 'now'} {fact.status}"
