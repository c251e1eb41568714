"""How an incoming claim stands to an existing fact."""

from dataclasses import replace
from typing import Literal

from wikifact_worker.judges.local.checks.glosses import glossed, in_like_units
from wikifact_worker.judges.local.checks.language import is_readable
from wikifact_worker.judges.local.checks.pairs import (
    differ_by_a_word,
    different_subjects,
    may_hold_both,
    numbers_conflict,
    only_a_measure_differs,
    only_a_name_is_renumbered,
    only_a_number_differs,
    pair_checks,
)
from wikifact_worker.judges.local.checks.words import plain
from wikifact_worker.judges.local.heads import Checks, Head
from wikifact_worker.judges.local.model.graph import Floats
from wikifact_worker.judges.local.reader import COULD_NOT_TELL, JUDGE, UNREADABLE, Reader
from wikifact_worker.judges.questions import Relate, RelationAnswer

# Chosen on the out-of-fold scores that the fit prints. Replacing a fact must be surer than asking.
CLEARLY_UNRELATED = 0.9
CLEARLY_UNRELATED_IF_HINTED = 0.95
SURE_CONTRADICTION = 0.7
SURE_CONTRADICTION_IF_HINTED = 0.3
SURE_CONTRADICTION_IF_RENUMBERED = 0.3
SURE_CONTRADICTION_IF_MANY_VALUED = 0.95
POSSIBLE_CONTRADICTION = 0.5
SURE_AGREEMENT = 0.6

_AGREEING: tuple[Literal["repeat", "refine", "covered"], ...] = ("repeat", "refine", "covered")
_UNSURE = f"{COULD_NOT_TELL} whether both can be true."
MIRRORED = {"refine": "covered", "covered": "refine"}


def observe(reader: Reader, first: str, second: str) -> tuple[Checks, Floats]:
    second = in_like_units(second, first)
    return pair_checks(first, second), reader.read(glossed(first, second), second)


def relate(reader: Reader, head: Head, question: Relate) -> RelationAnswer:
    existing, incoming = question.existing, question.incoming
    if plain(existing) == plain(incoming):
        return RelationAnswer(relation="repeat", judge=JUDGE, reason="The words are the same.")
    if not question.hinted and different_subjects(existing, incoming):
        return RelationAnswer(relation="unrelated", judge=JUDGE, reason="The subjects differ.")
    if not (is_readable(existing) and is_readable(incoming)):
        if differ_by_a_word(existing, incoming):
            return RelationAnswer(relation="contradict", judge=JUDGE, sure=False, reason=UNREADABLE)
        return question.unanswered(JUDGE, UNREADABLE)
    # To the model, "up to 2" implies "up to 5". To a reader, the limit has changed.
    if only_a_measure_differs(existing, incoming):
        return RelationAnswer(relation="contradict", judge=JUDGE, reason="The value differs.")
    if not reader.fits(existing, incoming):
        return question.unanswered(JUDGE, f"{COULD_NOT_TELL}: the two are too long to compare.")
    return _decide(question, chances(reader, head, question))


def chances(reader: Reader, head: Head, question: Relate) -> dict[str, float]:
    """The mean of both directions. Most neighbours are settled by the first."""
    existing, incoming = question.existing, question.incoming
    forward = head.probabilities(*observe(reader, existing, incoming))
    if forward["unrelated"] >= CLEARLY_UNRELATED and not question.hinted:
        return forward
    backward = head.probabilities(*observe(reader, incoming, existing))
    return {label: (forward[label] + backward[MIRRORED.get(label, label)]) / 2 for label in forward}


def _needed_to_replace(question: Relate) -> float:
    if question.hinted:
        return SURE_CONTRADICTION_IF_HINTED
    if may_hold_both(question.existing, question.incoming):
        return SURE_CONTRADICTION_IF_MANY_VALUED
    if only_a_number_differs(question.existing, question.incoming):
        return SURE_CONTRADICTION_IF_RENUMBERED
    if only_a_name_is_renumbered(question.existing, question.incoming):
        return POSSIBLE_CONTRADICTION
    return SURE_CONTRADICTION


def _decide(question: Relate, chance: dict[str, float]) -> RelationAnswer:
    if sum(chance[label] for label in _AGREEING) > 0.5:
        return _agreement(question, chance)
    contradiction = chance["contradict"]
    if contradiction >= _needed_to_replace(question):
        return RelationAnswer(relation="contradict", judge=JUDGE, reason="Both cannot be true.")
    if contradiction >= (1 - CLEARLY_UNRELATED if question.hinted else POSSIBLE_CONTRADICTION):
        return RelationAnswer(relation="contradict", judge=JUDGE, sure=False, reason=_UNSURE)
    if chance["unrelated"] > (CLEARLY_UNRELATED_IF_HINTED if question.hinted else 0.5):
        return RelationAnswer(relation="unrelated", judge=JUDGE, reason="Both can be true.")
    return RelationAnswer(relation="unrelated", judge=JUDGE, sure=False, reason=_UNSURE)


def _agreement(question: Relate, chance: dict[str, float]) -> RelationAnswer:
    """One wording is dropped, so the judge must be sure that the other says all that it does."""
    likeliest = max(_AGREEING, key=chance.__getitem__)
    answer = RelationAnswer(relation=likeliest, judge=JUDGE, reason="They agree.")
    if numbers_conflict(question.existing, question.incoming):
        return replace(answer, sure=False, reason=f"{COULD_NOT_TELL}: their numbers differ.")
    adds_nothing = chance["repeat"] + chance["covered"]
    loses_nothing = chance["repeat"] + chance["refine"]
    if (loses_nothing if likeliest == "refine" else adds_nothing) < SURE_AGREEMENT:
        reason = f"{COULD_NOT_TELL} whether one says all that the other does."
        return replace(answer, sure=False, reason=reason)
    return answer
