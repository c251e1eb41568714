"""Turns a document into parts for the pipeline: one for each statement that is new in it."""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TypeVar

from wikifact.documents import front_matter
from wikifact.documents.statements import Reading, read
from wikifact.domain import evidence, limits, precedence
from wikifact.domain.commands import DerivedClaim, IngestDocument, Ingestion
from wikifact.domain.documents import (
    UNCITED,
    Document,
    Skipped,
    Statement,
    describe_skipped,
    lines_of,
)
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import LOST, Fact
from wikifact.domain.fields import one_line
from wikifact.domain.inputs import Input, Scope
from wikifact.domain.requests import Part, Verdict
from wikifact.domain.scopes import same_scope
from wikifact.domain.validation import build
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
_PASSAGES_NAMED = 50
_HIDDEN = ("comment", "deleted")
_NOT_SAID = (*_HIDDEN, "not decided", "unresolved")
S = TypeVar("S", bound=Statement)


class _Scoped(Input):
    scope: Scope


@dataclass(frozen=True)
class Drawn(Statement):
    """A caller's own wording of some whole lines."""

    unsaid: str


def ingest(context: RequestContext, document: IngestDocument) -> Verdict:
    wiki_id, digest = context.wiki_id, sources.text_digest(document)
    last = sources.ingested(context.db, wiki_id, document) or Ingested(b"", None, [])
    seen_at = document.observed_at
    if digest != last.digest and seen_at and last.observed_at and seen_at < last.observed_at:
        raise Rejected(f"a newer version of it, from {last.observed_at:%Y-%m-%d}, was ingested")
    reading, verbatim = _read(context, document, last)
    found, scope = usable(reading.statements), _scope(document, last)
    branch = precedence.unmerged(document.branch, context.default_branches)
    # What a branch no longer says, the project may still hold.
    complete = document.complete and branch is None

    fact_ids = sources.judged(context.db, last.statements)
    context.changes.load([fact_id for fact_id in fact_ids.values() if fact_id])
    earlier = {old.claim: old for old in last.statements if old.request_id in fact_ids}
    facts = {
        c: context.changes.heir(f) for c, s in earlier.items() if (f := fact_ids[s.request_id])
    }
    drawn = _drawn(document, reading, [*earlier.values()])
    if (found or drawn) and not branch:
        for old in [old for old in earlier.values() if not _has_scope(old, scope)]:
            if complete or old.claim in found or old.claim in drawn:
                _leave_scope(context, document, earlier.pop(old.claim), facts)
    reworded: dict[Statement, Filed] = {}
    if verbatim:
        read_before = [old for old in earlier.values() if old.drawn is None]
        found, reworded = with_earlier_wordings(document, found, reading.skipped, read_before)
    found |= {claim: statement for claim, statement in drawn.items() if claim not in found}
    # A branch's statements are no part of the shared document until their facts land.
    waiting = {claim for claim, fact in facts.items() if fact.waits}
    lapsed = {
        claim
        for claim, old in earlier.items()
        if old.branch and claim in facts and facts[claim].status == "retired"
    }
    # A caller's claim is shown by its quote alone, and one that was refused may be sent again.
    sent = {one_line(one.claim) for one in document.claims}
    resent = {
        claim
        for claim in sent & earlier.keys() & found.keys()
        if isinstance(found[claim], Drawn)
        and (claim not in facts or found[claim].quote.split() != earlier[claim].quote.split())
    }
    kept = {
        claim: old
        for claim, old in earlier.items()
        if claim in found and old.branch in (None, branch) and claim not in lapsed | resent
    }
    absent = [old for claim, old in earlier.items() if claim not in found]
    gone = [old for old in absent if old.claim not in waiting]
    new = [statement for claim, statement in found.items() if claim not in kept]
    rewritten = [old for old in gone if old.claim in facts and _has_scope(old, scope)]
    is_whole = complete or (document.checked and not branch)
    edited = _edits(rewritten, new, [(old, found[c]) for c, old in kept.items()], is_whole)
    edited |= {statement: old for statement, old in reworded.items() if old.claim in facts}

    # A file that was read whole shows what became of an edited line, with or without `complete`.
    removed = gone if complete else [old for old in gone if is_whole and old in edited.values()]
    for old in removed + ([] if branch else [earlier[claim] for claim in sorted(resent)]):
        _withdraw(context, document, old, facts)
    dropped = {old.claim for old in removed}
    record = [old for old in absent if old.claim not in dropped]
    record += [
        _keep(document, old, found[claim] if complete else old, {} if branch else facts)
        for claim, old in kept.items()
    ]
    parts = []
    for statement in new:
        target = facts[edited[statement].claim] if statement in edited else None
        parts.append(_part(document, statement, target, verbatim, scope))
        record.append(_filed(statement, parts[-1].id, branch, scope))
    now_held = replace(last, statements=record) if branch else Ingested(digest, seen_at, record)
    context.changes.also(partial(sources.save_ingested, context.db, wiki_id, document, now_held))
    context.changes.also(
        partial(undo.note_ingest, context.db, context.request.id, document, last, now_held)
    )
    notes = _unread(reading.skipped, [*drawn.values()]) + _not_taken(document, drawn)
    if branch and parts:
        notes.append(f"the new ones wait until the default branch has them (now: {branch})")
    return _verdict(context, parts, len(kept), len(removed), notes)


