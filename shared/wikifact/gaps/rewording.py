"""Whether two queries ask the same thing.

Nearness alone cannot say: "gateway port" is nearer to "console port" than many a paraphrase is to
its original. So a query that only adds words needs less nearness than one that swaps them.
`wikifact eval search --fit` prints the thresholds.
"""

from typing import NamedTuple

from wikifact.search.relevance import subject_words


class Thresholds(NamedTuple):
    # The similarity needed when one query has all the other's words, and when each has its own.
    added: float
    swapped: float


THRESHOLDS = Thresholds(added=0.7, swapped=0.94)
# With no similarity to go by, the share of the longer query that the shorter must make up.
_WORDS_KEPT = 0.6


def same_question(
    one: str, other: str, similarity: float | None, needed: Thresholds = THRESHOLDS
) -> bool:
    if one.casefold().split() == other.casefold().split():
        return True
    fewer, more = sorted((subject_words(one), subject_words(other)), key=len)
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


def _has_name(words: set[frozenset[str]]) -> bool:
    """Numbers, paths and identifiers have no synonyms, however near their vectors are."""
    return any(not term.isalpha() for word in words for term in word)
