"""Counts a question under the gap that it rewords, or under a new one.

Nearness alone cannot say: "gateway port" is nearer to "console port" than many a paraphrase is to
its original. So a query that only adds words needs less nearness than one that swaps them.
`wikifact eval search --fit` prints the thresholds.
"""

import re
from typing import NamedTuple

from wikifact.domain.fields import one_line
from wikifact.domain.gaps import Gap
from wikifact.embedding import Embedding
from wikifact.search.relevance import is_calibrated, subject_words
from wikifact.store import gap_backlog, gaps
from wikifact.store.database import Connection

# With no similarity to go by, the share of the longer query that the shorter must make up.
_WORDS_KEPT = 0.6
# The nouns that a terse query uses in place of each question word.
_NOUNS = {
    "who": subject_words("owner maintainer"),
    "when": subject_words("schedule time date"),
    "where": subject_words("location path"),
    "why": subject_words("reason cause"),
    "how often": subject_words("frequency interval schedule"),
    "how long": subject_words("period duration lifetime"),
    "how many": subject_words("count number"),
    "how": subject_words("process procedure steps guide instructions"),
}
_QUESTION_WORD = re.compile(rf"({'|'.join(_NOUNS)})\b")
# Each of these wants another kind of answer than the others do.
_DISTINCT = {"who", "when", "where", "why"}


class Thresholds(NamedTuple):
    # The similarity needed when one query has all the other's words, and when each has its own.
    added: float
    swapped: float


THRESHOLDS = Thresholds(added=0.7, swapped=0.94)


def same_question(
    one: str, other: str, similarity: float | None, needed: Thresholds = THRESHOLDS
) -> bool:
    if one.casefold().split() == other.casefold().split():
        return True
    asks, other_asks = _question_word(one), _question_word(other)
    if len({asks, other_asks} & _DISTINCT) == 2:
        return False
    implied = _NOUNS.get(asks, set()) | _NOUNS.get(other_asks, set())
    words, other_words = subject_words(one), subject_words(other)
    if not (words & implied and other_words & implied):
        words, other_words = words - implied, other_words - implied
    fewer, more = sorted((words, other_words), key=len)
    if not fewer:
        return False
    if fewer == more:
        return True
    if fewer < more:
        # One word is a topic: "port" must not gather every question about a port.
        if len(fewer) == 1:
            return False
        if similarity is None:
            return len(fewer) / len(more) >= _WORDS_KEPT
        return similarity >= needed.added
    if similarity is None or (_has_name(fewer - more) and _has_name(more - fewer)):
        return False
    return similarity >= needed.swapped


def _question_word(query: str) -> str:
    found = _QUESTION_WORD.match(query.casefold())
    return found[1] if found else ""


def _has_name(words: set[frozenset[str]]) -> bool:
    """Numbers, paths and identifiers have no synonyms, however near their vectors are."""
    return any(not term.isalpha() for word in words for term in word)


def record(
    db: Connection, wiki_id: int, query: str, vector: Embedding | None, *, by_hand: bool
) -> Gap:
    if by_hand:
        gap_backlog.settle()
    query = one_line(query)
    vector = vector if is_calibrated(query, vector) else None
    with gaps.one_at_a_time(db, wiki_id, by_hand=by_hand):
        for near in gaps.nearest(db, wiki_id, query, vector):
            if near.known or same_question(query, near.query, near.similarity):
                return gaps.ask_again(db, near.id, query, vector, by_hand=by_hand)
        return gaps.create(db, wiki_id, query, vector, by_hand=by_hand)
