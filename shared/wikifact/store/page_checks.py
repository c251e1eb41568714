"""What the judge has said of pages' prose beside the facts, and which pages it has yet to see."""

from collections.abc import Iterator
from typing import Any

from psycopg.rows import DictRow

from wikifact.store.database import Connection, statements

_SQL = statements("page_checks")


def state_of_facts(db: Connection, wiki_id: int) -> str:
    """Changes whenever the active facts or their wording do."""
    [row] = db.execute(_SQL["state_of_facts"], [wiki_id])
    return str(row["state"])


def due(db: Connection, wiki_id: int, state: str) -> list[str]:
    return [row["slug"] for row in db.execute(_SQL["due"], {"wiki": wiki_id, "state": state})]


def running(db: Connection, wiki_id: int) -> str | None:
    row = db.execute(_SQL["running"], [wiki_id]).fetchone()
    return row["id"] if row else None


def known(db: Connection, wiki_id: int, slug: str, digest: str) -> dict[tuple[str, int], bool]:
    rows = db.execute(_SQL["known"], [wiki_id, slug, digest])
    return {(row["fact_id"], row["fact_version"]): row["contradicts"] for row in rows}


def record(db: Connection, verdicts: list[dict[str, Any]]) -> None:
    db.cursor().executemany(_SQL["record"], verdicts)


def mark_checked(db: Connection, wiki_id: int, slug: str, sha: str, state: str) -> None:
    db.execute(_SQL["checked"], {"wiki": wiki_id, "slug": slug, "sha": sha, "state": state})


def contradictions(db: Connection, wiki_id: int) -> list[DictRow]:
    """Only where the page and the fact both stand as they were judged."""
    return db.execute(_SQL["contradictions"], [wiki_id]).fetchall()


def fact_texts(db: Connection, wiki_id: int) -> Iterator[tuple[str, str]]:
    """Each fact's id, with all its versions and evidence."""
    return ((r["id"], r["text"]) for r in db.cursor().stream(_SQL["fact_texts"], [wiki_id]))
