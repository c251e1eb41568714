"""Commits an edit of pages, whole or not at all."""

from pydantic_core import to_jsonable_python

from wikifact.domain.requests import Outcome, Verdict
from wikifact.domain.validation import build
from wikifact.errors import Conflict, InvalidInput
from wikifact.pages.inputs import Edit, Settlement
from wikifact.pages.page import parse_page
from wikifact.pages.planning import Plan, plan
from wikifact.pages.sections import shows_superseded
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
    overtaken = _overtaken(case, planned, conflicts)

    def save() -> None:
        if not pages.still_are(db, wiki_id, [*planned.after, *planned.unchanged], planned.before):
            raise RevisionMoved
        pages.save(db, wiki_id, planned.after, asked, request)
        page_index.save(db, rows)
        for conflict_id, new in zip(conflicts, asked.conflicts, strict=True):
            page_conflicts.add(db, wiki_id, conflict_id, new, request.actor)
        for settlement in filter(None, [*overtaken, asked.settles]):
            page_conflicts.settle(db, wiki_id, settlement, request.actor)

    case.changes.also(save)
    done = {
        "changes": planned.changes(),
        "warnings": planned.warnings[:_WARNINGS_KEPT],
        "conflicts": conflicts,
    }
    case.note(STEP, **to_jsonable_python(done))
    return _verdict(planned, asked)


def _overtaken(case: Case, planned: Plan, reported: list[str]) -> list[Settlement]:
    """The pending conflicts that their page now settles, as after auto-resolve or a merge."""
    slugs = [*planned.after, *planned.unchanged]
    pending = page_conflicts.pending_on(case.db, case.changes.wiki.id, slugs)
    same = {conflict.page for conflict in pending} & planned.before.keys() - planned.after.keys()
    now = planned.after | {slug: parse_page(slug, planned.before[slug]) for slug in same}
    return [
        Settlement(id=one.id, keep="incoming")
        for one in pending
        if one.id not in reported
        and (page := now.get(one.page))
        and shows_superseded(page, one.section, one.existing, one.incoming)
    ]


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