def _read(context: RequestContext, document: Document, last: Ingested) -> tuple[Reading, bool]:
    """And whether the statements are the document's own words."""
    listed, earlier = None, [old for old in last.statements if old.drawn is None]
    if context.reads_documents and last.digest == sources.text_digest(document):
        listed = located(document, [(s.claim, s.quote) for s in earlier])
    elif context.reads_documents:
        listed = listed_by_model(context, document, earlier)
    reading = by_structure(document) if listed is None else Reading(listed, [])
    if (count := len(usable(reading.statements))) > limits.DOCUMENT_STATEMENTS:
        raise Rejected(
            f"it holds {count:,} statements, over the limit of"
            f" {limits.DOCUMENT_STATEMENTS:,}; split it into several documents"
        )
    return reading, listed is None


def _scope(document: Document, last: Ingested) -> list[str]:
    """An excerpt with no front matter is about the files that its document was."""
    is_excerpt = not (document.complete or document.checked)
    if is_excerpt and last.statements and not front_matter.split(document.text)[1]:
        return last.statements[-1].scope.splitlines()
    try:
        return build(_Scoped, {"scope": front_matter.scope(document.name, document.text)}).scope
    except InvalidInput as error:
        # Without the glob, its rules would hold for files that they were not meant for.
        raise Rejected(f"the files that it is about cannot be stored: {error}") from None


def _has_scope(old: Filed, scope: list[str]) -> bool:
    return same_scope(old.scope.splitlines(), scope)


def _leave_scope(
    context: RequestContext, document: Document, old: Filed, facts: dict[str, Fact]
) -> None:
    """A fact's scope never changes, so the statement is filed anew."""
    for fact, position in _quoting(document, old, facts):
        if len(fact.references) == 1 and not fact.premises:
            fact_edits.retract(context.changes, fact, f"{document.name} has another scope now")
        else:
            fact.amend_quote(position, state="withdrawn", now_reads=None)


def _withdraw(
    context: RequestContext, document: Document, old: Filed, facts: dict[str, Fact]
) -> None:
    for fact, position in _quoting(document, old, facts):
        fact.amend_quote(position, state="withdrawn", now_reads=None)
        if document.commit:
            # By this, a clone that still has the statement knows that it is behind.
            arrived = context.request.created_at
            at = min(document.observed_at or arrived, arrived)
            fact.amend_quote(position, verified_commit=document.commit, verified_commit_at=at)
        fact_edits.doubt_source(fact, f"{document.name} no longer says this")


