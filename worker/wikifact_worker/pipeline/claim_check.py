"""Step 1: refuse what is not a fact, and split what is several."""

from wikifact.domain import evidence, precedence
from wikifact.domain.claim import Claim, FromDocument
from wikifact.domain.commands import DerivedClaim, SubmitClaim
from wikifact.domain.evidence import Evidence
from wikifact.domain.fields import one_line
from wikifact.domain.requests import Part, Verdict
from wikifact.domain.splits import MAX_PARTS, split_problem, too_long
from wikifact.safety.echoes import without_echoes
from wikifact.store import requests, sources
from wikifact.text.terms import content_words
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.judges.questions import CheckClaim, ClaimAnswer

STEP = "claim_check"
_REFUSALS = {
    "belief": "this is a belief, not a fact; check it, then state it plainly with a quote",
    "transient": "this is a passing status note; send only what will still be true later",
    "undated": (
        'this counts from the day it was written, as "tomorrow" does, and will mislead later;'
        ' give the date, or start with "As of YYYY-MM-DD,"'
    ),
}


def claim_check(context: RequestContext, submission: SubmitClaim) -> Claim | Verdict:
    answer = context.ask(STEP, CheckClaim(submission.claim))
    # A retraction gives a reason, which may well be a passing event or take two sentences.
    refusable = ("belief",) if submission.retracts else tuple(_REFUSALS)
    parts = _parts(context, submission, answer)
    # Each part is checked in its turn, so only the one that lacks a date is lost.
    if answer.sure and answer.kind in refusable and not parts:
        raise Rejected(_REFUSALS[answer.kind])
    claim = _claim(context, submission)
    return _split(submission, claim, parts) if parts else claim


def _parts(context: RequestContext, submission: SubmitClaim, answer: ClaimAnswer) -> list[str]:
    if not answer.parts or submission.retracts or submission.whole or context.request.parent_id:
        return []
    parts = list(dict.fromkeys(map(one_line, answer.parts)))
    if len(parts) > MAX_PARTS:
        raise Rejected(too_long(len(parts)))
    if problem := split_problem(submission.claim, parts):
        context.note(STEP, kept_whole=problem)
        return []
    return parts


def _split(submission: SubmitClaim, claim: Claim, texts: list[str]) -> Verdict:
    corrects = {}
    if claim.corrects:
        # The hint lowers the bar for replacing a fact, so only the part most like it gets it.
        words = content_words(claim.corrects.text)
        corrects[max(texts, key=lambda text: len(words & content_words(text)))] = claim.corrects.id
    own = ({"claim": text, "query": None, "corrects": corrects.get(text)} for text in texts)
    parts = [Part(submission.model_copy(update=fields)) for fields in own]
    return Verdict("split", f"it holds {len(parts)} claims, each judged on its own", parts=parts)


def _claim(context: RequestContext, submission: SubmitClaim) -> Claim:
    evidence = [kept for piece in submission.evidence if (kept := without_echoes(piece))]
    if evidence != submission.evidence:
        context.note(STEP, removed="echoes of the wiki, or an agent's own words")
    retracts = context.changes.heir(submission.retracts) if submission.retracts else None
    if not (evidence or submission.rests_on or (retracts and precedence.retracts_freely(retracts))):
        lack = (
            "the evidence is only the wiki's own output or an agent's assurance"
            if submission.evidence
            else "there is no evidence"
        )
        raise Rejected(f"{lack}; quote the file, command output, page or user that shows it")
    ingested = _from_document(context, submission)
    parent = None if ingested else context.request.parent_id
    premises = {fact.id: fact for fact in map(context.changes.heir, submission.rests_on)}
    if waiting := [fact.id for fact in premises.values() if fact.waits]:
        if not evidence:
            raise Rejected(
                f"{waiting[0]} still waits for its branch, so nothing can rest on it; cite the"
                " lines that show the claim"
            )
        context.note(STEP, premises_that_wait=[*waiting])
    corrects = context.changes.heir(submission.corrects) if submission.corrects else None
    scope = retracts.scope if retracts else submission.scope
    # A document's statement has its document's scope, even if that is none.
    if corrects and not (scope or ingested):
        scope = corrects.scope
    return Claim(
        text=one_line(submission.claim),
        evidence=[_as_shared(context, piece) for piece in evidence],
        premises=[fact for fact in premises.values() if not fact.waits],
        arrived_at=context.request.created_at,
        corrects=corrects,
        retracts=retracts,
        conversation=submission.conversation,
        learned_from=submission.learned_from,
        siblings=frozenset(requests.facts_of_parts(context.db, parent) if parent else ()),
        ingested=ingested,
        scope=scope,
    )


def _as_shared(context: RequestContext, piece: Evidence) -> Evidence:
    """Only a file's quote can stand, and only on the default branch."""
    branch = precedence.unmerged(piece.branch, context.default_branches)
    stands = piece.checked and evidence.in_a_file(piece) and not branch
    return piece.model_copy(update={"checked": stands})


def _from_document(context: RequestContext, submission: SubmitClaim) -> FromDocument | None:
    if not (isinstance(submission, DerivedClaim) and (ingest := submission.ingest)):
        return None
    together = sources.batch(context.db, context.wiki_id, ingest.batch or "")
    return FromDocument(ingest.verbatim, together)
