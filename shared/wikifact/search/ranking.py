"""Fuses keyword and vector scores into one order."""

import regex

from wikifact.search.candidates import Candidate

# Chosen on questions, by `wikifact eval search --fit`. A claim shares more words with its match.
KEYWORD_SHARE = 0.3
_CLAIM_KEYWORD_SHARE = 0.4
# With no word in common, a hit must be at least this near to be worth its tokens.
_NEAR_ENOUGH = 0.15
_STATUS_FACTOR = {"active": 1, "doubted": 0.75, "retired": 0.7}
_LITERAL_BONUS = 1
# Scripts that put spaces between words: there, a literal match must not start or end mid-word.
_SPACED = r"[\d\p{Latin}\p{Cyrillic}\p{Greek}]"


def nearest_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda near: (-_fused(near, _CLAIM_KEYWORD_SHARE), near.fact.id))


def rank(
    query: str, candidates: list[Candidate], keyword_share: float = KEYWORD_SHARE
) -> list[tuple[float, Candidate]]:
    """A search's order: best first, with one place for each version of a fact."""
    literal = _literal_pattern(query)
    best: dict[tuple[str, int], tuple[float, Candidate]] = {}
    for candidate in candidates:
        score = _fused(candidate, keyword_share)
        if literal.search(candidate.matched_text):
            score += _LITERAL_BONUS
        elif not candidate.keyword and (candidate.similarity or 0) < _NEAR_ENOUGH:
            continue
        score = weigh_status(score, candidate)
        key = (candidate.fact.id, candidate.fact.version)
        if key not in best or score > best[key][0]:
            best[key] = (score, candidate)
    return sorted(best.values(), key=lambda pair: (-pair[0], pair[1].fact.id))


def weigh_status(score: float, candidate: Candidate) -> float:
    return score * _STATUS_FACTOR[candidate.fact.status]


def _fused(candidate: Candidate, keyword_share: float) -> float:
    # An entry still waiting for its vector competes on its keywords alone.
    similarity = candidate.keyword if candidate.similarity is None else candidate.similarity
    return keyword_share * candidate.keyword + (1 - keyword_share) * max(similarity, 0)


def _literal_pattern(query: str) -> regex.Pattern[str]:
    before = f"(?<!{_SPACED})" if regex.match(_SPACED, query[0]) else ""
    after = f"(?!{_SPACED})" if regex.match(_SPACED, query[-1]) else ""
    body = r"\s+".join(map(regex.escape, query.split()))
    return regex.compile(before + body + after, regex.IGNORECASE, cache_pattern=False)
