"""Work that no caller asked for: vectors to make, and facts to compare with their neighbours."""

from typing import cast

from pgvector import Vector

from wikifact.domain import limits
from wikifact.embedding import Embedding
from wikifact.store.database import Connection, statements

_SQL = statements("background")


def wikis_with_work(db: Connection, embedding_model: str | None) -> list[str]:
    return [row["name"] for row in db.execute(_SQL["wikis_with_work"], {"model": embedding_model})]


def wiki_to_clean(db: Connection) -> tuple[str, int] | None:
    row = db.execute(_SQL["wiki_to_clean"]).fetchone()
    return (row["name"], row["id"]) if row else None


def lapsed(db: Connection, limit: int) -> dict[int, list[str]]:
    """By wiki, facts that have waited too long for their branch."""
    rows = db.execute(_SQL["lapsed"], {"limit": limit, "days": limits.WAITING_DAYS})
    return {row["wiki_id"]: row["ids"] for row in rows}


def take_uncleaned(db: Connection, wiki_id: int, limit: int) -> list[str]:
    return [row["id"] for row in db.execute(_SQL["take_uncleaned"], [wiki_id, limit])]


def take_unmatched(db: Connection, wiki_id: int, limit: int) -> list[str]:
    return [row["id"] for row in db.execute(_SQL["take_unmatched"], [wiki_id, limit])]


def rematch_due(db: Connection, wiki_id: int) -> bool:
    [row] = db.execute(_SQL["rematch_due"], {"wiki": wiki_id})
    return bool(row["due"])


def embedding_model(db: Connection, wiki_id: int) -> str | None:
    [row] = db.execute(_SQL["embedding_model"], [wiki_id])
    return cast(str | None, row["embedding_model"])


def switch_model(db: Connection, wiki_id: int, model: str) -> None:
    """Queue every entry that has no vector from this model."""
    db.execute(_SQL["switch_model"], {"wiki": wiki_id, "model": model})


def unembedded(db: Connection, wiki_id: int, request_id: str | None, limit: int) -> dict[int, str]:
    values = {"wiki": wiki_id, "request": request_id, "limit": limit}
    return {row["id"]: row["text"] for row in db.execute(_SQL["unembedded"], values, prepare=False)}


def lacks_vectors(db: Connection, wiki_id: int) -> bool:
    [row] = db.execute(_SQL["lacks_vectors"], [wiki_id])
    return bool(row["lacks"])


def save_vectors(db: Connection, wiki_id: int, vectors: dict[int, Embedding | None]) -> None:
    """An entry that the embedder failed on is tried again later."""
    made = [
        {"entry": entry, "wiki": wiki_id, "model": vector.model, "vector": Vector(vector.values)}
        for entry, vector in vectors.items()
        if vector
    ]
    with db.cursor() as cursor:
        cursor.executemany(_SQL["save_vector"], made)
        cursor.executemany(_SQL["retry_later"], [[e] for e, v in vectors.items() if v is None])
