"""Turns a document into parts for the pipeline: one for each statement that is new in it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from wikifact.domain import limits, places, precedence
from wikifact.domain.documents import Document, Statement
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import LOST, Fact
from wikifact.domain.requests import Part, Verdict
from wikifact.store import sources, undo
from wikifact.store.sources import Filed, Ingested
from wikifact_worker.pipeline import edits, statements
from wikifact_worker.pipeline.case import Case, Rejected


def ingest(case: Case) -> Verdict:
    document = Document.model_validate(case.payload)
    wiki_id, digest = case.changes.wiki.id, sources.text_digest(document)
    last = sources.ingested(case.db, wiki_id, document) or Ingested(b"", None, [])
    seen_at = document.observed_at
    if digest != last.digest and seen_at and last.observed_at and seen_at < last.observed_at:
        raise Rejected(f"a newer version of it, from {last.observed_at:%Y-%m-%d}, was ingested")
    found, verbatim = _read(case, document, last)
    branch = precedence.unmerged(document.branch, case.settings.default_branches)
    # What a branch no longer says, the project may still hold.
    complete = document.complete and branch is None

    fact_ids = sources.judged(case.db, last.statements)
    case.changes.load([fact_id for fact_id in fact_ids.values() if fact_id])
    earlier = {old.claim: old for old in last.statements if old.request_id in fact_ids}
    facts = {c: case.changes.heir(f) for c, s in earlier.items() if (f := fact_ids[s.request_id])}
    kept = {c: old for c, old in earlier.items() if c in found and old.branch in (None, branch)}
    gone = [old for claim, old in earlier.items() if claim not in found]
    new = [statement for claim, statement in found.items() if claim not in kept]

    for old in gone if complete else ():
        for fact, position in _quoting(document, old, facts):
            fact.amend_quote(position, state="withdrawn", now_reads=None)
            edits.doubt_source(fact, f"{document.name} no longer says this")
    record = [] if complete else list(gone)
    for claim, old in kept.items():
        now = found[claim] if complete else old
        for fact, position in _quoting(document, old, facts):
            moved = {"commit": document.commit} if now.line != old.line else {}
            found_now = {"checked": True} if document.checked and branch is None else {}
            ref = f"{document.name}:{now.line}"
            fact.find_quote(position, ref=ref, text=now.quote, **moved, **found_now)
            fact.doubts.pop("source", None)
        record.append(replace(old, quote=now.quote, line=now.line))

    edited = statements.pair_edits([old for old in gone if old.claim in facts], new)
    parts = []
    for statement in new:
        target = facts[edited[statement].claim] if statement in edited else None
        parts.append(_part(document, statement, target, verbatim))
        record.append(Filed(**vars(statement), request_id=parts[-1].id, branch=branch))
    dated = last.observed_at if branch else seen_at
    now_held = Ingested(digest, dated, record)
    case.changes.also(partial(sources.save_ingested, case.db, wiki_id, document, now_held))
    case.changes.also(partial(undo.note_ingest, case.db, case.request.id, document, last, now_held))
    return _verdict(case, parts, len(kept), len(gone) if complete else 0)


def _read(case: Case, document: Document, last: Ingested) -> tuple[dict[str, Statement], bool]:
    """The statements by claim, and whether they are the document's own words."""
    listed = None
    if case.reads_documents and last.digest == sources.text_digest(document):
        listed = statements.located(document, [(s.claim, s.quote) for s in last.statements])
    elif case.reads_documents:
        listed = statements.listed_by_model(case, document, last.statements)
    found = statements.usable(statements.by_structure(document) if listed is None else listed)
    if len(found) > limits.DOCUMENT_STATEMENTS:
        raise Rejected(
            f"it holds {len(found):,} statements, over the limit of"
            f" {limits.DOCUMENT_STATEMENTS:,}; split it into several documents"
        )
    return found, listed is None


def _evidence(document: Document, statement: Statement) -> Evidence:
    return Evidence(
        kind="document",
        ref=f"{document.name}:{statement.line}",
        text=statement.quote,
        observed_at=document.observed_at,
        repo=document.repo,
        branch=document.branch,
        commit=document.commit,
        checked=document.checked,
    )


def _quoting(
    document: Document, statement: Statement, facts: dict[str, Fact]
) -> Iterator[tuple[Fact, int]]:
    """Where the statement's fact cites it."""
    fact, piece = facts.get(statement.claim), _evidence(document, statement)
    if fact and fact.status != "retired":
        for position, ref in enumerate(fact.evidence):
            same = places.same_document(ref, piece) and ref.quote == piece.quote
            if same and ref.state in ("current", *LOST):
                yield fact, position


def _part(document: Document, statement: Statement, target: Fact | None, verbatim: bool) -> Part:
    payload = {
        "claim": statement.claim,
        "evidence": [_evidence(document, statement)],
        "corrects": target.id if target else None,
        "ingest": {"verbatim": verbatim, "batch": document.batch},
    }
    return Part("claim", payload)


def _verdict(case: Case, parts: list[Part], kept: int, removed: int) -> Verdict:
    counts = f"statements: {len(parts)} new, {kept} unchanged, {removed} gone"
    if removed:
        counts += " (a fact with no other evidence is corrected by its edit, or else doubted)"
    if parts:
        return Verdict("split", counts, parts=parts)
    doubted = [fact.id for fact in case.changes.changed() if "source" in fact.doubts]
    return Verdict("doubted" if doubted else "confirmed", counts, doubted)
