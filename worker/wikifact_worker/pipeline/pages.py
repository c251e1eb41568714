"""Commits an edit of pages, whole or not at all."""

from pydantic_core import to_jsonable_python

from wikifact.domain.requests import Outcome, Verdict
from wikifact.domain.validation import build
from wikifact.errors import Conflict, InvalidInput
from wikifact.pages.inputs import Edit
from wikifact.pages.planning import Plan, plan
from wikifact.store import page_conflicts, page_index, pages
from wikifact.store.writer import RevisionMoved
from wikifact_worker.pipeline import page_prose
from wikifact_worker.pipeline.case import Case, Rejected

STEP = "pages"
_NAMED = 10
_WARNINGS_KEPT = 1_000


def edit(case: Case) -> Verdict:
    # A step that runs again, because the wiki moved, must not report its first plan.
    case.trace.clear()
    if "check" in case.payload:
        return page_prose.check(case)
    db, wiki_id, request = case.db, case.changes.wiki.id, case.request
    case.changes.also(lambda: pages.drop_payload(db, request.id))
    try:
        asked = build(Edit, case.payload["edit"])
        planned = plan(db, wiki_id, asked)
    except (Conflict, InvalidInput) as refusal:
        raise Rejected(str(refusal)) from None
    rows = [page_index.prepare(wiki_id, page) for page in planned.after.values() if page]
    conflicts = page_conflicts.ids_for(db, wiki_id, asked.conflicts)

    def save() -> None:
        if not pages.still_are(db, wiki_id, [*planned.after, *planned.unchanged], planned.before):
            raise RevisionMoved
        pages.save(db, wiki_id, planned.after, asked, request)
        page_index.save(db, rows)
        for conflict_id, new in zip(conflicts, asked.conflicts, strict=True):
            page_conflicts.add(db, wiki_id, conflict_id, new, request.actor)
        if asked.settles:
            page_conflicts.settle(db, wiki_id, asked.settles, request.actor)

    case.changes.also(save)
    done = {
        "changes": planned.changes(),
        "warnings": planned.warnings[:_WARNINGS_KEPT],
        "conflicts": conflicts,
    }
    case.note(STEP, **to_jsonable_python(done))
    return _verdict(planned, asked)


def _verdict(planned: Plan, asked: Edit) -> Verdict:
    changed = [change for change in planned.changes() if change.action != "unchanged"]
    actions = {change.action for change in changed}
    outcome: Outcome = "refined" if actions else "confirmed"
    if actions in ({"created"}, {"deleted"}):
        outcome = "created" if "created" in actions else "retired"
    said = [f"{change.action} {change.slug}" for change in changed[:_NAMED]]
    if len(changed) > _NAMED:
        said.append(f"and {len(changed) - _NAMED} more")
    return Verdict(outcome, f"{asked.summary} ({', '.join(said) or 'no page changed'})")
