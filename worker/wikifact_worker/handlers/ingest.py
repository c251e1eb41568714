"""Turns a document into parts for the pipeline: one for each statement that is new in it."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from wikifact.documents.statements import Reading, read
from wikifact.domain import evidence, limits, precedence
from wikifact.domain.commands import DerivedClaim, IngestDocument, Ingestion
from wikifact.domain.documents import Document, Skipped, Statement, describe_skipped
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import LOST, Fact
from wikifact.domain.fields import one_line
from wikifact.domain.requests import Part, Verdict
from wikifact.errors import InvalidInput
from wikifact.store import sources, undo
from wikifact.store.sources import Filed, Ingested
from wikifact.text.terms import content_words, terms
from wikifact.text.wording import overlap
from wikifact_worker import fact_edits
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.judges.questions import ListClaims

STEP = "ingest"
_SAME_STATEMENT = 0.5
_NOT_SAID = ("comment", "deleted", "not decided", "unresolved")
S = TypeVar("S", bound=Statement)


def ingest(context: RequestContext, document: IngestDocument) -> Verdict:
    wiki_id, digest = context.wiki_id, sources.text_digest(document)
    last = sources.ingested(context.db, wiki_id, document) or Ingested(b"", None, [])
    seen_at = document.observed_at
    if digest != last.digest and seen_at and last.observed_at and seen_at < last.observed_at:
        raise Rejected(f"a newer version of it, from {last.observed_at:%Y-%m-%d}, was ingested")
    found, skipped = _read(context, document, last)
    verbatim = skipped is not None
    branch = precedence.unmerged(document.branch, context.default_branches)
    # What a branch no longer says, the project may still hold.
    complete = document.complete and branch is None

    fact_ids = sources.judged(context.db, last.statements)
    context.changes.load([fact_id for fact_id in fact_ids.values() if fact_id])
    earlier = {old.claim: old for old in last.statements if old.request_id in fact_ids}
    facts = {
        c: context.changes.heir(f) for c, s in earlier.items() if (f := fact_ids[s.request_id])
    }
    reworded: dict[Statement, Filed] = {}
    if skipped is not None:
        found, reworded = with_earlier_wordings(document, found, skipped, list(earlier.values()))
    # A branch's statements are no part of the shared document until their facts land.
    waiting = {claim for claim, fact in facts.items() if fact.waits}
    lapsed = {c for c, fact in facts.items() if earlier[c].branch and fact.status == "retired"}
    kept = {
        claim: old
        for claim, old in earlier.items()
        if claim in found and old.branch in (None, branch) and claim not in lapsed
    }
    absent = [old for claim, old in earlier.items() if claim not in found]
    gone = [old for old in absent if old.claim not in waiting]
    new = [statement for claim, statement in found.items() if claim not in kept]

    for old in gone if complete else ():
        for fact, position in _quoting(document, old, facts):
            fact.amend_quote(position, state="withdrawn", now_reads=None)
            fact_edits.doubt_source(fact, f"{document.name} no longer says this")
    record = [old for old in absent if not complete or old.claim in waiting]
    for claim, old in kept.items():
        now = found[claim] if complete else old
        for fact, position in () if branch else _quoting(document, old, facts):
            moved = {"commit": document.commit} if now.line != old.line else {}
            found_now = {"checked": True} if document.checked else {}
            place = {"ref": f"{document.name}:{now.line}", "text": now.quote}
            place |= {"context": now.context} if now.context else {}
            fact.find_quote(position, **place, **moved, **found_now)
            fact.doubts.pop("source", None)
        read_as = now.read_as if isinstance(now, Filed) else ""
        record.append(
            replace(old, quote=now.quote, line=now.line, context=now.context, read_as=read_as)
        )

    edited = pair_edits([old for old in gone if old.claim in facts], new)
    edited |= {statement: old for statement, old in reworded.items() if old.claim in facts}
    parts = []
    for statement in new:
        target = facts[edited[statement].claim] if statement in edited else None
        parts.append(_part(document, statement, target, verbatim))
        record.append(Filed(**vars(statement), request_id=parts[-1].id, branch=branch, read_as=""))
    now_held = replace(last, statements=record) if branch else Ingested(digest, seen_at, record)
    context.changes.also(partial(sources.save_ingested, context.db, wiki_id, document, now_held))
    context.changes.also(
        partial(undo.note_ingest, context.db, context.request.id, document, last, now_held)
    )
    verdict = _verdict(context, parts, len(kept), len(gone) if complete else 0, skipped or [])
    if branch and parts:
        note = f"; the new ones wait until the default branch has them (now: {branch})"
        return replace(verdict, reason=verdict.reason + note)
    return verdict


def _read(
    context: RequestContext, document: Document, last: Ingested
) -> tuple[dict[str, Statement], list[Skipped] | None]:
    """The statements by claim, and what was skipped if they are the document's own words."""
    listed = None
    if context.reads_documents and last.digest == sources.text_digest(document):
        listed = located(document, [(s.claim, s.quote) for s in last.statements])
    elif context.reads_documents:
        listed = listed_by_model(context, document, last.statements)
    reading = by_structure(document) if listed is None else Reading(listed, [])
    found = usable(reading.statements)
    if len(found) > limits.DOCUMENT_STATEMENTS:
        raise Rejected(
            f"it holds {len(found):,} statements, over the limit of"
            f" {limits.DOCUMENT_STATEMENTS:,}; split it into several documents"
        )
    return found, reading.skipped if listed is None else None


