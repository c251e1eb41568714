"""What a change in a premise does to a fact derived from it. The model cannot do arithmetic."""

import math
from collections.abc import Mapping
from itertools import permutations

import regex

from wikifact_worker.judges.local.checks import words
from wikifact_worker.judges.local.checks.quantities import Quantity, quantities, unshown

_COMPARES = regex.compile(
    r"(?i)\b(?:than|within|fits?|enough|too|under|over|before|after|exceeds?|at least|satisf\w+"
    r"|outli\w+|different|still|survives?|in time)\b"
)
_EXACT_RATIO = regex.compile(r"(?i)\b(?:twice|double|half|same|equals?|exactly|the day)\b")
_EXAMPLE = regex.compile(r"(?i)^an? |\b(?:ago|old)\b")
_PERIODS = (60, 3_600, 86_400)
_MOST_NUMBERS = 12
_UNDOING = ("computed from the old number", "the number crossed one of its own")


def change_checks(fact: str, was: str, now: str, unchanged: str) -> dict[str, float]:
    before, after = quantities(was), quantities(now)
    old, new = unshown(before, after), unshown(after, before)
    stated, standing = quantities(fact), quantities(unchanged)
    others = (standing + [one for one in before if one not in old])[:_MOST_NUMBERS]
    moves = list(zip(old, new, strict=False))[:_MOST_NUMBERS]
    compared = [
        _side(one, start) != _side(one, end)
        for start, end in moves
        for one in stated or standing
        if _comparable(one, start)
    ]
    computed = [
        one
        for one in unshown(stated, standing)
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


def is_undone(checks: Mapping[str, float]) -> bool:
    """Signs that need no model. The fact may still be true, but must be looked at again."""
    return any(checks[sign] for sign in _UNDOING)
