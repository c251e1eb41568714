"""Whether a derived fact outlives a change in its premises."""

import math
from itertools import permutations

import regex

from wikifact_worker.judges.local.checks import Checks, words
from wikifact_worker.judges.local.checks.glosses import glossed
from wikifact_worker.judges.local.checks.quantities import Quantity, quantities, unshown
from wikifact_worker.judges.local.checks.words import is_readable
from wikifact_worker.judges.local.graph import Floats
from wikifact_worker.judges.local.reader import COULD_NOT_TELL, JUDGE, UNREADABLE, Head, Reader
from wikifact_worker.judges.questions import StillFollows, YesNo

# Chosen on out-of-fold scores. Between the two, the fact is doubted.
SURE_TO_FOLLOW = 0.65
SURE_TO_FALL = 0.05
# With a premise gone, the rest must carry the fact alone, by this lead in the model's logits.
_ENTAILMENT_LEAD = 3

_COMPARES = regex.compile(
    r"(?i)\b(?:than|within|fits?|enough|too|under|over|before|after|exceeds?|at least|satisf\w+"
    r"|outli\w+|different|still|survives?|in time)\b"
)
_EXACT_RATIO = regex.compile(r"(?i)\b(?:twice|double|half|same|equals?|exactly|the day)\b")
_EXAMPLE = regex.compile(r"(?i)^an? |\b(?:ago|old)\b")
_PERIODS = (60, 3_600, 86_400)
_MOST_NUMBERS = 12
_UNDOING = ("computed from the old number", "the number crossed one of its own")


def observe(reader: Reader, question: StillFollows) -> tuple[Checks, Floats]:
    was = " ".join(change.was for change in question.changes)
    now = " ".join(change.now or "" for change in question.changes)
    checks = change_checks(question.fact, was, now, " ".join(question.unchanged))
    return checks, reader.read(glossed(_remaining(question), question.fact), question.fact)


def _remaining(question: StillFollows) -> str:
    return " ".join([*question.unchanged, *(c.now for c in question.changes if c.now)])


def still_follows(reader: Reader, head: Head, question: StillFollows) -> YesNo:
    fact, remaining = question.fact, _remaining(question)
    if all(c.now and words.plain(c.now) == words.plain(c.was) for c in question.changes):
        return YesNo(yes=True, judge=JUDGE, reason="Its premises say what they said.")
    if not remaining:
        return YesNo(yes=False, judge=JUDGE, reason="None of its premises stands.")
    if not (is_readable(fact) and is_readable(remaining)):
        return question.unanswered(JUDGE, UNREADABLE)
    if not reader.fits(remaining, fact):
        return question.unanswered(JUDGE, f"{COULD_NOT_TELL}: its premises are too long.")
    if any(change.now is None for change in question.changes):
        if _carries(reader, remaining, fact):
            return YesNo(yes=True, judge=JUDGE, reason="Its other premises are enough.")
        return question.unanswered(JUDGE, f"{COULD_NOT_TELL}: a premise no longer stands.")
    if all(c.now and _carries(reader, c.now, c.was) for c in question.changes):
        return YesNo(yes=True, judge=JUDGE, reason="Its premises still say all that they said.")
    checks, summarised = observe(reader, question)
    chance = head.probabilities(checks, summarised)["follows"]
    if chance >= SURE_TO_FOLLOW and not is_undone(checks):
        return YesNo(yes=True, judge=JUDGE, reason="It follows from the new premises too.")
    if chance <= SURE_TO_FALL:
        return YesNo(yes=False, judge=JUDGE, reason="It does not follow from the new premises.")
    reason = f"{COULD_NOT_TELL} whether it follows from the new premises."
    return YesNo(yes=chance > 0.5, judge=JUDGE, sure=False, reason=reason)


def _carries(reader: Reader, premise: str, fact: str) -> bool:
    # The model fills gaps from what it knows of the world, so the words must be there too.
    if words.coverage(words.terms(fact), words.terms(premise)) < 0.75:
        return False
    if unshown(quantities(fact), quantities(premise)):
        return False
    entailment, *others = reader.read(premise, fact)[:3]
    return bool(entailment - max(others) >= _ENTAILMENT_LEAD)


def change_checks(fact: str, was: str, now: str, unchanged: str) -> dict[str, float]:
    """What the change does to the fact, worked out in code: the model cannot do arithmetic."""
    before, after = quantities(was), quantities(now)
    old, new = unshown(before, after), unshown(after, before)
    stated, remaining = quantities(fact), quantities(unchanged)
    others = (remaining + [one for one in before if one not in old])[:_MOST_NUMBERS]
    moves = list(zip(old, new, strict=False))[:_MOST_NUMBERS]
    compared = [
        _side(one, start) != _side(one, end)
        for start, end in moves
        for one in stated or remaining
        if _comparable(one, start)
    ]
    computed = [
        one
        for one in unshown(stated, remaining)
        for start, end in moves
        if _derives(one, start, others) and not _derives(one, end, others)
    ]
    lost = words.missing(words.terms(was), words.terms(f"{now} {unchanged}"))
    gained = words.missing(words.terms(now), words.terms(was))
    gone = {token.lower() for token in words.tokens(was)} - set(words.tokens(now.lower()))
    mentioned = words.terms(fact)
    compares = bool(_COMPARES.search(fact))
    example = bool(compared and _EXAMPLE.search(fact))
    ratio = max((_ratio(start, end) for start, end in moves), default=0)
    return {
        "a number moved": bool(moves),
        "a number fell": any(end.amount < start.amount for start, end in moves),
        "how far it moved": min(ratio, 2),
        "names the old number": any(one.is_shown_by(gone) for one in stated for gone in old),
        "names a word that went": len(words.missing(lost, mentioned)) < len(lost)
        or any(name in fact.lower() for name in gone if words.identifiers(name)),
        "names a word that came": len(words.missing(gained, mentioned)) < len(gained),
        "computed from the old number": bool(computed),
        "the number crossed one of its own": any(compared),
        "the number stayed on its side": bool(compared) and not any(compared),
        "states a number outright": bool(stated) and not (compares or example),
        "tries an example": bool(stated) and example,
        "states no number": not stated,
        "compares": compares,
        "states a ratio": bool(moves and _EXACT_RATIO.search(fact)),
        "is negative": words.is_negative(fact),
        "has other premises": bool(unchanged),
        "the premise was reversed": words.is_negative(was) != words.is_negative(now),
    }


def _comparable(one: Quantity, other: Quantity) -> bool:
    return one.dimension == other.dimension != "dotted"


def _side(one: Quantity, other: Quantity) -> int:
    return (one.amount > other.amount) - (one.amount < other.amount)


def _ratio(start: Quantity, end: Quantity) -> float:
    return abs(math.log(end.amount / start.amount)) if start.amount and end.amount else 0


def _derives(result: Quantity, source: Quantity, others: list[Quantity]) -> bool:
    """Is the result one step of arithmetic away from the source?"""
    operands = [value for one in others for value in {one.value, one.amount}]
    reached = [source.value + 1, source.value - 1]
    for value in {source.value, source.amount}:
        for operand in operands:
            for a, b in permutations((value, operand)):
                reached += [a + b, a - b, a * b, a / b if b else 0]
        reached += [period / value for period in (1, *_PERIODS) if value and source.dimension]
    return any(math.isclose(one, mine) for one in reached for mine in (result.value, result.amount))


def is_undone(checks: Checks) -> bool:
    """Signs that need no model. The fact may still be true, but must be looked at again."""
    return any(checks[sign] for sign in _UNDOING)