def with_earlier_wordings(
    document: Document, found: dict[str, Statement], skipped: list[Skipped], filed: list[Filed]
) -> tuple[dict[str, Statement], dict[Statement, Filed]]:
    """Lets what an earlier release made of a passage stand for what is made of it today.

    Returns the statements by claim, and the earlier one that each of some others corrects.
    """
    earlier = [old for old in filed if old.read_as != "" and old.claim not in found]
    present = [now for old in earlier for now in _still_there(document, old)]
    lost = [old for old in earlier if old.claim not in {now.claim for now in present}]
    edits = pair_edits(lost, list(found.values()))
    standing = dict(found)
    corrected: dict[Statement, Filed] = {}
    stands_for: dict[str, list[str]] = {old.claim: [] for old in present}
    known = {old.claim for old in filed}
    for new in found.values() if present else ():
        digest = hashlib.sha256(new.claim.encode()).hexdigest()[:12]
        same = [old for old in present if _is_part_of(old, new)]
        if not same or new.claim in known:
            continue
        said = set(terms(" ".join([new.context, document.name, *(old.claim for old in same)])))
        # One claim cannot take the place of several without doubting them.
        adds = len(same) == 1 and not content_words(new.claim) <= said
        first_look = all(old.read_as is None for old in same) and new not in edits
        if (first_look and not adds) or any(digest in (old.read_as or "") for old in same):
            del standing[new.claim]
            for old in same:
                stands_for[old.claim].append(digest)
        elif new not in edits and same[0] not in corrected.values():
            corrected[new] = same[0]
    for old in present:
        # A passage that is no longer thought worth a claim is still said. One struck out is not.
        quoted = any(_is_part_of(old, new) for new in found.values())
        said_still = quoted or not any(
            one.reason in _NOT_SAID and one.line <= old.line <= one.last_line for one in skipped
        )
        if stands_for[old.claim] or (said_still and old not in corrected.values()):
            standing[old.claim] = replace(old, read_as=" ".join(stands_for[old.claim]) or "none")
    return standing, corrected


def _still_there(document: Document, old: Filed) -> list[Filed]:
    """At the place nearest to where it was."""
    words = r"\s+".join(map(re.escape, old.quote.split()))
    found = islice(re.finditer(rf"{words}(?![0-9A-Za-z]|\.\d)", document.text), 100)
    lines = [len(re.findall(r"\r\n?|\n", document.text[: match.start()])) + 1 for match in found]
    lines.sort(key=lambda line: abs(line - old.line))
    return [replace(old, line=line) for line in lines[:1]]


def _is_part_of(old: Statement, new: Statement) -> bool:
    """Whether they share a line, and the new claim has most of what the old one quoted."""
    if old.line > new.line + new.quote.count("\n") or new.line > old.line + old.quote.count("\n"):
        return False
    own = set(terms(old.quote)) & set(terms(old.claim))
    return new.quote in old.quote or 2 * len(own & set(terms(new.claim))) >= len(own)


