"""Commits an edit of pages, whole or not at all, and checks their prose against the facts.

A check only lists statements. Its parts judge a few each, behind all other work.
"""

import hashlib
from typing import Any

from pydantic_core import to_jsonable_python

from wikifact.documents.statements import read
from wikifact.domain.commands import CheckPages, CheckStatements, EditPages
from wikifact.domain.pages import Edit, Settlement
from wikifact.domain.requests import Outcome, Part, Verdict
from wikifact.domain.validation import build
from wikifact.errors import Conflict, InvalidInput
from wikifact.pages.parsing import FACT, Page, parse_page
from wikifact.pages.render import shown
from wikifact.pages.sections import SUPERSEDED, shows_superseded
from wikifact.search import hybrid
from wikifact.store import page_checks, page_conflicts, page_index, pages, requests
from wikifact.store.page_plans import Plan, plan
from wikifact.store.writer import RevisionMoved
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.judges.questions import Candidate, MatchScope, Relate

STEP = "pages"
_NAMED = 10
_WARNINGS_KEPT = 1_000

PROSE_STEP = "page_prose"
STATEMENTS_A_REQUEST = 2_000
_PAGES_A_REQUEST = 500
_STATEMENTS_A_PART = 8
_NEIGHBOURS = 3


def edit(context: RequestContext, command: EditPages) -> Verdict:
    # A step that runs again, because the wiki moved, must not report its first plan.
    context.trace.clear()
    db, wiki_id, request = context.db, context.wiki_id, context.request
    context.changes.also(lambda: pages.drop_payload(db, request.id))
    try:
        # A purge may have spoilt a slug or a length while the edit waited.
        asked = build(Edit, command.payload()["edit"])
        planned = plan(db, wiki_id, asked)
    except (Conflict, InvalidInput) as refusal:
        raise Rejected(str(refusal)) from None
    commit(context, asked, planned)
    conflicts = page_conflicts.ids_for(db, wiki_id, asked.conflicts)
    overtaken = _overtaken(context, planned, conflicts)

    def save() -> None:
        for conflict_id, new in zip(conflicts, asked.conflicts, strict=True):
            page_conflicts.add(db, wiki_id, conflict_id, new, request.actor)
        for settlement in filter(None, [*overtaken, asked.settles]):
            page_conflicts.settle(db, wiki_id, settlement, request.actor)

    context.changes.also(save)
    done = {
        "changes": planned.changes(),
        "warnings": planned.warnings[:_WARNINGS_KEPT],
        "conflicts": conflicts,
    }
    context.note(STEP, **to_jsonable_python(done))
    return _verdict(planned, asked)


def commit(context: RequestContext, asked: Edit, planned: Plan) -> None:
    """Save the planned pages with the change set, unless one of them has changed by then."""
    db, wiki_id = context.db, context.wiki_id
    rows = [page_index.prepare(wiki_id, page) for page in planned.after.values() if page]

    def save() -> None:
        if not pages.still_are(db, wiki_id, [*planned.after, *planned.unchanged], planned.before):
            raise RevisionMoved
        pages.save(db, wiki_id, planned.after, asked, context.request)
        page_index.save(db, rows)

    context.changes.also(save)


def _overtaken(context: RequestContext, planned: Plan, reported: list[str]) -> list[Settlement]:
    """The pending conflicts that their page now settles, as after auto-resolve or a merge."""
    slugs = [*planned.after, *planned.unchanged]
    pending = page_conflicts.pending_on(context.db, context.wiki_id, slugs)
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


def list_statements(context: RequestContext, _: CheckPages) -> Verdict:
    db, wiki_id = context.db, context.wiki_id
    state = page_checks.state_of_facts(db, wiki_id)
    parts: list[Part] = []
    silent: list[Page] = []
    listed = 0
    for slug in page_checks.due(db, wiki_id, state)[:_PAGES_A_REQUEST]:
        if listed >= STATEMENTS_A_REQUEST:
            break
        page = parse_page(slug, pages.sources(db, wiki_id, [slug])[slug])
        said = _statements(page)
        listed += len(said)
        silent += [] if said else [page]
        for start in range(0, len(said), _STATEMENTS_A_PART):
            end = start + _STATEMENTS_A_PART
            about = {"slug": slug, "sha": page.meta.sha, "state": state}
            parts.append(
                Part(CheckStatements(**about, said=said[start:end], last=end >= len(said)))
            )

    def save() -> None:
        # The parts take their place in the queue from this request.
        requests.to_background(db, context.request.id)
        for page in silent:
            page_checks.mark_checked(db, wiki_id, page.slug, page.meta.sha, state)

    context.changes.also(save)
    reason = f"statements of pages to compare with the facts: {listed}"
    return Verdict("split" if parts else "confirmed", reason, parts=parts)


def _statements(page: Page) -> list[tuple[int, str]]:
    """Each with its line. Shown facts and superseded claims are not the page's own words."""
    body = [
        "" if line.startswith(SUPERSEDED) else FACT.sub("", line)
        for line in page.lines[page.front_matter_lines :]
    ]
    skipped = next((n for n, line in enumerate(body) if line.strip()), 0)
    bare = parse_page(page.slug, "\n".join(body))
    text = shown(bare, {}, link=lambda _target, _heading, label: label)
    titled = any(heading.level == 1 for heading in page.meta.headings)
    top = "" if titled else f"# {page.meta.title}\n"
    offset = page.front_matter_lines + skipped - top.count("\n")
    return [(said.line + offset, said.claim) for said in read("page.md", top + text).statements]


def check_statements(context: RequestContext, part: CheckStatements) -> Verdict:
    db, wiki = context.db, context.changes.wiki
    where = {"wiki": wiki.id, "slug": part.slug, "sha": part.sha}
    verdicts: list[dict[str, Any]] = []
    vectors = context.embedder.documents([claim for _, claim in part.said])
    for (line, claim), vector in zip(part.said, vectors, strict=True):
        digest = hashlib.sha256(claim.encode()).hexdigest()
        known = page_checks.known(db, wiki.id, part.slug, digest)
        near = hybrid.neighbours(db, wiki, claim, vector, "live", _NEIGHBOURS)
        near = [found for found in near if found.fact.status == "active"]
        new = [found for found in near if (found.fact.id, found.fact.version) not in known]
        candidates = tuple(Candidate(found.fact.text, found.similarity) for found in new)
        matches = context.ask(PROSE_STEP, MatchScope(claim, candidates)).matches if new else ()
        for position, found in enumerate(new):
            contradicts = position in matches and _contradicts(context, found.fact.text, claim)
            known[found.fact.id, found.fact.version] = contradicts
        verdicts += [
            {**where, "digest": digest, "line": line, "fact": fact.id, "version": fact.version}
            | {"contradicts": known[fact.id, fact.version]}
            for fact in (found.fact for found in near)
        ]

    def save() -> None:
        page_checks.record(db, verdicts)
        pages.drop_payload(db, context.request.id)
        if part.last:
            page_checks.mark_checked(db, wiki.id, part.slug, part.sha, part.state)

    context.changes.also(save)
    # The verdicts are stored. The questions would keep a copy of the page's text.
    context.trace.clear()
    against = sum(verdict["contradicts"] for verdict in verdicts)
    return Verdict("confirmed", f"contradictions in {part.slug}: {against}")


def _contradicts(context: RequestContext, fact: str, claim: str) -> bool:
    answer = context.ask(PROSE_STEP, Relate(fact, claim))
    return answer.sure and answer.relation == "contradict"
