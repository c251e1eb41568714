"""Each large wiki has an HNSW index of its own, so its neighbours cost it no time and no recall."""

import hashlib

from pgvector import Vector
from psycopg import InternalError, sql

from wikifact.embedding import Embedding
from wikifact.store.database import Connection, statements

_SQL = statements("vector_indexes")
# Up to this size an exact scan is as quick as an index.
EXACT_SCAN_ENTRIES = 3_000
# pgvector's limit at half precision. Only candidates come from the index; scores are exact.
_MAX_DIMENSIONS = 4_000
_LEAST_WIDTH, _MOST_WIDTH = 40, 1_000
# An index that was built with ef_construction = 64 needs this much more for the same recall.
_COARSE_WIDER = 3.4
_SAMPLES = 50
_SAME = 0.001


def wanted(entries: int, sample: Embedding) -> bool:
    return entries > EXACT_SCAN_ENTRIES and sample.dimensions <= _MAX_DIMENSIONS


def search_width(entries: int) -> int:
    """HNSW's ef_search. For the same recall it doubles with each tenfold growth."""
    return int(min(max(64 * (entries / 100_000) ** 0.3, _LEAST_WIDTH), _MOST_WIDTH))


def widths(wiki_id: int, entries: int, model: str) -> dict[str, str]:
    """The index's name, with a search's width for each way in which it may have been built."""
    width = search_width(entries)
    wider = min(round(width * _COARSE_WIDER), _MOST_WIDTH)
    return {"index": _name(wiki_id, model), "width": str(width), "wider": str(wider)}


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


def ensure_all(db: Connection) -> None:
    for row in db.execute(_SQL["one_of_each_wiki"]).fetchall():
        ensure(db, row["id"], Embedding(row["model"], Vector.from_text(row["embedding"]).to_list()))


def drop_unused(db: Connection) -> None:
    """Those of deleted wikis and of earlier models. Call outside a transaction."""
    # Listed first: the wiki of an index that is made meanwhile might not be among the models.
    indexes = db.execute(_SQL["all"]).fetchall()
    used = {_name(row["id"], row["embedding_model"]) for row in db.execute(_SQL["models"])}
    for index in indexes:
        if index["name"] not in used or not index["valid"]:
            db.execute(sql.SQL(_SQL["drop"]).format(name=sql.Identifier(index["name"])))


def damaged(db: Connection) -> list[str]:
    """The indexes that cannot be read, or through which stored vectors do not find themselves."""
    held = {index["name"] for index in db.execute(_SQL["all"]) if index["valid"]}
    wikis = {_name(row["id"], row["embedding_model"]): row for row in db.execute(_SQL["models"])}
    return [
        name
        for name in sorted(held & wikis.keys())
        if not _finds_its_own(db, wikis[name]["id"], wikis[name]["embedding_model"])
    ]


def _finds_its_own(db: Connection, wiki_id: int, model: str) -> bool:
    rows = db.execute(_SQL["samples"], [wiki_id, model, _SAMPLES])
    samples = [Vector.from_text(row["embedding"]) for row in rows]
    if not samples:
        return True
    nearest = sql.SQL(_SQL["nearest"]).format(
        dimensions=samples[0].dimensions(), wiki=wiki_id, model=model
    )
    try:
        with db.transaction(force_rollback=True):
            db.execute(_SQL["through_the_index"])
            found = [db.execute(nearest, [sample]).fetchone() for sample in samples]
    except InternalError:
        return False
    missed = sum(row is None or row["distance"] > _SAME for row in found)
    # The search is approximate, so a sound index may miss a few.
    return missed <= len(samples) // 5


def _name(wiki_id: int, model: str) -> str:
    return f"vectors_{wiki_id}_{hashlib.sha256(model.encode()).hexdigest()[:16]}"