def _keep(document: Document, old: Filed, now: Statement, facts: dict[str, Fact]) -> Filed:
    for fact, position in _quoting(document, old, facts):
        moved = {"commit": document.commit} if now.line != old.line else {}
        found_now = {"checked": True} if document.checked else {}
        place = {"ref": f"{document.name}:{now.line}", "text": now.quote}
        place |= {"context": now.context} if now.context else {}
        fact.find_quote(position, **place, **moved, **found_now)
        fact.doubts.pop("source", None)
    read_as = now.read_as if isinstance(now, Filed) else ""
    return replace(old, quote=now.quote, line=now.line, context=now.context, read_as=read_as)


def _filed(statement: Statement, request_id: str, branch: str | None, scope: list[str]) -> Filed:
    return Filed(
        *(statement.claim, statement.quote, statement.line, request_id, branch),
        context=statement.context,
        read_as="",
        scope="\n".join(scope),
        drawn=statement.unsaid if isinstance(statement, Drawn) else None,
    )


def _drawn(document: Document, reading: Reading, earlier: list[Filed]) -> dict[str, Drawn]:
    """The claims of earlier callers whose lines are still said, and then this caller's."""
    lines, found = lines_of(document.text), {}
    plain = [line.split() for line in lines]

    def placed(statement: Statement) -> Drawn:
        above = [line for line in reading.contexts if line <= statement.line]
        context = reading.contexts[max(above)] if above else ""
        reasons = {one.reason for one in reading.skipped if _touches(statement, one)}
        unsaid = ",".join(sorted(reasons.intersection(_NOT_SAID)))
        return Drawn(statement.claim, statement.quote, statement.line, unsaid, context=context)

    for old in earlier:
        if old.drawn is not None:
            # Whole lines, since words added to one may turn its meaning.
            quoted = [line.split() for line in lines_of(old.quote)]
            starts = (n for n, line in enumerate(plain) if line == quoted[0])
            there = [n + 1 for n in starts if plain[n : n + len(quoted)] == quoted]
            for line in sorted(there, key=lambda line: abs(line - old.line))[:1]:
                now = placed(replace(old, line=line))
                if set(now.unsaid.split(",")) <= {"", *old.drawn.split(",")}:
                    found[now.claim] = now
    for one in document.claims:
        if not _is_hidden(statement := one.cut_from(lines), reading):
            found[statement.claim] = placed(statement)
    return found


def _lines(statement: Statement) -> range:
    return range(statement.line, statement.line + len(lines_of(statement.quote)))


def _touches(statement: Statement, passage: Skipped) -> bool:
    return passage.line < _lines(statement).stop and statement.line <= passage.last_line


def _is_hidden(statement: Statement, reading: Reading) -> bool:
    """Cut from inside a comment, a quote would not show the judge that it is one."""
    touched = [one for one in reading.skipped if _touches(statement, one)]
    if not touched or any(one.reason not in _HIDDEN for one in touched):
        return False
    own = _lines(statement)
    return not any(
        other.line < own.stop and own.start < _lines(other).stop for other in reading.statements
    )


def _edits(
    gone: list[Filed],
    new: list[Statement],
    kept: list[tuple[Filed, Statement]],
    by_place: bool,
) -> dict[Statement, Filed]:
    """The statement that each new one corrects. A caller's claim corrects only another such."""
    edited = pair_edits(
        [old for old in gone if old.drawn is not None], [s for s in new if isinstance(s, Drawn)]
    )
    gone = [old for old in gone if old.drawn is None]
    new = [statement for statement in new if not isinstance(statement, Drawn)]
    alike = pair_edits(gone, new)
    if by_place:
        known = kept + [(old, statement) for statement, old in alike.items()]
        left = [old for old in gone if old not in alike.values()]
        edited |= pair_places(left, [s for s in new if s not in alike], known)
    return edited | alike


