"""Step 1: refuse what is not a fact, and split what is several."""

from wikifact.domain import evidence, precedence
from wikifact.domain.claim import Claim, FromDocument
from wikifact.domain.evidence import Evidence
from wikifact.domain.fields import one_line
from wikifact.domain.inputs import Submission
from wikifact.domain.requests import Part, Verdict
from wikifact.domain.splits import MAX_PARTS, split_problem, too_long
from wikifact.safety.echoes import without_echoes
from wikifact.store import requests, sources
from wikifact.text.terms import content_words
from wikifact_worker.context import Rejected, RequestContext
from wikifact_worker.judges.questions import CheckClaim

STEP = "claim_check"
_REFUSALS = {
    "belief": "this is a belief, not a fact; check it, then state it plainly with a quote",
    "transient": "this is a passing status note; send only what will still be true later",
}


def claim_check(case: RequestContext) -> Claim | Verdict:
    submission = Submission.model_validate(
        {name: value for name, value in case.payload.items() if name != "ingest"}
    )
    answer = case.ask(STEP, CheckClaim(submission.claim))
    # A retraction gives a reason, which may well be a passing event or take two sentences.
    refusable = ("belief",) if submission.retracts else tuple(_REFUSALS)
    if answer.sure and answer.kind in refusable:
        raise Rejected(_REFUSALS[answer.kind])
    claim = _claim(case, submission)
    if (
        answer.kind != "compound"
        or submission.retracts
        or submission.whole
        or case.request.parent_id
    ):
        return claim
    parts = list(dict.fromkeys(map(one_line, answer.parts)))
    if len(parts) > MAX_PARTS:
        raise Rejected(too_long(len(parts)))
    if problem := split_problem(submission.claim, parts):
        case.note(STEP, kept_whole=problem)
        return claim
    return _split(case, claim, parts)


def _split(case: RequestContext, claim: Claim, texts: list[str]) -> Verdict:
    shared = {k: value for k, value in case.payload.items() if k not in ("query", "corrects")}
    parts = {text: Part("claim", {**shared, "claim": text}) for text in texts}
    if claim.corrects:
        # The hint lowers the bar for replacing a fact, so only the part most like it gets it.
        words = content_words(claim.corrects.text)
        nearest = max(texts, key=lambda text: len(words & content_words(text)))
        parts[nearest].payload["corrects"] = claim.corrects.id
    reason = f"it holds {len(parts)} claims, each judged on its own"
    return Verdict("split", reason, parts=list(parts.values()))


def _claim(case: RequestContext, submission: Submission) -> Claim:
    evidence = [kept for piece in submission.evidence if (kept := without_echoes(piece))]
    if evidence != submission.evidence:
        case.note(STEP, removed="echoes of the wiki, or an agent's own words")
    retracts = case.changes.heir(submission.retracts) if submission.retracts else None
    if not (evidence or submission.rests_on or (retracts and precedence.retracts_freely(retracts))):
        lack = (
            "the evidence is only the wiki's own output or an agent's assurance"
            if submission.evidence
            else "there is no evidence"
        )
        raise Rejected(f"{lack}; quote the file, command output, page or user that shows it")
    ingested = _from_document(case)
    parent = None if ingested else case.request.parent_id
    premises = {fact.id: fact for fact in map(case.changes.heir, submission.rests_on)}
    return Claim(
        text=one_line(submission.claim),
        evidence=[_as_shared(case, piece) for piece in evidence],
        premises=list(premises.values()),
        arrived_at=case.request.created_at,
        corrects=case.changes.heir(submission.corrects) if submission.corrects else None,
        retracts=retracts,
        conversation=submission.conversation,
        learned_from=submission.learned_from,
        siblings=frozenset(requests.facts_of_parts(case.db, parent) if parent else ()),
        ingested=ingested,
    )


def _as_shared(case: RequestContext, piece: Evidence) -> Evidence:
    """Only a file's quote can stand, and only on the default branch."""
    branch = precedence.unmerged(piece.branch, case.settings.default_branches)
    stands = piece.checked and evidence.in_a_file(piece) and not branch
    return piece.model_copy(update={"checked": stands})


def _from_document(case: RequestContext) -> FromDocument | None:
    if (ingest := case.payload.get("ingest")) is None:
        return None
    together = sources.batch(case.db, case.changes.wiki.id, ingest["batch"] or "")
    return FromDocument(ingest["verbatim"], together)
