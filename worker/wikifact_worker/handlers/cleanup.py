"""Looks for duplicates and contradictions among stored facts, one fact a step."""

from wikifact.domain import precedence
from wikifact.domain.claim import Claim
from wikifact.domain.commands import Cleanup
from wikifact.domain.facts import Fact
from wikifact.domain.requests import Verdict
from wikifact.domain.scopes import same_scope
from wikifact.search import hybrid
from wikifact.store import facts
from wikifact.store.candidates import Candidate
from wikifact.text import wording
from wikifact_worker import fact_edits
from wikifact_worker.context import RequestContext
from wikifact_worker.pipeline import support
from wikifact_worker.pipeline.dependents import dependents
from wikifact_worker.pipeline.scope_match import CANDIDATES, shortlist, sift, without_apart
from wikifact_worker.pipeline.write import write

STEP = "cleanup"


def cleanup(context: RequestContext, command: Cleanup) -> None:
    request, changes = context.request, context.changes
    following = facts.active_after(context.db, changes.wiki.id, request.progress, command.facts)
    if following is None:
        changed = facts.changed_by(context.db, request.id)
        reason = f"cleanup finished; facts changed: {len(changed)}"
        write(context, Verdict("corrected" if changed else "confirmed", reason, changed), done=True)
        return
    fact_id, seq = following
    _compare_with_neighbours(context, changes[fact_id])
    if not changes.changed():
        # A pass asks about every fact. Only the answers that changed something are worth keeping.
        context.trace.clear()
    dependents(context)
    write(context, progress=seq)


def _compare_with_neighbours(context: RequestContext, fact: Fact) -> None:
    [vector] = context.embedder.documents([fact.text])
    among = facts.with_scope(context.db, context.wiki_id, fact.scope)
    near = hybrid.neighbours(
        context.db, context.changes.wiki, fact.text, vector, "live", CANDIDATES + 1, among
    )
    settled = {(fact.id, fact.version), *facts.known_distinct(context.db, fact)}

    def unsettled(found: list[Candidate]) -> list[Candidate]:
        left = [
            candidate
            for candidate in found
            if candidate.fact.status == "active"
            and same_scope(candidate.fact.scope, fact.scope)
            and candidate.fact.id not in fact.rivals
            and (candidate.fact.id, candidate.fact.version) not in settled
        ]
        return without_apart(context, fact.text, fact.references, left)

    named = hybrid.same_subject(context.db, context.changes.wiki, fact.text, vector)
    scope = sift(context, fact.text, shortlist(unsettled(near), unsettled(named)))
    for other in scope.others:
        context.changes.mark_distinct(fact, other)
    for other in scope.matches:
        if sum(changed.status == "retired" for changed in context.changes.changed()) >= (
            precedence.MAX_RETIRED
        ):
            return
        if fact.status == "active" and not _resolve(context, fact, other):
            context.changes.mark_distinct(fact, other)


def _resolve(context: RequestContext, one: Fact, other: Fact) -> bool:
    """Return whether anything was done about the pair."""
    older, newer = sorted((one, other), key=lambda f: (f.observed_at or f.checked_at, f.created_at))
    # An inference resembles what it rests on.
    if one.id in context.changes.downstream([other]) or other.id in context.changes.downstream(
        [one]
    ):
        return False
    if precedence.other_setting(Claim.restating(newer, []), older):
        return False
    answer = support.relate(context, older.text, newer.text)
    if not answer.sure or answer.relation == "unrelated":
        return False
    if answer.relation == "contradict":
        _contradiction(context, older, newer)
    else:
        duplicate, keeper = (older, newer) if answer.relation == "refine" else (newer, older)
        if duplicate.premises and answer.relation != "repeat":
            return False
        if precedence.may_absorb(keeper.text, duplicate) and _is_shared(context, keeper):
            fact_edits.merge(context.changes, duplicate, keeper)
        elif wording.says_more(duplicate.text, keeper.text):
            return False
        else:
            fact_edits.ask_about(older, newer)
    context.note(STEP, older=older.id, newer=newer.id, relation=answer.relation)
    return True


def _is_shared(context: RequestContext, fact: Fact) -> bool:
    return not precedence.is_unmerged(Claim.restating(fact, []), context.default_branches)


def _contradiction(context: RequestContext, older: Fact, newer: Fact) -> None:
    """Both are already trusted, so a question changes the status of neither."""
    defaults = context.default_branches
    is_newer = bool(
        newer.observed_at and newer.observed_at > (older.observed_at or older.checked_at)
    )
    documents = all(ref.kind == "document" for ref in (*older.references, *newer.references))
    decision = precedence.on_conflict(Claim.restating(newer, []), older, "sure judge", defaults)
    if decision.action == "replace" and is_newer and not documents:
        fact_edits.supersede(context.changes, older, newer)
    else:
        fact_edits.ask_about(older, newer)
