"""Time in a claim: does it count from the day it was said, or report one of many events?

Closed classes of words only choose the sentences that are worth a pass. A head decides.

A missing date is never filled in from the evidence, since a file's date is not that of its
sentence. Relative time in another language, and a span such as "in three days", are kept.
"""

import re
from itertools import pairwise

from wikifact.text import wording
from wikifact_worker.judges.local.checks import Checks
from wikifact_worker.judges.local.checks.words import is_readable
from wikifact_worker.judges.local.graph import Floats
from wikifact_worker.judges.local.reader import Head, Reader

_TIMELESS = "This is a general rule that holds on any day."
_AN_EVENT = "This reports the result of one trial or incident."

_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May)|june?|july?|aug(?:ust)?
    |sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"""
_PART_OF_DAY = r"(?:morning|afternoon|evening|night)"


def _any_of(pattern: str) -> re.Pattern[str]:
    """Whole words, and none inside a path or a name."""
    return re.compile(rf"(?<![\w/.-])(?:{pattern})(?![\w/-]|\.\w|\()", re.IGNORECASE | re.VERBOSE)


_RELATIVE = _any_of(
    rf"""today|tonight|tomorrow|yesterday|ago|from\ now|{_WEEKDAY}|(?:last|next|this|coming)
    \ (?:week|weekend|month|quarter|year|sprint|spring|summer|autumn|fall|winter
    |{_PART_OF_DAY}|{_MONTH})"""
)
_GREETING = _any_of(
    rf"hello|hi|hey|thank(?:s|ed)?|cheers|(?:good)?bye|greet\w*|welcome|good\ {_PART_OF_DAY}"
)
_CLOCK = _any_of(
    rf"""\d\d?:\d\d(?::\d\d)?Z?|\d\d?(?::\d\d)?\ ?[ap]\.?m|o'clock|noon|midnight|{_PART_OF_DAY}
    |current\ (?:time|date)"""
)
_RECURRING = _any_of(r"every|each|always|never|daily|nightly|weekly|monthly|defaults?")
_DATE = _any_of(
    rf"""\d{{4}}-\d\d-\d\d(?:T[\d:]+Z?)?|\d\d?[./]\d\d?[./]\d{{4}}
    |\d\d?(?:st|nd|rd|th)?\ (?:of\ )?{_MONTH}|{_MONTH}\.?\ \d{{1,4}}(?:st|nd|rd|th)?"""
)
_IRREGULAR_PASTS = wording.word_set(
    """was were had did ran took gave got found saw went fell rose grew broke spent lost made sent
    wrote threw came hit"""
)
_PRESENT = wording.word_set("is are has have does do must should can cannot will may")
_AFTER_A_VERB = wording.DETERMINERS | wording.PREPOSITIONS | {"twice", "once"}
_SUBORDINATE = wording.word_set("that which who if when unless")


def mentions_time(sentence: str) -> bool:
    own = wording.masked(sentence)
    return any(words.search(own) for words in (_RELATIVE, _GREETING, _CLOCK))


def may_be_past(claim: str) -> bool:
    """Before a noun, a word in -ed is no verb: "retries failed uploads"."""
    for word, after in pairwise([*wording.words(claim), "0"]):
        if word in _PRESENT or word in _SUBORDINATE:
            return False
        is_verb = word.endswith("ed") and (after in _AFTER_A_VERB or not after[0].isalpha())
        if is_verb or word in _IRREGULAR_PASTS:
            return True
    return False


def observe_time(reader: Reader, sentence: str) -> tuple[Checks, Floats]:
    own = wording.masked(sentence)
    checks: Checks = {
        "relative time": bool(_RELATIVE.search(own)),
        "greeting": bool(_GREETING.search(own)),
        "time of day": bool(_CLOCK.search(own)),
        "recurs": bool(_RECURRING.search(own)),
        "has a condition": not wording.CONDITIONS.isdisjoint(wording.words(sentence)),
    }
    return checks, reader.read(sentence, _TIMELESS)


def time_chances(reader: Reader, head: Head, claim: str) -> tuple[float, float]:
    """That some sentence needs a date, and that all are greetings or tell the time."""
    undated = [0.0]
    passing: list[float] = []
    for sentence in wording.sentences(claim):
        needs_a_date = _RELATIVE.search(wording.masked(sentence)) and not _DATE.search(claim)
        may_pass = all(passing) and mentions_time(sentence)
        chance = {"undated": 0.0, "passing": 0.0}
        if (needs_a_date or may_pass) and _can_read(reader, sentence, _TIMELESS):
            chance = head.probabilities(*observe_time(reader, sentence))
        # "Today is Friday" is no fact under either label.
        if needs_a_date and chance["undated"] >= chance["passing"]:
            undated.append(chance["undated"] + chance["passing"])
        is_likelier = chance["passing"] > chance["undated"]
        passing.append(chance["passing"] + is_likelier * chance["undated"])
    return max(undated), min(passing)


def observe_event(reader: Reader, claim: str) -> tuple[Checks, Floats]:
    return {"may be past": may_be_past(claim)}, reader.read(claim, _AN_EVENT)


def chance_of_two_events(reader: Reader, head: Head, one: str, other: str) -> float:
    """That each reports a run, a measurement or an incident. Under one date they are the same."""
    dates = [{date.casefold() for date in _DATE.findall(text)} for text in (one, other)]
    if dates[0] and dates[0] == dates[1]:
        return 0
    for text in (one, other):
        if not (may_be_past(text) and _can_read(reader, text, _AN_EVENT)):
            return 0
    return min(head.probabilities(*observe_event(reader, text))["event"] for text in (one, other))


def _can_read(reader: Reader, text: str, hypothesis: str) -> bool:
    return is_readable(text) and reader.fits(text, hypothesis)
