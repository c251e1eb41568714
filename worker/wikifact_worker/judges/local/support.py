"""Whether evidence and premises show a claim to be true.

Commented-out code, a TODO and an agent's assurance are removed before the model reads a quote. A
claim whose figure the quote lacks, or whose quote is from another environment, is at best unsure.
One that the evidence bears on in more than one window is never refused.
"""

import re
from dataclasses import replace
from typing import Literal

from wikifact.domain.evidence import Evidence
from wikifact_worker.judges.local.checks import Checks, words
from wikifact_worker.judges.local.checks.grounding import (
    grounding_checks,
    holds_the_value,
    is_bare_setting,
    is_lone_setting,
    is_mismatched,
    literals,
)
from wikifact_worker.judges.local.checks.pairs import changed_alike, overlap
from wikifact_worker.judges.local.checks.quantities import quantities, unshown
from wikifact_worker.judges.local.checks.quotes import is_prose, live_text, states, takes_back
from wikifact_worker.judges.local.checks.words import is_readable
from wikifact_worker.judges.local.graph import Floats
from wikifact_worker.judges.local.reader import COULD_NOT_TELL, JUDGE, UNREADABLE, Head, Reader
from wikifact_worker.judges.local.windows import Passages, Window, passages, together
from wikifact_worker.judges.questions import Support, SupportAnswer

# Chosen on the out-of-fold scores that the fit prints. In between, the claim is kept unverified.
SURE_SUPPORT = 0.8
SURE_REJECTION = 0.15
# The model cannot follow a function's branches, and is at times quite certain of a wrong reading.
SURE_REJECTION_OF_CODE = 0.015
SURE_REFUTATION = 0.9
SURE_ENTAILMENT = 0.9
MOST_WINDOWS = 2
# A window with less than this part of the best one's words is taken to say nothing of the claim.
RELEVANT = 0.6
_LONGEST_CLAIM_TOKENS = 300
_PLAIN_LINES, _PLAIN_WORDS = 6, 13
_SWITCH = re.compile(r"[:=] ?(?:true|false|on|off|yes|no)\W*$", re.IGNORECASE)
_UNDISPUTED = 0.15
_SAYS_OTHERWISE = 0.8
_TOO_LONG = f"{COULD_NOT_TELL}: the claim is too long for it. Shorten it."
_UNSURE = f"{COULD_NOT_TELL} whether the evidence shows this."
_STATED_SCORE = 0.97
_ALIKE_SCORE = 0.9
_LEANING_SCORE = 0.6
_MISMATCHED_SCORE = 0.45


def observe(reader: Reader, claim: str, window: Window) -> tuple[Checks, Floats]:
    checks = grounding_checks(claim, window.heading, window.text, window.prose)
    return checks, reader.read(window.premise, claim)


def support(reader: Reader, head: Head, question: Support) -> SupportAnswer:
    claim, edit = question.claim, question.edit
    if edit and _follows(reader, claim, " ".join(edit.left_alone)):
        reason = "The claim follows from what the change left as it was."
        return SupportAnswer(verdict="supported", score=_ALIKE_SCORE, judge=JUDGE, reason=reason)
    if edit and edit.is_near_the_claim:
        # In code the model reads past a small change, such as one more parameter.
        return question.unanswered(JUDGE, f"{COULD_NOT_TELL} whether the change matters.")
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
        reason = f"{COULD_NOT_TELL}: the quote says this, and then casts doubt on it."
        return question.unanswered(JUDGE, reason)
    if reader.count(claim) > _LONGEST_CLAIM_TOKENS:
        return question.unanswered(JUDGE, _TOO_LONG)
    if not is_readable(claim):
        return _unread(question)
    return _read(reader, head, question, passages(claim, evidence, reader.count))


