"""Each large wiki has an HNSW index of its own, so its neighbours cost it no time and no recall."""

import hashlib

from psycopg import sql

from wikifact.embedding import Embedding
from wikifact.store.database import Connection, statements

_SQL = statements("vector_indexes")
# Up to this size an exact scan is as quick as an index.
EXACT_SCAN_ENTRIES = 3_000
# pgvector's limit at half precision. Only candidates come from the index; scores are exact.
_MAX_DIMENSIONS = 4_000


def wanted(entries: int, sample: Embedding) -> bool:
    return entries > EXACT_SCAN_ENTRIES and sample.dimensions <= _MAX_DIMENSIONS


def search_width(entries: int) -> int:
    """HNSW's ef_search. For the same recall it doubles with each tenfold growth."""
    return int(min(max(110 * (entries / 10_000) ** 0.3, 100), 1_000))


def ensure(db: Connection, wiki_id: int, sample: Embedding) -> None:
    """Call outside a transaction."""
    name = _name(wiki_id, sample.model)
    # Looked up first, since even a CREATE INDEX that does nothing waits for every writer.
    row = db.execute(_SQL["unindexed"], [wiki_id, name]).fetchone()
    if row is None or not wanted(row["entries"], sample):
        return
    drop_unused(db)
    db.execute(
        sql.SQL(_SQL["create"]).format(
            name=sql.Identifier(name),
            dimensions=sample.dimensions,
            wiki=wiki_id,
            model=sample.model,
        )
    )


def drop_unused(db: Connection) -> None:
    """Those of deleted wikis and of earlier models. Call outside a transaction."""
    # Listed first: the wiki of an index that is made meanwhile might not be among the models.
    indexes = db.execute(_SQL["all"]).fetchall()
    used = {_name(row["id"], row["embedding_model"]) for row in db.execute(_SQL["models"])}
    for index in indexes:
        if index["name"] not in used or not index["valid"]:
            db.execute(sql.SQL(_SQL["drop"]).format(name=sql.Identifier(index["name"])))


def _name(wiki_id: int, model: str) -> str:
    return f"vectors_{wiki_id}_{hashlib.sha256(model.encode()).hexdigest()[:16]}"