def pair_places(
    gone: Sequence[S], new: Sequence[Statement], known: Sequence[tuple[Statement, Statement]]
) -> dict[Statement, S]:
    """Rule 2 with no look at the words: one statement went, and one came between its neighbours.

    `known` are the statements that stay, as they were and as they are.
    """
    places: dict[object, tuple[list[S], list[Statement]]] = defaultdict(lambda: ([], []))
    sides = [sorted((pair[side].line, n) for n, pair in enumerate(known)) for side in (0, 1)]

    def place(statement: Statement, marks: list[tuple[int, int]]) -> object:
        at = bisect_left(marks, (statement.line, 0))
        neighbours = [marks[n][1] if 0 <= n < len(marks) else None for n in (at - 1, at)]
        return statement.context, *neighbours

    for old in gone:
        places[place(old, sides[0])][0].append(old)
    for statement in new:
        places[place(statement, sides[1])][1].append(statement)
    return {came[0]: went[0] for went, came in places.values() if len(went) == len(came) == 1}


def with_earlier_wordings(
    document: Document, found: dict[str, Statement], skipped: list[Skipped], filed: list[Filed]
) -> tuple[dict[str, Statement], dict[Statement, Filed]]:
    """Lets what an earlier release made of a passage stand for what is made of it today.

    Returns the statements by claim, and the earlier one that each of some others corrects.
    """
    earlier = [old for old in filed if old.read_as != "" and old.claim not in found]
    present = [now for old in earlier for now in _still_there(document, old)]
    # Some entries of a change log once gave claims, and the log has not taken them back.
    logged = [one for one in skipped if one.reason == "history"]
    others = (old for old in filed if logged and old.read_as == "" and old.claim not in found)
    entries = (now for old in others for now in _still_there(document, old))
    present += (now for now in entries if any(_touches(now, one) for one in logged))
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


def _part(
    document: Document, statement: Statement, target: Fact | None, verbatim: bool, scope: list[str]
) -> Part:
    is_drawn = isinstance(statement, Drawn)
    command = DerivedClaim.model_construct(
        claim=statement.claim,
        # A statement's evidence is stored with every field.
        evidence=[Evidence(**dict(_evidence(document, statement)))],
        corrects=target.id if target and same_scope(target.scope, scope) else None,
        ingest=Ingestion(verbatim=verbatim and not is_drawn, batch=document.batch),
    )
    more = {"scope": scope, "conversation": is_drawn and document.conversation}
    return Part(command.model_copy(update={name: given for name, given in more.items() if given}))


def _unread(skipped: list[Skipped], drawn: list[Drawn]) -> list[str]:
    """How much was skipped, and the lines from which a reader might still draw a claim."""
    worth_reading = [
        f"{one.line}{f'-{one.last_line}' * (one.last_line > one.line)} ({one.reason})"
        for one in skipped
        if one.reason not in (*_HIDDEN, "navigation")
        and not any(_touches(statement, one) for statement in drawn)
    ]
    notes = [describe_skipped(skipped)] if skipped else []
    if worth_reading:
        more = len(worth_reading) - _PASSAGES_NAMED
        named = ", ".join(worth_reading[:_PASSAGES_NAMED]) + f" and {more} more" * (more > 0)
        notes.append(UNCITED + named)
    return notes


def _not_taken(document: Document, drawn: dict[str, Drawn]) -> list[str]:
    return [
        f"claims.{position} was refused: lines {one.lines} are a comment, or struck out"
        for position, one in enumerate(document.claims)
        if one_line(one.claim) not in drawn
    ]


def _verdict(
    context: RequestContext, parts: list[Part], kept: int, removed: int, notes: list[str]
) -> Verdict:
    numbers = {"new": len(parts), "unchanged": kept, "gone": removed}
    said = [f"{n:,} {how}" for how, n in numbers.items() if n]
    counts = f"statements: {', '.join(said) or 'none'}"
    if removed:
        counts += " (a fact with no other evidence is corrected by its edit, or else doubted)"
    counts = "; ".join([counts, *notes])
    if parts:
        return Verdict("split", counts, parts=parts)
    doubted = [fact.id for fact in context.changes.changed() if "source" in fact.doubts]
    return Verdict("doubted" if doubted else "confirmed", counts, doubted)
