"""Is a claim one lasting fact? Where nothing clearly says otherwise, it is kept as it came."""

import re
from dataclasses import replace

from wikifact.text import wording
from wikifact_worker.judges.local.checks import Checks
from wikifact_worker.judges.local.checks.words import is_readable
from wikifact_worker.judges.local.graph import Floats
from wikifact_worker.judges.local.reader import JUDGE, Head, Reader
from wikifact_worker.judges.local.refusals import refusal
from wikifact_worker.judges.local.splits import is_one_statement, safe_parts
from wikifact_worker.judges.local.times import time_chances
from wikifact_worker.judges.questions import CheckClaim, ClaimAnswer

# Chosen on out-of-fold scores, where it refuses about one fact in a thousand.
SURE_REFUSAL = 0.8
SURE_OF_TIME, POSSIBLE_TIME = 0.9, 0.5
_HYPOTHESIS = "This is a known, lasting fact."
# A claim with no speaker, modal, hedge or relative time in it is not worth a pass.
_MARKERS = wording.word_set(
    """i i'm i'll i've i'd me my we we'll let's might may could would should must ought seem seems
    seemed appear appears look looks feel feels likely unlikely probably possibly perhaps maybe
    now next yet still just currently today soon far too"""
)
_OPENS_WITH_A_PARTICIPLE = re.compile(r"(?:\w+, )?\w{2,}(?:ing|ed) ")
_REASONS = {
    "belief": "It reads as a guess or an opinion. Send what you checked, with the evidence.",
    "transient": "It reads as a status note. Send what will still be true when the task is over.",
    "undated": "It counts from the day that it was written. Give the date.",
    "passing": "It reads as a greeting or the time of day, which is no fact.",
}


def check_claim(question: CheckClaim) -> ClaimAnswer:
    """An unsure answer keeps the claim whole, and lets a configured model look at it."""
    claim = question.claim
    refusals = [refusal(sentence) for sentence in wording.sentences(claim)]
    first = next(filter(None, refusals), None)
    # One lasting sentence is enough to keep a claim, and any line of a list may be one.
    if first and all(one and one.sure for one in refusals) and not wording.BULLET.search(claim):
        return ClaimAnswer(kind=first.kind, judge=JUDGE, reason=first.reason)
    if parts := safe_parts(claim):
        reason = f"It makes {len(parts)} statements, which are judged one by one."
        return ClaimAnswer(kind="compound", parts=parts, judge=JUDGE, reason=reason)
    if first:
        return question.unanswered(JUDGE, "It is kept, though it may be a guess or a status note.")
    if is_one_statement(claim):
        return ClaimAnswer(kind="fact", judge=JUDGE)
    return question.unanswered(JUDGE, "It is kept whole: no safe way to split it was found.")


def observe(reader: Reader, claim: str) -> tuple[Checks, Floats]:
    return {"names code": wording.names_code(claim)}, reader.read(claim, _HYPOTHESIS)


def kind_of(reader: Reader, kinds: Head, times: Head, question: CheckClaim) -> ClaimAnswer:
    claim, answer = question.claim, check_claim(question)
    if answer.kind not in ("fact", "compound"):
        return answer
    undated, passing = time_chances(reader, times, claim)
    if passing >= SURE_OF_TIME:
        return ClaimAnswer(kind="transient", judge=JUDGE, reason=_REASONS["passing"])
    if undated >= SURE_OF_TIME:
        return replace(answer, kind="undated", sure=True, reason=_REASONS["undated"])
    if answer.kind == "fact" and max(undated, passing) >= POSSIBLE_TIME:
        answer = question.unanswered(JUDGE, "It is kept, though it may hold for a day only.")
    return _guess_or_note(reader, kinds, claim, answer)


def _guess_or_note(reader: Reader, head: Head, claim: str, answer: ClaimAnswer) -> ClaimAnswer:
    if answer.kind != "fact" or not _is_worth_reading(claim) or not reader.fits(claim, _HYPOTHESIS):
        return answer
    chance = head.probabilities(*observe(reader, claim))
    if 1 - chance["fact"] < SURE_REFUSAL:
        return answer
    if chance["belief"] >= chance["transient"]:
        return ClaimAnswer(kind="belief", judge=JUDGE, reason=_REASONS["belief"])
    return ClaimAnswer(kind="transient", judge=JUDGE, reason=_REASONS["transient"])


def _is_worth_reading(claim: str) -> bool:
    """One lasting sentence is enough to keep a claim, so only a single sentence is refused."""
    if len(wording.sentences(claim)) > 1 or not is_readable(claim):
        return False
    words = re.findall(r"[a-z']+", wording.masked(claim).lower().replace("’", "'"))
    return not _MARKERS.isdisjoint(words) or bool(_OPENS_WITH_A_PARTICIPLE.match(claim))
