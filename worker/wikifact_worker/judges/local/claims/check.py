"""Is a claim one lasting fact? Where nothing clearly says otherwise, it is kept as it came."""

from wikifact.domain import grammar
from wikifact_worker.judges.local.claims.parts import is_one_statement, safe_parts
from wikifact_worker.judges.local.claims.refusals import refusal
from wikifact_worker.judges.questions import CheckClaim, ClaimAnswer

_JUDGE = "local"


def check_claim(question: CheckClaim) -> ClaimAnswer:
    """An unsure answer keeps the claim whole, and lets a configured model look at it."""
    claim = question.claim
    refusals = [refusal(sentence) for sentence in grammar.sentences(claim)]
    first = next(filter(None, refusals), None)
    # One lasting sentence is enough to keep a claim, and any line of a list may be one.
    if first and all(one and one.sure for one in refusals) and not grammar.BULLET.search(claim):
        return ClaimAnswer(kind=first.kind, judge=_JUDGE, reason=first.reason)
    if parts := safe_parts(claim):
        reason = f"It makes {len(parts)} statements, which are judged one by one."
        return ClaimAnswer(kind="compound", parts=parts, judge=_JUDGE, reason=reason)
    if first:
        return question.unanswered(_JUDGE, "It is kept, though it may be a guess or a status note.")
    if is_one_statement(claim):
        return ClaimAnswer(kind="fact", judge=_JUDGE)
    return question.unanswered(_JUDGE, "It is kept whole: no safe way to split it was found.")
