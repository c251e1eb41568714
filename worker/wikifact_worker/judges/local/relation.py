"""How a claim or a query stands to facts: which it concerns, and what it does to each."""

from dataclasses import replace
from typing import Literal

import numpy as np
import regex

from wikifact_worker.judges.local.checks import Checks, words
from wikifact_worker.judges.local.checks.glosses import glossed, in_like_units
from wikifact_worker.judges.local.checks.pairs import (
    differ_by_a_word,
    different_subjects,
    may_hold_both,
    numbers_conflict,
    only_a_measure_differs,
    only_a_name_is_renumbered,
    only_a_number_differs,
    overlap,
    pair_checks,
)
from wikifact_worker.judges.local.checks.words import is_readable, plain
from wikifact_worker.judges.local.graph import Floats
from wikifact_worker.judges.local.reader import COULD_NOT_TELL, JUDGE, UNREADABLE, Head, Reader
from wikifact_worker.judges.local.times import chance_of_two_events
from wikifact_worker.judges.questions import (
    Answers,
    Candidate,
    MatchScope,
    Relate,
    RelationAnswer,
    ScopeAnswer,
    Withdraws,
    YesNo,
)

# Chosen on the out-of-fold scores that the fit prints. Replacing a fact must be surer than asking.
CLEARLY_UNRELATED = 0.9
CLEARLY_UNRELATED_IF_HINTED = 0.95
SURE_CONTRADICTION = 0.7
SURE_CONTRADICTION_IF_HINTED = 0.3
SURE_CONTRADICTION_IF_RENUMBERED = 0.3
SURE_CONTRADICTION_IF_MANY_VALUED = 0.95
POSSIBLE_CONTRADICTION = 0.5
SURE_AGREEMENT = 0.6
SURE_EVENTS, POSSIBLE_EVENTS = 0.7, 0.4

_AGREEING: tuple[Literal["repeat", "refine", "covered"], ...] = ("repeat", "refine", "covered")
_UNSURE = f"{COULD_NOT_TELL} whether both can be true."
_EVENTS = "They report two events, and both may have happened."
MIRRORED = {"refine": "covered", "covered": "refine"}

# Each candidate that is read costs a pass, so nearness only decides which ones are.
MOST_READ = 3
NEAR_ENOUGH = 0.15
BEHIND_THE_NEAREST = 0.2

_ENDED = regex.compile(
    r"""(?ix)\b(?:removed|deleted|dropped|retired|decommissioned|discontinued|gone|obsolete
    |outdated|stale|wrong|incorrect|untrue|mistaken?|replaced|superseded|abandoned|withdrawn
    |revoked|lifted|cancell?ed|(?:shut|torn|taken)\ down|(?:switched|turned)\ off|no\ longer
    |any\ ?more|never\ (?:existed|true|was)|not\ (?:true|exist))\b"""
)
_DENIED = regex.compile(r"(?i)(?:\bnot|n['’]t|\bnever|\bwill)\s+(?:\w+\s+){0,2}\Z")
_ABOUT_THE_FACT = regex.compile(
    r"(?i)^(?:(?:this|that|it)\s+(?:is|was|has|no)|(?:this|that|the)\s+(?:fact|claim|statement))\b"
)
# Words that say which kind of thing ended, and not which one.
_GENERIC = frozenset(words.terms("service feature setting option rule old entire whole legacy"))

# A query that search missed shares few words with its fact, so the model is never confident.
# Log odds above this are rare for a query about something else.
_ON_TOPIC = -4.5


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


def relate_in_time(reader: Reader, head: Head, events: Head, question: Relate) -> RelationAnswer:
    """Two runs with different figures read as a contradiction, and yet both took place."""
    answer = relate(reader, head, question)
    if answer.relation != "contradict" or question.hinted:
        return answer
    chance = chance_of_two_events(reader, events, question.existing, question.incoming)
    if chance >= SURE_EVENTS:
        return RelationAnswer(relation="unrelated", events=True, judge=JUDGE, reason=_EVENTS)
    return replace(answer, sure=False, reason=_UNSURE) if chance >= POSSIBLE_EVENTS else answer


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


