"""Whether a hit bears on the query, and is not merely the nearest fact that there is.

`wikifact eval search --fit` prints the weights of the two rules.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import regex

from wikifact.embedding import Embedding
from wikifact.search.ranking import STATUS_FACTOR, Scored, holds_literally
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
# Chosen on the tuning half of `wikifact eval delivery`.
_MARGIN_A_TENFOLD, _BEHIND_THE_BEST = 0.08, 0.04
_SMALL_WIKI, _LARGE_WIKI = 30, 1_000

_DIGITS = regex.compile(r"\d+")
_NOT_WORDS = regex.compile(r"[\"'`“”‘’«»,;:]|[.!?](?!\S)")
_QUOTED = regex.compile(r"(?<!\w)([`\"'“«])(.+?)(?:\1|[”»])(?!\w)")
_MESSAGE = regex.compile(r"\S.*: \S")
# Such as ECONNRESET, ERR_REQUIRE_ESM or TS2307.
_CODE = regex.compile(r"\b(?:E[A-Z_]{7,}|[A-Z]{1,4}-?\d{4,5})\b")
_ERROR_LINES, _PIECES_A_LINE = 20, 3
_LEAST_PIECE_CHARS, _QUOTE_CHARS, _PIECE_CHARS = 8, 12, 12
_RUN_WORDS = 5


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


class Mark(NamedTuple):
    relevant: bool
    # How far it is past the bar of relevance, by a measure that discounts what all hits share.
    margin: float
    # Not relevant by keywords alone, which miss many answers, though it has a word of the query.
    possible: bool = False


def marks(query: str, vector: Embedding | None, ranked: Sequence[Scored]) -> list[Mark]:
    words = subject_words(query)
    if not words:
        # Bare punctuation can only be a literal search.
        return [Mark(not is_talk(query) and query in hit.matched_text, 1) for _, hit in ranked]
    trusted = is_calibrated(query, vector)

    def mark(score: float, hit: Candidate) -> Mark:
        rule = WITH_VECTORS if trusted and hit.similarity is not None else KEYWORDS_ONLY
        own = rule.score(signals(words, hit))
        is_relevant = own >= rule.threshold or holds_literally(hit.matched_text, query)
        if rule is WITH_VECTORS:
            own = (own + score / STATUS_FACTOR[hit.fact.status]) / 2
        is_unsure = rule is KEYWORDS_ONLY and not is_relevant
        possible = is_unsure and not set(terms(hit.matched_text)).isdisjoint(chain(*words))
        return Mark(is_relevant, own - rule.threshold, possible)

    return [mark(*scored) for scored in ranked]


def least_margin(entries: int, queries: int, best: float) -> float:
    """For a hit to be close. The more facts and passages there are, the more match by chance."""
    size = math.log10(min(max(entries, _SMALL_WIKI), _LARGE_WIKI) / _SMALL_WIKI)
    by_chance = _MARGIN_A_TENFOLD * (size + math.log10(queries))
    # In a large wiki the best hit has many neighbours, which add little to it.
    return max(by_chance, (best - _BEHIND_THE_BEST) * size / math.log10(_LARGE_WIKI / _SMALL_WIKI))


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


class Failure:
    """A failed command's output, and what quotes it. Numbers may differ, as ports and times do."""

    def __init__(self, output: str) -> None:
        self._lines = [line for line in output.splitlines() if line.strip()]
        self._text = "\n".join(map(_plain, self._lines))

    def pieces(self) -> list[str]:
        """A stored output that `repeats` this one holds some of these, letter for letter."""
        ends = self._lines[:_ERROR_LINES] + self._lines[-_ERROR_LINES:]
        # By their ends, since a tool may put something before each line.
        runs = (run.strip() for line in ends for run in _DIGITS.split(line)[-_PIECES_A_LINE:])
        return list({run[-_PIECE_CHARS:] for run in runs if len(run) >= _LEAST_PIECE_CHARS})

    def repeats(self, output: str) -> bool:
        """The message beside its stack, or else most of it. A tool's outputs share some lines."""
        lines = [line for line in output.splitlines() if line.strip()]
        messages = [
            line
            for pair in pairwise(lines)
            for line, beside in (pair, pair[::-1])
            if _MESSAGE.match(line) and beside[0].isspace()
        ]
        if messages:
            return any(map(self._holds, messages))
        again = sum(len(line) for line in lines if self._holds(line))
        return again > 0 and 3 * again >= 2 * sum(map(len, lines))

    def is_quoted_in(self, claim: str) -> bool:
        """In quotation marks, by its code, or for several words on end."""
        words = claim.split()
        runs = (" ".join(words[n : n + _RUN_WORDS]) for n in range(len(words) - _RUN_WORDS + 1))
        marked = (found[2] for found in _QUOTED.finditer(claim) if " " in found[2])
        codes = _CODE.findall(claim)
        return (
            any(len(content_words(run)) >= _RUN_WORDS - 2 and self._holds(run) for run in runs)
            or any(map(self._holds, marked))
            # An indented line is more likely source, which names constants.
            or any(set(codes) & set(_CODE.findall(s)) for s in self._lines if not s[0].isspace())
        )

    def _holds(self, words: str) -> bool:
        plain = _plain(words)
        return len(plain) >= _QUOTE_CHARS and plain in self._text


def _plain(text: str) -> str:
    return " ".join(_NOT_WORDS.sub(" ", _DIGITS.sub("0", text)).casefold().split())
