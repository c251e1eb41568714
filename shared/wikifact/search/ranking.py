"""Fuses keyword and vector scores into one order."""

import math
from statistics import fmean

import regex

from wikifact.store.candidates import Candidate

# Chosen on questions, by `wikifact eval search --fit`. A claim shares more words with its match.
KEYWORD_SHARE = 0.3
_CLAIM_KEYWORD_SHARE = 0.4
# What all candidates have in common tells them apart no better than a common word does.
TYPICALITY_COST = 0.3
# In deep search, what a point of the first score is worth in the reranker's log odds.
_FIRST_SCORE_WEIGHT = 15
_SUREST = 1 - 1e-6
# With no word in common, a hit must be at least this near to be worth its tokens.
_NEAR_ENOUGH = 0.15
STATUS_FACTOR = {"active": 1, "doubted": 0.75, "retired": 0.7}
_LITERAL_BONUS = 1
# Scripts that put spaces between words: there, a literal match must not start or end mid-word.
_SPACED_PAIR = regex.compile(r"[\d\p{Latin}\p{Cyrillic}\p{Greek}]{2}")

Scored = tuple[float, Candidate]


def nearest_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda near: (-_fused(near, _CLAIM_KEYWORD_SHARE), near.fact.id))


def rank(
    query: str,
    candidates: list[Candidate],
    keyword_share: float = KEYWORD_SHARE,
    typicality_cost: float = TYPICALITY_COST,
    keep_far: bool = False,
) -> list[Scored]:
    """A search's order: best first, with one place for each version of a fact."""
    best: dict[tuple[str, int], Scored] = {}
    usual = fmean([near.typicality for near in candidates if near.typicality is not None] or [0])
    for candidate in candidates:
        score = _fused(candidate, keyword_share)
        if candidate.typicality is not None:
            score = max(score - typicality_cost * (candidate.typicality - usual), 0)
        if holds_literally(candidate.matched_text, query):
            score += _LITERAL_BONUS
        elif not (keep_far or candidate.keyword) and (candidate.similarity or 0) < _NEAR_ENOUGH:
            continue
        score = _weigh_status(score, candidate)
        key = (candidate.fact.id, candidate.fact.version)
        if key not in best or score > best[key][0]:
            best[key] = (score, candidate)
    return sorted(best.values(), key=lambda pair: (-pair[0], pair[1].fact.id))


def reranked(ranked: list[Scored], chances: list[float]) -> list[Scored]:
    """The reranker's view joins the first score, which knows of literal matches and of status."""
    scored = []
    for (score, candidate), chance in zip(ranked, chances, strict=True):
        chance = min(max(chance, 1 - _SUREST), _SUREST)
        # From 0 up, so that a status factor lowers it.
        odds = math.log(chance / (1 - chance)) - math.log(1 - _SUREST)
        scored.append((score + _weigh_status(odds / _FIRST_SCORE_WEIGHT, candidate), candidate))
    return sorted(scored, key=lambda pair: -pair[0])


def _weigh_status(score: float, candidate: Candidate) -> float:
    return score * STATUS_FACTOR[candidate.fact.status]


def _fused(candidate: Candidate, keyword_share: float) -> float:
    # An entry still waiting for its vector competes on its keywords alone.
    similarity = candidate.keyword if candidate.similarity is None else candidate.similarity
    return keyword_share * candidate.keyword + (1 - keyword_share) * max(similarity, 0)


def holds_literally(text: str, query: str) -> bool:
    """In any letter case and spacing. Compiling a pattern for each query would take longer."""
    text, query = _folded(text), _folded(query)
    start = text.find(query)
    while start >= 0:
        if not (_mid_word(text, start) or _mid_word(text, start + len(query))):
            return True
        start = text.find(query, start + 1)
    return False


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _mid_word(text: str, place: int) -> bool:
    return place > 0 and _SPACED_PAIR.match(text, place - 1) is not None
