"""Picks the passages of a long text that are worth a search each.

One vector for a whole bug report says little of the one line that matters, and the report shares
some words with any fact.
"""

import re

from wikifact.domain.limits import PASSAGE_CHARS
from wikifact.store import candidates
from wikifact.store.database import Connection
from wikifact.store.wikis import Wiki
from wikifact.text.terms import content_words

_SEARCHED = 4
# Fewer make a heading or a label.
_FEWEST_WORDS = 3
_DIGITS = re.compile(r"\d+")
_SENTENCE_END = re.compile(r"(?<=[.!?]) +|(?<=[。！？])")
# A line of prose that was wrapped goes on in the next.
_WRAPPED = re.compile(r"(?<=[^\n]{60}[\w,])\n(?=[^\W\d_A-Z][^\W\d_]* )")


def telling(db: Connection, wiki: Wiki, text: str) -> list[str]:
    """Those that share the most with one fact, and the first and last, where people ask."""
    found = split(text)
    if len(found) <= _SEARCHED + 2:
        return found
    shares = dict(zip(found, candidates.best_overlaps(db, wiki, found), strict=True))
    best = sorted(found, key=lambda passage: -shares[passage])[:_SEARCHED]
    return list(dict.fromkeys([*best, found[0], found[-1]]))


def split(text: str) -> list[str]:
    """Sentences and lines. Of those that differ only in their numbers, as in a log, the first."""
    distinct: dict[str, str] = {}
    for line in _WRAPPED.sub(" ", text).splitlines():
        for sentence in _SENTENCE_END.split(" ".join(line.split())):
            # They overlap, so that no cut falls inside every copy of a phrase.
            for start in range(0, max(len(sentence) - PASSAGE_CHARS // 2, 1), PASSAGE_CHARS // 2):
                passage = sentence[start : start + PASSAGE_CHARS].strip()
                distinct.setdefault(_DIGITS.sub("0", passage), passage)
    return [one for one in distinct.values() if len(content_words(one)) >= _FEWEST_WORDS]
