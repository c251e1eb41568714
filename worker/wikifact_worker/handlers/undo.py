"""Takes back what a request and its parts changed. No judge has a say, except on dependents."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from wikifact.domain.facts import Fact
from wikifact.domain.pages import Edit
from wikifact.domain.requests import Outcome, Part, Verdict
from wikifact.domain.undo import take_back
from wikifact.errors import Conflict, InvalidInput
from wikifact.store import page_index, pages
from wikifact.store import undo as undoing
from wikifact.store.changes import ChangeSet
from wikifact.store.page_plans import plan
from wikifact.store.undo import Family
from wikifact.store.writer import RevisionMoved
from wikifact_worker import fact_edits
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.pipeline import dependents

STEP = "undo"
# Cleanup compares a fact with only a few neighbours, and the pairs of a group grow as its square.
_KEPT_APART = 50


def undo(case: RequestContext) -> Verdict:
    family = undoing.family(case.db, case.payload["request"])
    is_a_part = case.request.parent_id is not None
    try:
        if not is_a_part:
            undoing.check_undoable(family)
        undoing.check_nothing_rests_on(case.db, family)
        if family.is_large and not is_a_part:
            return _in_parts(family)
        if edit := undoing.page_edit(case.db, case.changes.wiki.id, family):
            _restore_pages(case, edit)
    except (Conflict, InvalidInput) as refusal:
        raise Rejected(str(refusal)) from None
    _restore_facts(case, family)
    case.note(STEP, request=family.root.id, by=case.request.actor)
    return _verdict(case.changes, family, edit)


def sum_up(case: RequestContext) -> Verdict:
    """Claims are judged between the parts, and may have come to rest on one."""
    undone = case.payload["request"]
    if refusal := undoing.refused_part(case.db, case.request.id):
        return Verdict("doubted", f"{undone} is only partly undone: {refusal}; then undo it again")
    return Verdict("corrected", f"undid {undone}, part by part")


def _in_parts(family: Family) -> Verdict:
    """Newest first. The last part takes what is left, which is the request's own work."""
    root = family.root.id
    changed = (one.branch for one in reversed(family.in_force) if one.changed_something)
    order = [*dict.fromkeys(branch for branch in changed if branch != root), root]
    parts = [Part("undo", {"request": request_id}) for request_id in order]
    return Verdict("split", f"undoing {root} in {len(parts)} parts", parts=parts)


def _restore_pages(case: RequestContext, edit: Edit) -> None:
    db, wiki_id = case.db, case.changes.wiki.id
    planned = plan(db, wiki_id, edit)
    rows = [page_index.prepare(wiki_id, page) for page in planned.after.values() if page]

    def save() -> None:
        if not pages.still_are(db, wiki_id, [*planned.after, *planned.unchanged], planned.before):
            raise RevisionMoved
        pages.save(db, wiki_id, planned.after, edit, case.request)
        page_index.save(db, rows)

    case.changes.also(save)


def _restore_facts(case: RequestContext, family: Family) -> None:
    changes, undo_id = case.changes, case.request.id
    facts = changes.load(undoing.touched(case.db, family))
    history = undoing.history(case.db, family, [fact.id for fact in facts])
    for fact in facts:
        take_back(fact, history[fact.id], undo_id)
    _make_rivals_mutual(changes, facts)
    if family.root.kind == "cleanup":
        for one, other in _pairs_that_came_apart(changes, facts):
            changes.mark_distinct(one, other)
    dependents.cascade(case, _unsettled(case, family, facts))
    reworded = [fact for fact in facts if fact.version != changes.before[fact.id].version]
    changes.also(partial(undoing.record, case.db, changes.wiki.id, family, undo_id, reworded))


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


def _unsettled(case: RequestContext, family: Family, facts: list[Fact]) -> list[Fact]:
    """A dependent is as it was before the request, unless another has changed it or a premise."""
    changes = case.changes
    resting_on = changes.resting_on(facts)
    near = {
        one.id: one
        for fact in facts
        for one in (fact, *resting_on.get(fact.id, []))
        if one.status != "retired" and (one.premises or "premise" in one.doubts)
    }
    premises = changes.load({premise for fact in near.values() for premise in fact.premises})
    history = undoing.history(case.db, family, {*near, *(premise.id for premise in premises)})
    disturbed = {id_ for id_, made in history.items() if any(one.foreign for one in made)}

    def is_unsettled(fact: Fact) -> bool:
        held = changes.load(list(fact.premises))
        broken = any(p.status == "retired" or p.text != fact.premises[p.id] for p in held)
        if disturbed.isdisjoint([fact.id, *fact.premises]):
            return broken and fact.status == "active"
        return broken or "premise" in fact.doubts or any(p.status != "active" for p in held)

    return list(filter(is_unsettled, near.values()))


def _verdict(changes: ChangeSet, family: Family, edit: Edit | None) -> Verdict:
    changed = changes.changed()
    gone, back = [], []
    for fact in changed:
        before = changes.before[fact.id]
        if fact.status == "retired" and before.status != "retired":
            gone.append(fact.id)
        elif fact.status != "retired" and (before.status == "retired" or before.text != fact.text):
            back.append(fact.id)
    counts = {
        "facts restored": len(back),
        "facts retired": len(gone),
        "other facts changed": len(changed) - len(back) - len(gone),
        "pages put back": len(edit.changes) if edit else 0,
    }
    done = ", ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
    outcome: Outcome = "retired" if gone and not back else "corrected"
    ids = list(dict.fromkeys([*back, *gone, *(fact.id for fact in changed)]))
    return Verdict(outcome, f"undid {family.root.id}" + (f"; {done}" if done else ""), ids)
