"""Fetches the entries that keywords or vectors put near a query.

The keyword side needs no vector, so all of it is fetched while the embedder works. That is why
similarities are worked out here, and not in PostgreSQL.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from pgvector import Vector
from psycopg import sql
from psycopg.rows import DictRow, TupleRow, tuple_row

from wikifact.domain.facts import Status
from wikifact.embedding import Embedding
from wikifact.store import vector_indexes
from wikifact.store.database import Connection, statements
from wikifact.store.facts import Selection
from wikifact.store.wikis import Wiki
from wikifact.text.terms import hashed, query_terms

# The most entries that the keyword side scores for the rare terms, whatever the wiki's size,
# and for each combination of the common ones.
SCAN_BUDGET = 1_000
SAMPLE = 200
# The same for all the passages of a long text together.
_PASSAGES_BUDGET = 5_000

_SQL = {name: sql.SQL(text) for name, text in statements("candidates").items()}
_STEER = _SQL["steer"].as_string()
_STEER_INDEXED = f"{_STEER}, {_SQL['width'].as_string()}"

# latest: what each fact last said, even if it has since been retired.
# Only the last has the facts that wait for a branch, and it has no others.
Scope = Literal["live", "history", "latest", "waiting"]
_NEIGHBOUR_REACH = 1_000
_TINY = 1e-30
# Each is a statement to prepare, so there are few.
_SPELT_OUT = (3, 5, 8)


class Found(NamedTuple):
    """A fact as it is or was. No model validates it, since few candidates become hits."""

    id: str
    version: int
    text: str
    status: Status
    reason: str | None
    source: str
    confidence: float
    replaced_by: str | None
    checked_at: datetime
    scope: list[str]


class Candidate(NamedTuple):
    fact: Found
    # What matched: the fact's own text, or one of its aliases.
    matched_text: str
    keyword: float
    similarity: float | None
    # Its mean similarity to the candidates that were fetched with it.
    typicality: float | None = None


class _Entry(NamedTuple):
    id: int
    text: str
    keyword: float
    model: str | None
    # As pgvector sends it: a header as wide as one value, and then the values.
    vector: bytes | None
    latest_version: int
    fact: Found


@dataclass(frozen=True)
class Keywords:
    # The query's terms that occur in the wiki, rarest first, and each one's share of the query.
    terms: list[int]
    weights: list[float]
    # The terms rare enough that every entry holding one can be scored.
    rare: list[int]
    # False for a query of nothing but punctuation.
    has_words: bool


def fetch(
    db: Connection,
    wiki: Wiki,
    query: str,
    vector: Embedding | None,
    scope: Scope,
    as_of: datetime | None,
    pool: int,
    among: Selection | None = None,
) -> list[Candidate]:
    return start(db, wiki, query, scope, as_of, pool, among)(vector)


def start(
    db: Connection,
    wiki: Wiki,
    query: str,
    scope: Scope,
    as_of: datetime | None,
    pool: int,
    among: Selection | None = None,
    meanwhile: Callable[[], object] | None = None,
) -> Callable[[Embedding | None], list[Candidate]]:
    """Draw the keyword side. The result takes the vector, and gives both sides' candidates.

    `meanwhile` is called once PostgreSQL is at work, and must not use `db`.
    """
    words, visible = weigh(db, wiki, query), "as_of" if as_of else scope
    common = words.terms[len(words.rare) :]
    places = next((count for count in _SPELT_OUT if len(words.terms) <= count), None)
    values: dict[str, Any] = {
        "wiki": wiki.id,
        "query": query,
        "ascii": query.isascii(),
        "terms": _array(words.terms),
        "weights": _array(words.weights),
        "rare": _array(words.rare),
        # Common terms find only bounded samples: entries with every term, with the rarest two of
        # the common ones, and with the rarest.
        "all": _array(words.terms) if common and not words.rare else None,
        "pair": _array(common[:2]) if len(common) >= 2 and len(words.terms) > 2 else None,
        "rarest": None if words.rare or len(common) < 2 else _array(common[:1]),
        "sample": SAMPLE,
        "mean_terms": max(wiki.terms, 1) / max(wiki.entries, 1),
        "reach": _NEIGHBOUR_REACH,
        "history": scope == "history",
        "as_of": as_of,
        "pool": pool,
        "known": _array([]),
    }
    # A few facts are each scored, since the wiki's indexes would pass them by.
    few = among is not None and among.ids is not None
    condition = among.condition if among and not few else None
    values |= {"few": list(set(among.ids or ())), **among.values} if among else {}
    keyword_side = _keyword_side(visible, condition, few, words.has_words, places)
    by_keyword = _entries(_run(db, keyword_side, values, meanwhile=meanwhile))

    def finish(vector: Embedding | None) -> list[Candidate]:
        if vector is None:
            return _compared(by_keyword, None)
        known = _array([entry.id for entry in by_keyword])
        more = {"known": known, "model": vector.model, "vector": Vector(vector.values)}
        indexed = vector_indexes.wanted(wiki.entries, vector)
        index = (wiki.id, vector.model, vector.dimensions) if indexed else None
        widths = vector_indexes.widths(wiki.id, wiki.entries, vector.model) if indexed else None
        vector_side = _vector_side(visible, condition, few, places, index)
        by_vector = _entries(_run(db, vector_side, values | more, widths))
        # A fact that was corrected between the two sides must not be found in both wordings.
        latest = {entry.fact.id: entry.latest_version for entry in by_vector}
        kept = [one for one in by_keyword if one.latest_version >= latest.get(one.fact.id, 0)]
        return _compared(kept + by_vector, vector)

    return finish


def by_rarest_words(
    db: Connection, wiki: Wiki, text: str, vector: Embedding | None, words: int, each: int
) -> list[Candidate]:
    """For each of the text's rarest words, the live facts with it that share most of the others.

    Numbers are left out, since a fact that contradicts the text has other ones.
    """
    named = hashed(wiki.id, (term for term in query_terms(text) if not term[0].isdigit()))
    keywords = weigh(db, wiki, text)
    values = {
        "wiki": wiki.id,
        "rarest": [term for term in keywords.rare if term in named][:words],
        "named": named,
        "each": each,
        "terms": keywords.terms,
        "weights": keywords.weights,
        "mean_terms": max(wiki.terms, 1) / max(wiki.entries, 1),
        "known": _array([]),
    }
    return _compared(_entries(_run(db, _rarest_words_side(), values)), vector)


def best_overlaps(db: Connection, wiki: Wiki, texts: Sequence[str]) -> list[float]:
    """For each text, the most that one entry shares with it: the sum of those terms' rarities."""
    asked = [hashed(wiki.id, query_terms(text)) for text in texts]
    rarities, scanned = {}, 0
    for row in _term_counts(db, list({term for terms in asked for term in terms})):
        if (scanned := scanned + row["entries"]) <= _PASSAGES_BUDGET:
            rarities[row["term"]] = _rarity(row["entries"], wiki.entries)
    holding = defaultdict(list)
    rows = _run(db, _SQL["terms_of_entries"].as_string(), {"rare": list(rarities)})
    for entry, (terms,) in enumerate(rows):
        for term in rarities.keys() & terms:
            holding[term].append(entry)

    def best(terms: list[int]) -> float:
        shared: dict[int, float] = defaultdict(float)
        for term in terms:
            for entry in holding.get(term, ()):
                shared[entry] += rarities[term]
        return max(shared.values(), default=0)

    return [best(terms) for terms in asked]


