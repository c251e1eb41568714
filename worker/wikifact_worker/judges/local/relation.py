"""How an incoming claim stands to an existing fact."""

from typing import Literal

from wikifact_worker.judges.local.checks.glosses import glossed, in_like_units
from wikifact_worker.judges.local.checks.language import is_readable
from wikifact_worker.judges.local.checks.pairs import (
    different_subjects,
    may_hold_both,
    numbers_conflict,
    only_a_figure_differs,
    only_a_measure_differs,
    pair_checks,
)
from wikifact_worker.judges.local.checks.words import plain
from wikifact_worker.judges.local.heads import Checks, Head
from wikifact_worker.judges.local.model.graph import Floats
from wikifact_worker.judges.local.reader import JUDGE, UNREADABLE, Reader
from wikifact_worker.judges.questions import Relate, RelationAnswer

# Chosen on out-of-fold scores. Replacing a fact must be surer than marking it.
CLEARLY_UNRELATED = 0.9
SURE_CONTRADICTION = 0.7
SURE_CONTRADICTION_IF_HINTED = 0.3
SURE_CONTRADICTION_IF_MANY_VALUED = 0.95
POSSIBLE_CONTRADICTION = 0.5
SURE_AGREEMENT = 0.6

_AGREEING: tuple[Literal["repeat", "refine", "covered"], ...] = ("repeat", "refine", "covered")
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
        if only_a_figure_differs(existing, incoming):
            return RelationAnswer(relation="contradict", judge=JUDGE, sure=False, reason=UNREADABLE)
        return question.unanswered(JUDGE, UNREADABLE)
    # To the model, "up to 2" implies "up to 5". To a reader, the limit has changed.
    if only_a_measure_differs(existing, incoming):
        return RelationAnswer(relation="contradict", judge=JUDGE, reason="The value differs.")
    if not reader.fits(existing, incoming):
        return question.unanswered(JUDGE, "The two are too long for the local judge to compare.")
    return _decide(question, chances(reader, head, existing, incoming))


def chances(reader: Reader, head: Head, existing: str, incoming: str) -> dict[str, float]:
    """The mean of both directions. Most neighbours are settled by the first."""
    forward = head.probabilities(*observe(reader, existing, incoming))
    if forward["unrelated"] >= CLEARLY_UNRELATED:
        return forward
    backward = head.probabilities(*observe(reader, incoming, existing))
    return {label: (forward[label] + backward[MIRRORED.get(label, label)]) / 2 for label in forward}


def _needed_to_replace(question: Relate) -> float:
    if question.hinted:
        return SURE_CONTRADICTION_IF_HINTED
    if may_hold_both(question.existing, question.incoming):
        return SURE_CONTRADICTION_IF_MANY_VALUED
    return SURE_CONTRADICTION


def _decide(question: Relate, chance: dict[str, float]) -> RelationAnswer:
    agreement = sum(chance[label] for label in _AGREEING)
    contradiction = chance["contradict"]
    if agreement > 0.5:
        conflict = numbers_conflict(question.existing, question.incoming)
        return RelationAnswer(
            relation=max(_AGREEING, key=chance.__getitem__),
            judge=JUDGE,
            sure=agreement >= SURE_AGREEMENT and not conflict,
            reason="They agree, but their numbers differ." if conflict else "They agree.",
        )
    if contradiction >= _needed_to_replace(question):
        return RelationAnswer(relation="contradict", judge=JUDGE, reason="Both cannot be true.")
    if contradiction >= (1 - CLEARLY_UNRELATED if question.hinted else POSSIBLE_CONTRADICTION):
        reason = "They may not both be true."
        return RelationAnswer(relation="contradict", judge=JUDGE, sure=False, reason=reason)
    sure = chance["unrelated"] > 0.5
    return RelationAnswer(relation="unrelated", judge=JUDGE, sure=sure, reason="Both can be true.")
