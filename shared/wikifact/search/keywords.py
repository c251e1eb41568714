"""Keyword weights: BM25 over whether a term is present, since a fact rarely repeats one."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass

from wikifact.store.database import Connection
from wikifact.store.wikis import Wiki
from wikifact.text.terms import query_terms, terms

# The most entries that the keyword side scores for the rare terms, whatever the wiki's size,
# and for each combination of the common ones.
SCAN_BUDGET = 1_000
SAMPLE = 200


@dataclass(frozen=True)
class Keywords:
    # The query's terms that occur in the wiki, rarest first, and each one's share of the query.
    terms: list[int]
    weights: list[float]
    # The terms rare enough that every entry holding one can be scored.
    rare: list[int]
    # False for a query of nothing but punctuation.
    has_words: bool


def index_terms(wiki_id: int, text: str) -> list[int]:
    return _hashes(wiki_id, terms(text))


def weigh(db: Connection, wiki: Wiki, query: str) -> Keywords:
    asked = _hashes(wiki.id, query_terms(query))
    rows = db.execute(
        "SELECT term, entries FROM term_counts WHERE term = ANY(%s::bigint[]) ORDER BY entries",
        [asked],
    ).fetchall()
    rarities = [_rarity(row["entries"], wiki.entries) for row in rows]
    # A term that no fact has still counts, so that one shared word is not a full match.
    whole = sum(rarities) + (len(asked) - len(rows)) * _rarity(1, wiki.entries) / 2
    rare, scanned = [], 0
    for row in rows:
        scanned += row["entries"]
        if scanned <= SCAN_BUDGET:
            rare.append(row["term"])
    return Keywords(
        terms=[row["term"] for row in rows],
        weights=[rarity / whole for rarity in rarities],
        rare=rare,
        has_words=bool(asked),
    )


def _rarity(holding: int, entries: int) -> float:
    return math.log(1 + (max(entries - holding, 0) + 0.5) / (holding + 0.5))


def _hashes(wiki_id: int, words: Iterable[str]) -> list[int]:
    digests = (hashlib.blake2b(f"{wiki_id} {w}".encode(), digest_size=8).digest() for w in words)
    return [int.from_bytes(digest, signed=True) for digest in digests]