def outputs_with(db: Connection, wiki: Wiki, pieces: Sequence[str]) -> list[tuple[str, str]]:
    """Live facts, each with a quote that is from no file and holds some of these pieces."""
    patterns = ["%" + re.sub(r"[\\%_]", r"\\\g<0>", piece) + "%" for piece in pieces]
    values = {"wiki": wiki.id, "patterns": patterns, "sample": SAMPLE}
    rows = db.execute(_SQL["outputs_with"], values, prepare=False)
    return [(row["fact_id"], row["text"]) for row in rows]


def weigh(db: Connection, wiki: Wiki, query: str) -> Keywords:
    """BM25 over whether a term is present, since a fact rarely repeats one."""
    asked = hashed(wiki.id, query_terms(query))
    rows = _term_counts(db, asked)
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


def _term_counts(db: Connection, terms: list[int]) -> list[DictRow]:
    return db.execute(_SQL["term_counts"], [_array(terms)], prepare=True, binary=True).fetchall()


def _array(numbers: Sequence[float]) -> str:
    """psycopg is slow to type a list, and would prepare a statement for each mix of types."""
    return "{" + ",".join(map(repr, numbers)) + "}"


def _rarity(holding: int, entries: int) -> float:
    return math.log(1 + (max(entries - holding, 0) + 0.5) / (holding + 0.5))


def _run(
    db: Connection,
    statement: str,
    values: dict[str, Any],
    widths: dict[str, str] | None = None,
    meanwhile: Callable[[], object] | None = None,
) -> list[TupleRow]:
    # One round trip, and one transaction, with which the settings end.
    with db.pipeline():
        db.execute(_STEER_INDEXED if widths else _STEER, widths, prepare=True)
        rows = db.cursor(row_factory=tuple_row, binary=True)
        rows.execute(statement, values, prepare=True)
        if meanwhile:
            meanwhile()
    return rows.fetchall()


