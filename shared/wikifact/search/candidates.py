"""Fetches the entries that keywords or vectors put near a query, in one statement."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Literal

from psycopg import sql
from psycopg.rows import DictRow

from wikifact.domain.views import FactView
from wikifact.embedding import Embedding
from wikifact.search import keywords
from wikifact.store.chores import HNSW_MAX_DIMENSIONS
from wikifact.store.database import Connection, statements
from wikifact.store.wikis import Wiki

_SQL = {name: sql.SQL(text) for name, text in statements("search").items()}

# latest: what each fact last said, even if it has since been retired.
Scope = Literal["live", "history", "latest"]
# Up to this size an exact scan is as quick as the index, which all wikis share.
EXACT_SCAN_ENTRIES = 3_000
_NEIGHBOUR_REACH = 1_000


@dataclass(frozen=True)
class Candidate:
    fact: FactView
    # What matched: the fact's own text, or one of its aliases.
    matched_text: str
    keyword: float
    similarity: float | None


def fetch(
    db: Connection,
    wiki: Wiki,
    query: str,
    vector: Embedding | None,
    scope: Scope,
    as_of: datetime | None,
    pool: int,
) -> list[Candidate]:
    words = keywords.weigh(db, wiki, query)
    has_common = len(words.rare) < len(words.terms)
    statement = _statement(
        visible="as_of" if as_of else scope,
        has_words=words.has_words,
        model=vector.model if vector else None,
        indexed=vector.dimensions if vector and _uses_index(wiki, vector) else None,
    )
    values = {
        "wiki": wiki.id,
        "query": query,
        "terms": words.terms,
        "weights": words.weights,
        "rare": words.rare,
        # Common terms find only a bounded sample: entries with them all, and with the rarest.
        "common": words.terms if has_common else None,
        "rarest": words.terms[:1] if not words.rare else None,
        "budget": keywords.SCAN_BUDGET // 3,
        "mean_terms": max(wiki.terms, 1) / max(wiki.entries, 1),
        "vector": vector.literal if vector else None,
        "model": vector.model if vector else None,
        "reach": _NEIGHBOUR_REACH,
        "history": scope == "history",
        "as_of": as_of,
        "pool": pool,
    }
    # Planned afresh: the best plan depends on the wiki's size, and a wiki grows.
    return [_candidate(row) for row in db.execute(statement, values, prepare=False)]


def _uses_index(wiki: Wiki, vector: Embedding) -> bool:
    return wiki.entries > EXACT_SCAN_ENTRIES and vector.dimensions <= HNSW_MAX_DIMENSIONS


@lru_cache
def _statement(visible: str, has_words: bool, model: str | None, indexed: int | None) -> str:
    pieces = {"visible": _SQL[visible], "keyword_score": _SQL["keyword_score"]}
    sides = [_SQL["by_keyword" if has_words else "by_literal"].format(**pieces)]
    if model:
        # The index is partial and on a cast, so both must be spelt out for it to apply.
        column = sql.SQL("embedding::vector({})" if indexed else "embedding").format(indexed)
        named = sql.Literal(model.replace("%", "%%"))
        sides.append(_SQL["by_vector"].format(model=named, column=column, **pieces))
    either = sql.SQL(" UNION ").join(sql.SQL("({})").format(side) for side in sides)
    return _SQL["describe"].format(candidates=either, **pieces).as_string()


def _candidate(row: DictRow) -> Candidate:
    if row["version"] < row["latest_version"]:
        reason = f"replaced by version {row['version'] + 1}"
        row |= {"status": "retired", "reason": reason, "confidence": 0, "replaced_by": row["id"]}
    return Candidate(FactView(**row), row["entry_text"], row["keyword"], row["similarity"])
