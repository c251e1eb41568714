"""Whether evidence and premises show a claim to be true."""

from dataclasses import replace

from wikifact.domain.evidence import Evidence
from wikifact_worker.judges.local.checks import words
from wikifact_worker.judges.local.checks.grounding import (
    grounding_checks,
    is_bare_setting,
    is_mismatched,
)
from wikifact_worker.judges.local.checks.language import is_readable
from wikifact_worker.judges.local.checks.pairs import overlap
from wikifact_worker.judges.local.checks.precedent import changed_alike
from wikifact_worker.judges.local.checks.quantities import quantities, unshown
from wikifact_worker.judges.local.checks.quotes import is_prose, live_text, states, takes_back
from wikifact_worker.judges.local.heads import Checks, Head
from wikifact_worker.judges.local.model.graph import Floats
from wikifact_worker.judges.local.reader import JUDGE, UNREADABLE, Reader
from wikifact_worker.judges.local.windows import Window, passages, together
from wikifact_worker.judges.questions import Support, SupportAnswer

# Chosen on out-of-fold scores. Between the two, the claim is kept as doubted.
SURE_SUPPORT = 0.8
SURE_REJECTION = 0.25
SURE_REFUTATION = 0.9
MOST_WINDOWS = 3
# A window with less than this part of the best one's words is taken to say nothing of the claim.
RELEVANT = 0.6
_LONGEST_CLAIM_TOKENS = 300
_TOO_LONG = "The claim is too long for the local judge. Shorten it."
_STATED_SCORE = 0.97
_ALIKE_SCORE = 0.9
_MISMATCHED_SCORE = 0.5


def observe(reader: Reader, claim: str, window: Window) -> tuple[Checks, Floats]:
    checks = grounding_checks(claim, window.heading, window.text, window.prose)
    return checks, reader.read(window.premise, claim)


def support(reader: Reader, head: Head, question: Support) -> SupportAnswer:
    claim = question.claim
    premises = tuple(
        Evidence.model_construct(kind="user", ref="premise", text=premise)
        for premise in question.premises
    )
    evidence = premises + question.evidence
    if any(is_prose(piece) and states(live_text(piece), claim) for piece in evidence):
        reason = "The quote states the claim."
        return SupportAnswer(verdict="supported", score=_STATED_SCORE, judge=JUDGE, reason=reason)
    if any(
        changed_alike(fact, quote, claim, piece.text)
        for fact, quote in question.precedents
        for piece in question.evidence
    ):
        reason = "The quote changed just as the claim did."
        return SupportAnswer(verdict="supported", score=_ALIKE_SCORE, judge=JUDGE, reason=reason)
    if any(is_prose(piece) and takes_back(piece.text, claim) for piece in evidence):
        return question.unanswered(JUDGE, "The quote says this, and then casts doubt on it.")
    if reader.count(claim) > _LONGEST_CLAIM_TOKENS:
        return question.unanswered(JUDGE, _TOO_LONG)
    found = passages(claim, evidence, reader.count)
    if not is_readable(claim) or (found.unreadable and not found.ranked):
        return question.unanswered(JUDGE, UNREADABLE)
    if not found.ranked:
        reason = (
            "Commented-out code, assurances, questions and instructions are not evidence. "
            "Quote the live code, the command's output or the document."
        )
        return SupportAnswer(verdict="insufficient", score=0, judge=JUDGE, reason=reason)
    first, held = together([window for _, window in found.ranked], reader.count)
    best_share = found.ranked[0][0]
    others = [w for share, w in found.ranked if w not in held and share >= RELEVANT * best_share]
    to_read = [w for w in [first, *others][:MOST_WINDOWS] if reader.fits(w.premise, claim)]
    if not to_read:
        return question.unanswered(JUDGE, _TOO_LONG)
    answer = _decide(claim, [(w, _chances(reader, head, claim, w)) for w in to_read])
    if not answer.sure and answer.score > _MISMATCHED_SCORE and _is_an_edit(question):
        return replace(answer, sure=True, reason="The source of an accepted fact now shows this.")
    if answer.verdict == "supported" or not answer.sure:
        return answer
    if question.premises and not (answer.verdict == "refuted" and _plainly(claim, answer)):
        reason = "The local judge cannot tell whether this follows from its premises."
        return replace(answer, sure=False, reason=reason)
    if found.unreadable:
        return replace(answer, sure=False, reason=UNREADABLE)
    if len(to_read) <= len(others) and best_share > 0:
        reason = "The likeliest parts of the evidence do not show this. Quote the lines that do."
        return replace(answer, sure=False, reason=reason)
    return answer


def _is_an_edit(question: Support) -> bool:
    """A like quote was accepted for a like claim, so what is unclear is not what it is about."""
    return any(
        quote != piece.text and min(overlap(fact, question.claim), overlap(quote, piece.text)) > 0.5
        for fact, quote in question.precedents
        for piece in question.evidence
    )


def _chances(reader: Reader, head: Head, claim: str, window: Window) -> dict[str, float]:
    checks, summarised = observe(reader, claim, window)
    chance = head.probabilities(checks, summarised)
    if is_mismatched(checks):
        chance["supported"] = min(chance["supported"], _MISMATCHED_SCORE)
    elif chance["supported"] > 0.5 and is_bare_setting(checks):
        chance["supported"] = max(chance["supported"], SURE_SUPPORT)
    return chance


def _plainly(claim: str, answer: SupportAnswer) -> bool:
    """A refutation that took no arithmetic, which the model cannot do."""
    return answer.score < 0.02 and not quantities(claim)


def _decide(claim: str, read: list[tuple[Window, dict[str, float]]]) -> SupportAnswer:
    window, chance = max(read, key=lambda pair: pair[1]["supported"])
    score = chance["supported"]
    refutation = max(other["refuted"] for _, other in read)
    if score >= 0.5:
        if refutation >= SURE_REFUTATION:
            reason = "Parts of the evidence disagree."
            return SupportAnswer(
                verdict="supported", score=0.5, judge=JUDGE, sure=False, reason=reason
            )
        sure = score >= SURE_SUPPORT
        reason = "The evidence shows this." if sure else "The evidence only suggests this."
        return SupportAnswer(
            verdict="supported", score=score, judge=JUDGE, sure=sure, reason=reason
        )
    refuted = refutation > chance["insufficient"]
    reason = "The evidence says otherwise." if refuted else "The evidence does not show this."
    return SupportAnswer(
        verdict="refuted" if refuted else "insufficient",
        score=score,
        judge=JUDGE,
        sure=score <= SURE_REJECTION,
        reason=reason + _absent(claim, window),
    )


def _absent(claim: str, window: Window) -> str:
    numbers = unshown(quantities(claim), quantities(window.premise, code=True))
    absent = [one.text for one in numbers] + words.absent_names(words.names(claim), window.premise)
    return f" It does not mention {', '.join(absent[:3])}." if absent else ""
