"""Fills a wiki in bulk, with the rows and the index that the worker would give it."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from wikifact.domain.facts import Fact, Version
from wikifact.domain.fields import now
from wikifact.domain.ids import new_fact_id, new_request_id
from wikifact.embedding import Embedding
from wikifact.store import background, vector_indexes, wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Connection
from wikifact.store.writer import Writer

_FACTS_A_COMMIT = 5_000
# With less, pgvector builds a large index on disk, which takes many times longer.
BUILD_MEMORY = "SET maintenance_work_mem = '1GB'"


def wiki_name(size: int) -> str:
    return f"facts-{size}"


def load(db: Connection, texts: list[str], vectors: NDArray[np.float32], model: str) -> None:
    wiki = wikis.ensure(db, wiki_name(len(texts)))
    writer, request = Writer.take_over(db, wiki.name), new_request_id()
    assert writer
    background.switch_model(db, wiki.id, model)
    for start in range(0, len(texts), _FACTS_A_COMMIT):
        changes = ChangeSet(db, wiki)
        for text in texts[start : start + _FACTS_A_COMMIT]:
            first = Version(
                version=1, text=text, cause="imported", request_id=request, created_at=now()
            )
            changes.add(Fact(new_fact_id(), checked_at=now(), support=1, versions=[first]))
        writer.commit(partial(changes.save, request))
    entries = db.execute("SELECT text, id FROM entries WHERE wiki_id = %s", [wiki.id])
    ids = {row["text"]: row["id"] for row in entries}
    with db.cursor() as cursor, cursor.copy("COPY vectors FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["bigint", "integer", "text", "bytea"])
        for text, vector in zip(texts, vectors, strict=True):
            copy.write_row([ids[text], wiki.id, model, binary(vector)])
    db.execute("DELETE FROM unembedded WHERE wiki_id = %s", [wiki.id])
    db.execute(BUILD_MEMORY)
    vector_indexes.ensure(db, wiki.id, Embedding(model, vectors[0].tolist()))


def binary(vector: NDArray[np.float32]) -> bytes:
    """pgvector's binary form: the dimensions, two unused bytes, and the values."""
    return len(vector).to_bytes(2) + bytes(2) + vector.astype(">f4").tobytes()
