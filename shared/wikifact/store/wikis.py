"""The list of wikis."""

from dataclasses import dataclass

from wikifact.domain.views import WikiView
from wikifact.store.database import Connection, statements

_SQL = statements("wikis")


@dataclass(frozen=True)
class Wiki:
    id: int
    name: str
    revision: int
    # The size of its search index, for keyword weights.
    entries: int
    terms: int


def find(db: Connection, name: str) -> Wiki | None:
    row = db.execute(_SQL["find"], [name]).fetchone()
    return Wiki(**row) if row else None


def ensure(db: Connection, name: str) -> Wiki:
    while (wiki := find(db, name)) is None:
        db.execute(_SQL["create"], [name])
    return wiki


def delete(db: Connection, wiki: Wiki) -> None:
    db.execute(_SQL["delete"], [wiki.id])


def names(db: Connection, limit: int, only: frozenset[str] | None = None) -> list[str]:
    values = {"limit": limit, "only": None if only is None else list(only)}
    return [row["name"] for row in db.execute(_SQL["names"], values)]


def overview(db: Connection, only: frozenset[str] | None = None) -> list[WikiView]:
    values = {"only": None if only is None else list(only)}
    return [WikiView(**row) for row in db.execute(_SQL["overview"], values)]