def match_scope(reader: Reader, head: Head, question: MatchScope) -> ScopeAnswer:
    claim, candidates = question.claim, question.candidates
    answers = {
        place: relate(reader, head, Relate(candidates[place].text, claim))
        for place in worth_reading(claim, candidates)
    }
    matches = tuple(sorted(p for p, answer in answers.items() if answer.relation != "unrelated"))
    sure = all(answer.sure for answer in answers.values())
    return ScopeAnswer(matches=matches, judge=JUDGE, sure=sure)


def worth_reading(claim: str, candidates: tuple[Candidate, ...]) -> list[int]:
    same = [place for place, one in enumerate(candidates) if plain(one.text) == plain(claim)]
    nearness = {
        place: _nearness(claim, one)
        for place, one in enumerate(candidates)
        if place not in same and not different_subjects(one.text, claim)
    }
    floor = max(NEAR_ENOUGH, max(nearness.values(), default=0) - BEHIND_THE_NEAREST)
    near = sorted((p for p in nearness if nearness[p] >= floor), key=lambda p: -nearness[p])
    return same + near[:MOST_READ]


def _nearness(claim: str, candidate: Candidate) -> float:
    shared = overlap(claim, candidate.text)
    if candidate.similarity is None:
        return max(shared, NEAR_ENOUGH)
    return 0.7 * candidate.similarity + 0.3 * shared


def withdraws(reader: Reader, head: Head, question: Withdraws) -> YesNo:
    fact, claim = question.fact, question.claim
    if words.plain(fact) == words.plain(claim):
        return YesNo(yes=False, judge=JUDGE, reason="The claim agrees with the fact.")
    if not (is_readable(fact) and is_readable(claim)):
        return question.unanswered(JUDGE, UNREADABLE)
    if different_subjects(fact, claim):
        return YesNo(yes=False, judge=JUDGE, reason="The claim is about something else.")
    if _ends(fact, claim):
        return YesNo(yes=True, judge=JUDGE, reason="The claim says that this no longer holds.")
    answer = relate(reader, head, Relate(fact, claim, hinted=True))
    yes = answer.relation == "contradict"
    return YesNo(yes=yes, judge=JUDGE, sure=answer.sure, reason=answer.reason)


def _ends(fact: str, claim: str) -> bool:
    """Does the claim say that the fact is wrong, or that something named in it is gone?"""
    ended = _ENDED.search(claim)
    if not ended or ended.group().lower() in fact.lower():
        return False
    before, after = claim[: ended.start()], claim[ended.end() :]
    if ended.group().lower().replace(" ", "") != "anymore" and _DENIED.search(before):
        return False
    if _ABOUT_THE_FACT.match(claim):
        return True
    # "X was removed", or else "We removed X". What "no longer" ends is said on both sides of it.
    subject = words.terms(before) or words.terms(after)[:3]
    if ended.group().lower() == "no longer" and not regex.match(r" (exists?|appl|in use)", after):
        subject = words.terms(f"{before} {after}")
    subject = [term for term in subject if term not in _GENERIC]
    return bool(subject) and words.coverage(subject, words.terms(fact)) > 2 / 3


def answers(reader: Reader, question: Answers) -> YesNo:
    """Does a search query ask for what the fact says?"""
    query, fact = question.query, question.fact
    wanted = words.terms(query)
    if wanted and words.coverage(wanted, words.terms(fact)) >= 0.5:
        return YesNo(yes=True, judge=JUDGE)
    if not (is_readable(query) and is_readable(fact)):
        return question.unanswered(JUDGE, UNREADABLE)
    entailment, *others = reader.read(fact, f"This text is about: {query}")[:3]
    return YesNo(yes=bool(entailment - np.logaddexp(*others) > _ON_TOPIC), judge=JUDGE)
