"""Stores an import's facts with no judge. What was imported before is not added."""

from collections.abc import Sequence

from wikifact.domain.commands import ImportFacts, ImportInParts, ImportRow
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.fields import one_line
from wikifact.domain.ids import new_fact_id
from wikifact.domain.imports import STEP, held_id
from wikifact.domain.requests import Request, Verdict
from wikifact.store import facts, imports, requests
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.pipeline import dependents

# What a judge gives a claim that it could not read.
_UNKNOWN_SUPPORT = 0.5


def import_facts(context: RequestContext, command: ImportFacts) -> Verdict:
    changes, rows = context.changes, command.facts
    # The gateway has looked too, but an import or an undo may have been waiting then.
    held = imports.held(context.db, changes.wiki.id, (one_line(row.text) for row in rows))
    changes.load({fact_id for ids in held.values() for fact_id in ids})
    taken = facts.homes(context.db, [row.id for row in rows])
    # Of several facts with one wording, nothing says which a row's evidence and links are for.
    twins = {fact_id for ids in held.values() if len(ids) > 1 for fact_id in ids}
    ids, added = [], 0
    for row in rows:
        if (fact_id := held_id(row, held)) is None:
            fact_id = new_fact_id() if row.id in taken else row.id
            changes.add(_fact(context.request, fact_id, row))
            added += 1
        elif row.unverified or fact_id in twins:
            pass
        elif _is_as_imported(fact := changes[fact_id]):
            _cite(context.request, fact, _new_evidence(fact, row))
        ids.append(fact_id)
    stored_as = {row.id: fact_id for row, fact_id in zip(rows, ids, strict=True)}
    _link(context, command.links, stored_as, twins)
    return _verdict(context, ids, added)


def _fact(request: Request, fact_id: str, row: ImportRow) -> Fact:
    fact = Fact(fact_id, checked_at=request.created_at, support=1, scope=row.scope)
    if row.unverified:
        fact.support, fact.doubts["unverified"] = _UNKNOWN_SUPPORT, "unverified"
    fact.add_version(one_line(row.text), "imported", request.id)
    _cite(request, fact, row.evidence)
    return fact


def _cite(request: Request, fact: Fact, evidence: Sequence[Evidence]) -> None:
    for piece in evidence:
        # Nobody has looked at an import's quotes, whatever it says of them.
        seen = dict(piece, observed_at=piece.observed_at or request.created_at, checked=False)
        fact.cite(Reference(**seen, version=1, support=fact.support))


def _new_evidence(fact: Fact, row: ImportRow) -> list[Evidence]:
    """A quote may have been followed to another place, or to other words in its place."""
    return [
        piece
        for piece in row.evidence
        if not any(piece.text == old.text or piece.ref == old.ref for old in fact.evidence)
    ]


def _is_as_imported(fact: Fact) -> bool:
    return fact.version == 1 and fact.status == "active"


def _link(
    context: RequestContext,
    links: list[tuple[str, str]],
    stored_as: dict[str, str],
    twins: set[str],
) -> None:
    changes, request = context.changes, context.request
    ends = {end for link in links for end in link}
    if request.parent_id and not ends <= stored_as.keys():
        stored_as = dict(imports.stored_ids(context.db, request.parent_id)) | stored_as
    changes.load({stored_as.get(end, end) for end in ends})
    for link in links:
        fact, premise = changes.load([stored_as.get(end, end) for end in link])
        premise = changes.heir(premise.id)
        # Claims are judged between parts, and may have changed either end.
        if fact.version > 1 or fact.status == "retired" or premise.id in (fact.id, *fact.premises):
            continue
        # An earlier import's link to a premise that has changed may have been dropped on purpose.
        is_old = fact.id in changes.before and fact.created_at < request.created_at
        if is_old and (twins.intersection((fact.id, premise.id)) or not _is_as_imported(premise)):
            continue
        fact.premises[premise.id] = premise.versions[0].text
        if not _is_as_imported(premise):
            dependents.mark(fact)


def after_parts(context: RequestContext, _: ImportInParts) -> Verdict:
    """A large import's parts have done the work."""
    request = context.request
    facts.analyze(context.db)
    if failed := requests.failed_parts(context.db, request.id):
        # Not part by part: one that links to a missing part's facts must come after it.
        remedy = f"retry {request.id}, which runs them again in order"
        raise Rejected(f"the facts of {', '.join(failed)} are missing; {remedy}", *request.fact_ids)
    ids = [fact_id for _, fact_id in imports.stored_ids(context.db, request.id)]
    return _verdict(context, ids, imports.added_by_parts(context.db, request.id))


def _verdict(context: RequestContext, ids: list[str], added: int) -> Verdict:
    context.note(STEP, added=added)
    known = f"; {len(ids) - added:,} had been imported before" if added < len(ids) else ""
    reason = f"imported {added:,} without judging{known}"
    return Verdict("created" if added else "confirmed", reason, ids)
