"""The sources that wait to become pages."""

from dataclasses import dataclass

from wikifact.store.database import Connection, statements
from wikifact.store.sources import Filed

_SQL = statements("page_queue")


@dataclass(frozen=True)
class Queued:
    name: str
    request_id: str
    judged: bool
    # Why its request was refused or failed.
    problem: str | None
    failed_parts: int


def add(db: Connection, wiki_id: int, name: str, request_id: str) -> None:
    db.execute(_SQL["add"], [wiki_id, name, request_id])


def waiting(db: Connection, wiki_id: int) -> list[Queued]:
    """Oldest first."""
    return [Queued(**row) for row in db.execute(_SQL["waiting"], [wiki_id])]


def finish(db: Connection, wiki_id: int, request_ids: list[str]) -> None:
    """By request, so that a source which was ingested again meanwhile stays."""
    db.execute(_SQL["finish"], [wiki_id, request_ids])


def statements_of(db: Connection, wiki_id: int, name: str) -> list[Filed]:
    """From the documents of this name, in whichever repository."""
    return [Filed(**row["statement"]) for row in db.execute(_SQL["statements"], [wiki_id, name])]
