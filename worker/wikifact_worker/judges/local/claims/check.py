"""Is a claim one lasting fact? Where no rule clearly says otherwise, it is kept as it came."""

from wikifact_worker.judges.local.claims import foreign
from wikifact_worker.judges.local.claims.layout import with_numbers_as_bullets
from wikifact_worker.judges.local.claims.sentences import split_text
from wikifact_worker.judges.local.claims.stance import Stance, stance_of
from wikifact_worker.judges.local.claims.tokens import as_sentence, tokenise
from wikifact_worker.judges.questions import CheckClaim, ClaimAnswer

_JUDGE = "local"


def check_claim(question: CheckClaim) -> ClaimAnswer:
    tokens = tokenise(with_numbers_as_bullets(question.claim))
    if foreign.is_foreign(tokens):
        sentences = foreign.sentences(question.claim)
        return _answer(sentences, [foreign.stance_of(part) for part in sentences], sure=False)
    split = split_text(tokens)
    parts = [as_sentence(part) for part in split.parts]
    return _answer(parts, [stance_of(part) for part in split.parts], split.sure)


def _answer(parts: list[str], stances: list[Stance | None], sure: bool) -> ClaimAnswer:
    refusals = [stance for stance in stances if stance]
    if refusals and len(refusals) == len(parts):
        first = next((stance for stance in refusals if stance.sure), refusals[0])
        sure = all(stance.sure for stance in refusals)
        return ClaimAnswer(kind=first.kind, judge=_JUDGE, sure=sure, reason=first.reason)
    distinct = tuple(dict.fromkeys(parts))
    if len(distinct) > 1:
        reason = f"It makes {len(distinct)} statements, which are judged one by one."
        return ClaimAnswer(kind="compound", parts=distinct, judge=_JUDGE, sure=sure, reason=reason)
    reason = "" if sure else "It is kept whole, because no safe way to split it was found."
    return ClaimAnswer(kind="fact", judge=_JUDGE, sure=sure, reason=reason)