def _follows(reader: Reader, claim: str, said: str) -> bool:
    """Between plain sentences the bare model is strict, except about names, figures and units."""
    if not (said and is_readable(claim) and reader.fits(said, claim)):
        return False
    spelt = [*literals(claim), *words.identifiers(claim), *re.findall(r"\d+(?:\.\d+)*\b", claim)]
    spelt += (amount.text for amount in quantities(claim) if amount.dimension)
    if not all(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", said) for each in spelt):
        return False
    return reader.entailment(said, claim) >= SURE_ENTAILMENT


def _unread(question: Support) -> SupportAnswer:
    answer = question.unanswered(JUDGE, UNREADABLE)
    lines = [live_text(piece) for piece in question.evidence if not is_prose(piece)]
    if any("\n" not in line and holds_the_value(line, question.claim) for line in lines):
        return replace(answer, verdict="supported", score=_LEANING_SCORE)
    return answer


def _read(reader: Reader, head: Head, question: Support, found: Passages) -> SupportAnswer:
    claim = question.claim
    if found.unreadable and not found.ranked:
        return question.unanswered(JUDGE, UNREADABLE)
    if not found.ranked:
        reason = (
            "Commented-out code, assurances, questions and instructions are not evidence. "
            "Quote the live code, the command's output or the document."
        )
        # A block of comments may describe the setting that it switches off.
        if any(e.kind == "file" and e.text.count("\n") >= 2 for e in question.evidence):
            return question.unanswered(JUDGE, f"{_UNSURE} {reason}")
        return SupportAnswer(verdict="insufficient", score=0, judge=JUDGE, reason=reason)
    first, held = together([window for _, window in found.ranked], claim, reader.count)
    best_share = found.ranked[0][0]
    others = [w for share, w in found.ranked if w not in held and share >= RELEVANT * best_share]
    to_read = [w for w in [first, *others][:MOST_WINDOWS] if reader.fits(w.premise, claim)]
    if not to_read:
        return question.unanswered(JUDGE, _TOO_LONG)
    answer = _decide(claim, [(w, _chances(reader, head, claim, w)) for w in to_read])
    if not answer.sure and answer.score > 0.5 and _is_an_edit(question):
        return replace(answer, sure=True, reason="The source of an accepted fact now shows this.")
    if answer.verdict == "supported" or not answer.sure:
        return answer
    if question.premises and not (answer.verdict == "refuted" and _plainly(claim, answer)):
        reason = f"{COULD_NOT_TELL} whether this follows from its premises."
        return replace(answer, sure=False, reason=reason)
    if found.unreadable:
        return replace(answer, sure=False, reason=UNREADABLE)
    if others and best_share > 0:
        reason = f"{COULD_NOT_TELL}: the evidence is long. Quote just the lines that show this."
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
    elif chance["refuted"] < _UNDISPUTED and chance["supported"] > _enough_for_a_setting(checks):
        chance["supported"] = max(chance["supported"], SURE_SUPPORT)
    return chance


def _enough_for_a_setting(checks: Checks) -> float:
    """All that the model can doubt here is whose setting it is."""
    if is_bare_setting(checks):
        return 0.2
    return 0.3 if is_lone_setting(checks) else 1


def _plainly(claim: str, answer: SupportAnswer) -> bool:
    """A refutation that took no arithmetic, which the model cannot do."""
    return answer.score < 0.02 and not quantities(claim)


def _decide(claim: str, read: list[tuple[Window, dict[str, float]]]) -> SupportAnswer:
    window, chance = max(read, key=lambda pair: pair[1]["supported"])
    score = chance["supported"]
    refutation = max(other["refuted"] for _, other in read)
    unsure = SupportAnswer(
        verdict="supported", score=score, judge=JUDGE, sure=False, reason=_UNSURE
    )
    if score >= 0.5 and refutation >= SURE_REFUTATION:
        return replace(unsure, score=0.5, reason=f"{COULD_NOT_TELL}: parts of the evidence differ.")
    if score >= SURE_SUPPORT:
        return replace(unsure, sure=True, reason="The evidence shows this.")
    if score >= 0.5:
        return unsure
    refuted, absent = refutation > chance["insufficient"], _absent(claim, window)
    answer = replace(unsure, verdict="refuted" if refuted else "insufficient")
    otherwise = refutation >= _SAYS_OTHERWISE
    # The name of a function or a class is often a few lines above the quote.
    unnamed = (
        not otherwise and not window.prose and words.absent_names(literals(claim), window.premise)
    )
    # So is what a setting is for: only a reader knows that `redis.port` is the cache's.
    is_a_setting = not window.prose and "\n" not in window.text
    is_a_switch = not otherwise and _SWITCH.search(window.text)
    has_the_value = is_a_setting and (is_a_switch or holds_the_value(window.text, claim))
    if unnamed or has_the_value or score > _most_to_reject(claim, window):
        return replace(answer, reason=_UNSURE + absent)
    reason = "The evidence says otherwise." if otherwise else "The evidence does not show this."
    verdict: Literal["refuted", "insufficient"] = "refuted" if otherwise else "insufficient"
    return replace(answer, verdict=verdict, sure=True, reason=reason + absent)


def _most_to_reject(claim: str, window: Window) -> float:
    """A long claim about a few lines of code says what they do, and not what they hold."""
    is_short = window.text.count("\n") < _PLAIN_LINES and len(claim.split()) <= _PLAIN_WORDS
    plain = window.prose or is_short
    return SURE_REJECTION if plain else SURE_REJECTION_OF_CODE


def _absent(claim: str, window: Window) -> str:
    numbers = unshown(quantities(claim), quantities(window.premise, code=True))
    absent = [one.text for one in numbers] + words.absent_names(words.names(claim), window.premise)
    return f" The quote does not mention {', '.join(absent[:3])}." if absent else ""
