"""Which search hits a claim might repeat, refine or contradict."""

from wikifact_worker.judges.local.checks.pairs import different_subjects, overlap
from wikifact_worker.judges.local.checks.words import plain
from wikifact_worker.judges.local.heads import Head
from wikifact_worker.judges.local.reader import JUDGE, Reader
from wikifact_worker.judges.local.relation import relate
from wikifact_worker.judges.questions import Candidate, MatchScope, Relate, ScopeAnswer

# Each candidate that is read costs a pass, so nearness only decides which ones are.
MOST_READ = 3
NEAR_ENOUGH = 0.15
BEHIND_THE_NEAREST = 0.2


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
