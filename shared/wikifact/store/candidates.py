"""Fetches the entries that keywords or vectors put near a query.

The keyword side needs no vector, so it runs while the embedder works.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, NamedTuple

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
_SPELT_OUT = 8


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
) -> Callable[[Embedding | None], list[Candidate]]:
    """Draw the keyword side. The result takes the vector, and gives both sides' candidates."""
    words, visible = weigh(db, wiki, query), "as_of" if as_of else scope
    common = words.terms[len(words.rare) :]
    short = len(words.terms) <= _SPELT_OUT
    values: dict[str, Any] = {
        "wiki": wiki.id,
        "query": query,
        "terms": words.terms,
        "weights": words.weights,
        "rare": words.rare,
        # Common terms find only bounded samples: entries with every term, with the rarest two of
        # the common ones, and with the rarest.
        "all": words.terms if common and not words.rare else None,
        "pair": common[:2] if len(common) >= 2 and len(words.terms) > 2 else None,
        "rarest": None if words.rare or len(common) < 2 else common[:1],
        "sample": SAMPLE,
        "mean_terms": max(wiki.terms, 1) / max(wiki.entries, 1),
        "reach": _NEIGHBOUR_REACH,
        "history": scope == "history",
        "as_of": as_of,
        "pool": pool,
    }
    # A few facts are each scored, since the wiki's indexes would pass them by.
    few = among is not None and among.ids is not None
    condition = among.condition if among and not few else None
    values |= {"few": list(set(among.ids or ())), **among.values} if among else {}
    keyword_side = _keyword_side(visible, condition, few, words.has_words, short)
    by_keyword = _run(db, keyword_side, values)

    def finish(vector: Embedding | None) -> list[Candidate]:
        model, sent = (vector.model, Vector(vector.values)) if vector else (None, None)
        indexed = (
            vector.dimensions if vector and vector_indexes.wanted(wiki.entries, vector) else None
        )
        more = {"by_keyword": [entry for (entry,) in by_keyword], "model": model, "vector": sent}
        index = (wiki.id, indexed) if indexed else None
        statement = _both_sides(visible, condition, few, short, model, index)
        widths = vector_indexes.widths(wiki.id, wiki.entries, model) if index and model else None
        return [_candidate(row) for row in _run(db, statement, values | more, widths)]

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
        "query": text,
        "terms": keywords.terms,
        "weights": keywords.weights,
        "mean_terms": max(wiki.terms, 1) / max(wiki.entries, 1),
        "model": vector.model if vector else None,
        "vector": Vector(vector.values) if vector else None,
    }
    return [_candidate(row) for row in _run(db, _rarest_words_side(), values)]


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
    return db.execute(_SQL["term_counts"], [terms], prepare=True, binary=True).fetchall()


def _rarity(holding: int, entries: int) -> float:
    return math.log(1 + (max(entries - holding, 0) + 0.5) / (holding + 0.5))


def _run(
    db: Connection, statement: str, values: dict[str, Any], widths: dict[str, str] | None = None
) -> list[TupleRow]:
    # One round trip, and one transaction, with which the settings end.
    with db.pipeline():
        db.execute(_STEER_INDEXED if widths else _STEER, widths, prepare=True)
        rows = db.cursor(row_factory=tuple_row, binary=True)
        rows.execute(statement, values, prepare=True)
    return rows.fetchall()


def _with_waiting(name: str) -> sql.Composed:
    return _SQL[name].format(waiting=_SQL["waiting_facts"])


def _visible(name: str, condition: str | None) -> sql.Composed:
    if condition is None:
        return _with_waiting(name)
    return _SQL["selected"].format(visible=_with_waiting(name), condition=sql.SQL(condition))


def _keyword_score(short: bool) -> sql.Composed:
    """A short query's sum is spelt out, which is quicker than a subquery for each entry."""
    each = (_SQL["weight_of_one"].format(place=n) for n in range(1, _SPELT_OUT + 1))
    weight = sql.SQL(" + ").join(each) if short else _SQL["weight_of_all"]
    return _SQL["keyword_score"].format(weight=weight)


@lru_cache
def _keyword_side(
    visible: str, condition: str | None, few: bool, has_words: bool, short: bool
) -> str:
    side = _SQL["few_by_keyword" if few else "by_keyword" if has_words else "by_literal"]
    return side.format(
        entries=_SQL["entries_of_few"],
        visible=_visible(visible, condition),
        keyword_score=_keyword_score(short),
    ).as_string()


@lru_cache(maxsize=1_024)
def _both_sides(
    visible: str,
    condition: str | None,
    few: bool,
    short: bool,
    model: str | None,
    index: tuple[int, int] | None,
) -> str:
    """`index` is the wiki and the dimensions, which must be spelt out for its index to apply."""
    by_vector: sql.Composable = sql.SQL("'{}'::bigint[]")
    shown = _visible(visible, condition)
    if model and few:
        side = _SQL["few_by_vector"].format(entries=_SQL["entries_of_few"], visible=shown)
        by_vector = sql.SQL("ARRAY({})").format(side)
    elif model and visible == "waiting":
        by_vector = sql.SQL("ARRAY({})").format(_with_waiting("waiting_by_vector"))
    elif model:
        side = _SQL["by_vector"].format(
            wiki=index[0] if index else sql.Placeholder("wiki"),
            model=model.replace("%", "%%") if index else sql.Placeholder("model"),
            distance=_SQL["indexed_distance"].format(dimensions=index[1])
            if index
            else _SQL["exact_distance"],
            visible=shown,
        )
        by_vector = sql.SQL("ARRAY({})").format(side)
    chosen = sql.SQL("%(by_keyword)s::bigint[] || {}").format(by_vector)
    scored = _SQL["scored"].format(
        chosen=chosen, visible=shown, keyword_score=_keyword_score(short)
    )
    describe = "describe_current" if visible in ("live", "latest", "waiting") else "describe_past"
    return _SQL[describe].format(scored=scored).as_string()


@lru_cache
def _rarest_words_side() -> str:
    scored = _SQL["scored"].format(
        chosen=_with_waiting("by_rarest_words"),
        visible=_with_waiting("live"),
        keyword_score=_keyword_score(False),
    )
    return _SQL["describe_current"].format(scored=scored).as_string()


def _candidate(row: TupleRow) -> Candidate:
    fact, latest_version = Found(*row[5:]), row[4]
    if fact.version < latest_version:
        reason = f"replaced by version {fact.version + 1}"
        fact = fact._replace(status="retired", reason=reason, confidence=0, replaced_by=fact.id)
    return Candidate(fact, *row[:4])
