"""Whether a hit bears on the query, and is not merely the nearest fact that there is.

`wikifact eval search --fit` prints the weights in this module.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from wikifact.embedding import Embedding
from wikifact.store.candidates import Candidate
from wikifact.text.terms import content_words, terms

_CALIBRATED_MODEL = "all-MiniLM-L6-v2"
_LATIN = regex.compile(r"\p{Latin}")
_LETTER = regex.compile(r"\p{L}")
# A long prompt names much that a fact cannot, so it is judged by how many words it shares.
_PROMPT_WORDS = 6
_ENOUGH_WORDS = 4
# Long texts share words by chance: about one for this many pairs of their words.
_PAIRS_A_COINCIDENCE = 1_000
# Words of conversation and of asking: they name no subject, even where a fact holds them.
_FILLER = content_words(
    """hi hello hey bye thanks thank please sorry ok okay yes yeah yep no nope sure great good fine
    go ahead again continue try let just now need want tell know use get many much often long
    привет пока спасибо пожалуйста да нет ок хорошо давай дальше сколько"""
)


class Signals(NamedTuple):
    similarity: float
    # The query's terms in the fact, weighed by their rarity in the wiki.
    keyword: float
    # 1 if the fact has every word of the query.
    complete: float
    # For a prompt, how many of its words the fact has, from 0 to 1 for enough.
    shared: float


@dataclass(frozen=True)
class Rule:
    weights: Signals
    threshold: float

    def score(self, signals: Signals) -> float:
        return sum(weight * value for weight, value in zip(self.weights, signals, strict=True))


WITH_VECTORS = Rule(Signals(similarity=0.5, keyword=0.09, complete=0.14, shared=0.27), 0.33)
KEYWORDS_ONLY = Rule(Signals(similarity=0.0, keyword=0.43, complete=0.21, shared=0.36), 0.28)


def relevant(query: str, vector: Embedding | None, hits: Sequence[Candidate]) -> list[bool]:
    words = subject_words(query)
    if not words:
        # Bare punctuation can only be a literal search.
        return [not is_talk(query) and query in hit.matched_text for hit in hits]
    trusted = is_calibrated(query, vector)
    rules = [WITH_VECTORS if trusted and h.similarity is not None else KEYWORDS_ONLY for h in hits]
    return [
        rule.score(signals(words, hit)) >= rule.threshold
        for rule, hit in zip(rules, hits, strict=True)
    ]


def is_talk(text: str) -> bool:
    """Words, but none that names a subject: no fact could be relevant to it."""
    return bool(terms(text)) and not subject_words(text)


def subject_words(text: str) -> set[frozenset[str]]:
    """Each word as its terms, so that a name with many parts still counts once."""
    words = {frozenset(content_words(word)) for word in text.split()}
    return {word for word in words if not word <= _FILLER}


def signals(words: set[frozenset[str]], hit: Candidate) -> Signals:
    held = set(terms(hit.matched_text))
    shared = sum(len(word & held) / len(word) for word in words)
    by_chance = len(words) * len(held) / _PAIRS_A_COINCIDENCE
    telling = max(shared - by_chance, 0) if len(words) >= _PROMPT_WORDS else 0
    return Signals(
        similarity=hit.similarity or 0,
        keyword=min(hit.keyword, 1),
        complete=shared == len(words),
        shared=min(telling, _ENOUGH_WORDS) / _ENOUGH_WORDS,
    )


def is_calibrated(text: str, vector: Embedding | None) -> bool:
    """Each model has its own scale, and to this one all texts in another script look alike."""
    if vector is None or _CALIBRATED_MODEL not in vector.model:
        return False
    return 2 * len(_LATIN.findall(text)) >= len(_LETTER.findall(text))
