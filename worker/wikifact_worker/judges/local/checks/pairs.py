"""How two statements differ, word by word."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from wikifact_worker.judges.local.checks import words
from wikifact_worker.judges.local.checks.quantities import quantities, unshown

_VERB = regex.compile(
    r"""(?x)is|are|was|were|has|have|had|does|do|can|cannot|must|may|should|will|uses?|runs?
    |listens?|needs?|requires?|expires?|depends?|supports?|returns|takes?|keeps?|holds?|gets?
    |plays|died|works|lives?|serves?|sends?|writes|reads|calls|stores|retries|allows?|accepts?"""
)
# Scripts that are written without spaces are compared by the character.
_ANY_WORD = regex.compile(r"\d+|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}]+")
_FIGURE = regex.compile(r"[\d.,_]+")
_VERSION = regex.compile(r"v?\d+(?:\.\d+)*\+?")
_REQUIRED = regex.compile(r"\bis (?:required|needed|installed|pinned|used)\b")
_LIMIT = regex.compile(r"\b(?:up to|at most|at least|limited to|capped at|defaults to)$")
_AMOUNT = regex.compile(r"\b(?:is|after|every|below|above|within|lasts|waits)$")
_BOUNDS = frozenset({"most", "least", "after", "over", "under", "within"})
_COPULAS = (["is"], ["are"], ["was"], ["were"], ["has"])
_CHANGE = regex.compile(
    r"(?i)\b(?:now|instead|no longer|any ?more|moved|replaced|switched|migrated|dropped|removed"
    r"|renamed|changed|raised|lowered|rather than)\b"
)
_ADDITION = regex.compile(r"(?i)\b(?:also|too|as well|additionally|another|second)\b")
_EXCLUSIVE = regex.compile(r"(?i)\b(?:only|sole\w*|exclusively|nothing|never|always|all|every)\b")
_GENERAL = regex.compile(
    r"(?i)\b(?:by default|normally|usually|generally|as a rule|unless|most|typically|standard)\b"
)
# Predicates that hold of many things at once: to depend on Redis is not to give up PostgreSQL.
_MANY_VALUED = regex.compile(
    r"(?i)\b(?:supports?|depends?|can|may|accepts?|includes?|contains?|imports?|exports?|exposes?"
    r"|emits?|calls?|tested|built for"
    r"|available|offers?|provides?|reads?|has an?|uses?|needs?|requires?)\b"
)

# Comparing word by word is quadratic at worst.
_LONGEST_QUOTE = 1_000


@dataclass(frozen=True)
class Swap:
    before: list[str]
    old: list[str]
    new: list[str]
    # The shared words up to the next difference.
    after: list[str]

    @property
    def in_subject(self) -> bool:
        # In "makes up to 2 retries", the number counts a noun that only looks like a verb.
        last = self.before[-1] if self.before else ""
        counting = last in words.STOP_WORDS or last in _BOUNDS or regex.fullmatch(r"[a-z]+s", last)
        if counting and self.old and self.old[0].isdigit() and self.after[:1] not in _COPULAS:
            return False
        return (
            bool(self.after)
            and not any(_VERB.fullmatch(word) for word in self.before)
            and any(_VERB.fullmatch(word) for word in self.after)
        )


def swaps(first: str, second: str) -> list[Swap]:
    old, new = words.tokens(first), words.tokens(second)
    one, other = ([token.lower() for token in side] for side in (old, new))
    steps = SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
    ends = [step[2] for step in steps[1:]] + [len(old)]
    return [
        Swap(old[:start], old[start:end], new[new_start:new_end], old[end:shared_end])
        for (kind, start, end, new_start, new_end), shared_end in zip(steps, ends, strict=False)
        if kind != "equal"
    ]


def different_subjects(first: str, second: str) -> bool:
    """Do they open alike but for a name that the other lacks, as worker-3 and worker-4 do?"""
    found = swaps(first, second)
    if not found or not found[0].in_subject:
        return False
    swap = found[0]
    # In "v2 is the current version" and "Python 3.9 is required", the name is the value.
    if len(found) == 1 and regex.search(r"\b(is|are) the\b", " ".join(swap.after)):
        return False
    if len(found) == 1 and all(_VERSION.fullmatch(" ".join(s)) for s in (swap.old, swap.new)):
        return not _REQUIRED.search(first)
    opening = not swap.before
    return _names_another(swap.old, second, opening) and _names_another(swap.new, first, opening)


def _names_another(swapped: list[str], other: str, opening: bool) -> bool:
    present = {*words.terms(other), *regex.findall(r"\d+", other)}
    for place, token in enumerate(swapped):
        capital = token[0].isupper() and (place > 0 or not opening)
        if capital or regex.search(r"\d", token) or words.identifiers(token):
            if words.missing(words.terms(token), present):
                return True
            if regex.search(r"\d", token) and token.lower() not in words.tokens(other.lower()):
                return True
    return False


def overlap(first: str, second: str) -> float:
    one, other = words.terms(first), words.terms(second)
    return (words.coverage(one, other) + words.coverage(other, one)) / 2 if one and other else 0


def numbers_conflict(first: str, second: str) -> bool:
    one, other = quantities(first), quantities(second)
    lost, gained = unshown(one, other), unshown(other, one)
    return any(old.dimension == new.dimension for old in lost for new in gained)


def may_hold_both(first: str, second: str) -> bool:
    """Do they differ only in the object of a predicate that can have several?"""
    found = swaps(first, second)
    return (
        len(found) == 1
        and not found[0].after
        and bool(_MANY_VALUED.search(" ".join(found[0].before[-2:])))
        and not numbers_conflict(first, second)
    )


def only_a_number_differs(first: str, second: str) -> bool:
    """The same words around another number, which is not part of the subject."""
    found = swaps(first, second)
    return (
        len(found) == 1
        and not found[0].in_subject
        and all(_FIGURE.fullmatch(" ".join(side)) for side in (found[0].old, found[0].new))
        and numbers_conflict(first, second)
    )


def only_a_name_is_renumbered(first: str, second: str) -> bool:
    """The same words around a name with other digits in it, which is not part of the subject."""
    found = swaps(first, second)
    same_letters = regex.sub(r"\d+", "0", first) == regex.sub(r"\d+", "0", second)
    return same_letters and len(found) == 1 and not found[0].in_subject


def only_a_measure_differs(first: str, second: str) -> bool:
    """The same words around another amount, count or limit. A code or a version is no measure."""
    if not only_a_number_differs(first, second):
        return False
    [swap] = swaps(first, second)
    before = " ".join(swap.before)
    if not any(_VERB.fullmatch(word) or word.endswith("s") for word in swap.before[1:]):
        return False
    return bool(_LIMIT.search(before)) or (
        bool(_AMOUNT.search(before)) and not _MANY_VALUED.search(before)
    )


def differ_by_a_word(first: str, second: str) -> bool:
    """In any language: the same sentence but for a word or two, as a denial or a new value is."""
    one, other = (_ANY_WORD.findall(words.plain(text)) for text in (first, second))
    steps = SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
    edits = [step for step in steps if step[0] != "equal"]
    shared = sum(end - start for kind, start, end, _, _ in steps if kind == "equal")
    if not edits or shared < 2 or max(len(one), len(other)) - shared > min(shared, 2):
        return False
    # A number early in the sentence tells two subjects apart, as in "Knoten 3" and "Knoten 4".
    start = edits[0][1]
    labelled = "".join(one[start : start + 1]).isdigit()
    return not labelled or len(" ".join(one[:start])) >= len(first) / 3


def pair_checks(first: str, second: str) -> dict[str, float]:
    found = swaps(first, second)
    conflict = numbers_conflict(first, second)
    numbers = quantities(first) + quantities(second)
    counted = {term for number in numbers for term in words.terms(number.text)}
    own = [
        [term for term in words.missing(words.terms(a), words.terms(b)) if term not in counted]
        for a, b in ((first, second), (second, first))
    ]
    places = words.environments(first), words.environments(second)
    value_swap = len(found) == 1 and bool(found[0].old and found[0].new and not found[0].in_subject)
    many_valued = value_swap and bool(_MANY_VALUED.search(" ".join(found[0].before)))
    opposite = words.is_negative(first) != words.is_negative(second)
    checks: dict[str, float] = {
        "numbers conflict": conflict,
        "only numbers differ": conflict and not any(own),
        "numbers and words differ": conflict and all(own),
        "opposite": opposite,
        "only negation differs": opposite and sum(map(len, own)) <= 1,
        "other environment": all(places) and not places[0] & places[1],
        "one environment": bool(places[0]) != bool(places[1]),
        "one is a general rule": bool(_GENERAL.search(first)) != bool(_GENERAL.search(second)),
        "subject swapped": bool(found and found[0].in_subject and found[0].old and found[0].new),
        "subject narrowed": bool(found and found[0].in_subject)
        and not (found[0].old and found[0].new),
        "single value swapped": value_swap and not many_valued,
        "one of many values swapped": many_valued,
        "two swaps": len(found) == 2 and all(swap.old and swap.new for swap in found),
    }
    for side, text, other, only_here in (
        ("first", first, second, own[0]),
        ("second", second, first, own[1]),
    ):
        checks |= {
            f"{side}: words shared": words.coverage(words.terms(text), words.terms(other)),
            f"{side}: no words of its own": not only_here,
            f"{side}: own words": min(len(only_here), 5) / 5,
            f"{side}: own number": bool(unshown(quantities(text), quantities(other))),
            f"{side}: own name": bool(words.absent_names(words.names(text), other)),
            f"{side}: own identifier": bool(words.absent_names(words.identifiers(text), other)),
            f"{side}: own subject": 1 - words.coverage(words.terms(text)[:2], words.terms(other)),
            f"{side}: tells of a change": bool(_CHANGE.search(text)),
            f"{side}: adds": bool(_ADDITION.search(text)),
            f"{side}: excludes": bool(_EXCLUSIVE.search(text)),
        }
    return checks


def changed_alike(fact: str, fact_quote: str, claim: str, quote: str) -> bool:
    """Do the claim and its quote each differ from an accepted pair in one and the same value?"""
    if max(len(fact_quote), len(quote)) > _LONGEST_QUOTE:
        return False
    stated, quoted = swaps(fact, claim), swaps(fact_quote, quote)
    if len(stated) != 1 or len(quoted) != 1 or _shape(fact_quote) != _shape(quote):
        return False
    return _same_value(stated[0].old, quoted[0].old, fact, fact_quote) and _same_value(
        stated[0].new, quoted[0].new, claim, quote
    )


def _shape(quote: str) -> str:
    """The punctuation, which changes when a line is commented out or an operator is turned."""
    for token in sorted(set(words.tokens(quote)), key=len, reverse=True):
        quote = quote.replace(token, "")
    return "".join(quote.split())


def _same_value(said: list[str], written: list[str], claim: str, quote: str) -> bool:
    value, source = " ".join(said), " ".join(written)
    if numbers := [one for one in quantities(claim) if value and value in one.text]:
        shown = [one for one in quantities(quote, code=True) if source and source in one.text]
        return not unshown(numbers, shown)
    wanted = words.terms(value)
    return bool(wanted) and not quantities(value) and not words.missing(wanted, words.terms(source))