def listed_by_model(
    context: RequestContext, document: Document, earlier: Sequence[Statement]
) -> list[Statement] | None:
    """None if the model gave no usable list."""
    answer = context.ask(STEP, ListClaims(document.name, document.text))
    if not answer.sure:
        return None
    listed = located(document, answer.claims)
    if len(listed) < len(answer.claims):
        context.note(STEP, quotes_not_in_the_document=len(answer.claims) - len(listed))
    if answer.claims and not listed:
        return None
    # A model words the same lines differently each time; lines that are still there stay as is.
    still_there = located(document, [(old.claim, old.quote) for old in earlier])
    quoted = {statement.quote for statement in still_there}
    return still_there + [statement for statement in listed if statement.quote not in quoted]


def located(document: Document, claims: Sequence[tuple[str, str]]) -> list[Statement]:
    """The claims whose quotes are in the document, white space aside, and not inside a word."""
    found = []
    for claim, quote in claims:
        words = r"\s+".join(map(re.escape, quote.split()))
        whole = rf"{words}(?!(?<=[0-9A-Za-z])[0-9A-Za-z]|(?<=\d)\.\d)"
        if words and (match := re.search(whole, document.text)):
            line = document.text.count("\n", 0, match.start()) + 1
            found.append(Statement(one_line(claim), match.group(), line))
    return found


def by_structure(document: Document) -> Reading:
    try:
        return read(document.name, document.text, document.repo)
    except InvalidInput as error:
        raise Rejected(str(error)) from None


def usable(statements: list[Statement]) -> dict[str, Statement]:
    """By claim, in order, the first of each."""
    first: dict[str, Statement] = {}
    for statement in statements:
        fits = len(statement.quote) <= limits.QUOTE_CHARS
        if fits and 0 < len(statement.claim) <= limits.CLAIM_CHARS:
            first.setdefault(statement.claim, statement)
    return first


def pair_edits(gone: Sequence[S], new: Sequence[Statement]) -> dict[Statement, S]:
    """Which new statement is an edit of which old one, the most alike first."""

    def words(statement: Statement) -> tuple[set[str], set[str]]:
        return set(terms(statement.quote)), set(terms(statement.claim))

    old_words = [words(statement) for statement in gone]
    alike = []
    for n, (quote, claim) in enumerate(map(words, new)):
        for o, (old_quote, old_claim) in enumerate(old_words):
            likeness = (overlap(quote, old_quote), overlap(claim, old_claim))
            if min(likeness) >= _SAME_STATEMENT:
                alike.append((-sum(likeness), n, o))
    pairs: dict[Statement, S] = {}
    taken = set()
    for _, n, o in sorted(alike):
        if new[n] not in pairs and o not in taken:
            pairs[new[n]] = gone[o]
            taken.add(o)
    return pairs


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
        context=statement.context or None,
    )


def _quoting(
    document: Document, statement: Statement, facts: dict[str, Fact]
) -> Iterator[tuple[Fact, int]]:
    """Where the statement's fact cites it."""
    fact, piece = facts.get(statement.claim), _evidence(document, statement)
    if fact and fact.status != "retired":
        for position, ref in enumerate(fact.evidence):
            same = evidence.same_document(ref, piece) and ref.quote == piece.quote
            if same and ref.state in ("current", *LOST):
                yield fact, position


def _part(document: Document, statement: Statement, target: Fact | None, verbatim: bool) -> Part:
    return Part(
        DerivedClaim.model_construct(
            claim=statement.claim,
            # A statement's evidence is stored with every field.
            evidence=[Evidence(**dict(_evidence(document, statement)))],
            corrects=target.id if target else None,
            ingest=Ingestion(verbatim=verbatim, batch=document.batch),
        )
    )


def _verdict(
    context: RequestContext, parts: list[Part], kept: int, removed: int, skipped: list[Skipped]
) -> Verdict:
    counts = f"statements: {len(parts)} new, {kept} unchanged, {removed} gone"
    if removed:
        counts += " (a fact with no other evidence is corrected by its edit, or else doubted)"
    if skipped:
        counts += f"; {describe_skipped(skipped)}"
    if parts:
        return Verdict("split", counts, parts=parts)
    doubted = [fact.id for fact in context.changes.changed() if "source" in fact.doubts]
    return Verdict("doubted" if doubted else "confirmed", counts, doubted)