def _with_waiting(name: str) -> sql.Composed:
    return _SQL[name].format(waiting=_SQL["waiting_facts"])


def _visible(name: str, condition: str | None) -> sql.Composed:
    if condition is None:
        return _with_waiting(name)
    return _SQL["selected"].format(visible=_with_waiting(name), condition=sql.SQL(condition))


def _keyword_score(places: int | None) -> sql.Composed:
    """A short query's sum is spelt out, which is quicker than a subquery for each entry."""
    each = [_SQL["weight_of_one"].format(place=n + 1) for n in range(places or 0)]
    weight = sql.SQL(" + ").join(each) if each else _SQL["weight_of_all"]
    return _SQL["keyword_score"].format(weight=weight)


@lru_cache
def _keyword_side(
    visible: str, condition: str | None, few: bool, has_words: bool, places: int | None
) -> str:
    side = _SQL["few_by_keyword" if few else "by_keyword" if has_words else "by_literal"]
    entries = side.format(
        entries=_SQL["entries_of_few"],
        visible=_visible(visible, condition),
        literal=_SQL["literal"],
        keyword_score=_keyword_score(places),
    )
    return _described(_with_vectors(entries), visible, places)


@lru_cache(maxsize=1_024)
def _vector_side(
    visible: str,
    condition: str | None,
    few: bool,
    places: int | None,
    index: tuple[int, str, int] | None,
) -> str:
    """`index` is the wiki, model and dimensions, which must be spelt out for it to apply."""
    shown = _visible(visible, condition)
    if few:
        side = _SQL["few_by_vector"].format(entries=_SQL["entries_of_few"], visible=shown)
    elif visible == "waiting":
        side = _with_waiting("waiting_by_vector")
    elif index:
        wiki, model, dimensions = index
        distance = _SQL["indexed_distance"].format(dimensions=dimensions)
        side = _SQL["by_vector"].format(
            wiki=wiki, model=model.replace("%", "%%"), distance=distance, visible=shown
        )
        return _described(side, visible, places)
    else:
        # Its vectors are read again, or each would be copied into the sort.
        side = _SQL["by_vector"].format(
            wiki=sql.Placeholder("wiki"),
            model=sql.Placeholder("model"),
            distance=_SQL["exact_distance"],
            visible=shown,
        )
    return _described(_with_vectors(side), visible, places)


@lru_cache
def _rarest_words_side() -> str:
    return _described(_with_vectors(_with_waiting("by_rarest_words")), "live", places=None)


def _with_vectors(entries: sql.Composed) -> sql.Composed:
    return _SQL["with_vectors"].format(entries=entries)


def _described(entries: sql.Composed, visible: str, places: int | None) -> str:
    scored = _SQL["scored"].format(entries=entries, keyword_score=_keyword_score(places))
    describe = "describe_current" if visible in ("live", "latest", "waiting") else "describe_past"
    return _SQL[describe].format(scored=scored).as_string()


def _entries(rows: list[TupleRow]) -> list[_Entry]:
    return [_entry(row) for row in rows]


def _entry(row: TupleRow) -> _Entry:
    fact, latest_version = Found(*row[6:]), row[5]
    if fact.version < latest_version:
        reason = f"replaced by version {fact.version + 1}"
        fact = fact._replace(status="retired", reason=reason, confidence=0, replaced_by=fact.id)
    return _Entry._make((*row[:6], fact))


def _compared(entries: list[_Entry], query: Embedding | None) -> list[Candidate]:
    sent = {e.id: e.vector for e in entries if query and e.model == query.model and e.vector}
    scores = {}
    if query and sent:
        rows = np.frombuffer(b"".join(sent.values()), ">f4").reshape(len(sent), -1)
        vectors, asked = rows[:, 1:].astype(np.float32), np.array(query.values, np.float32)
        squares = np.vecdot(vectors, vectors) * np.vecdot(asked, asked)
        similarities = np.vecdot(vectors, asked) / np.sqrt(squares.clip(_TINY))
        typicalities = np.vecdot(vectors, vectors.sum(axis=0)) / len(vectors)
        pairs = zip(similarities.tolist(), typicalities.tolist(), strict=True)
        scores = dict(zip(sent, pairs, strict=True))
    return [
        Candidate(entry.fact, entry.text, entry.keyword, *scores.get(entry.id, (None, None)))
        for entry in sorted(entries, key=lambda entry: entry.id)
    ]
