"""What earlier imports and syncs have stored."""

from collections.abc import Iterable
from itertools import islice

from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.domain import imports
from wikifact.domain.scopes import scope_key
from wikifact.domain.sync import SyncedFile
from wikifact.store.database import Connection, statements

_SQL = statements("imports")
_TEXTS_A_STATEMENT = 2_000


def held(db: Connection, wiki_id: int, texts: Iterable[str]) -> imports.Held:
    """Corrected and retracted facts count, and those whose import was undone do not."""
    found: imports.Held = {}
    remaining = iter(set(texts))
    while batch := list(islice(remaining, _TEXTS_A_STATEMENT)):
        for row in db.execute(_SQL["held"], {"wiki": wiki_id, "texts": batch}):
            found.setdefault((row["text"], scope_key(row["scope"])), []).append(row["id"])
    return found


def stored_ids(db: Connection, request_id: str) -> list[tuple[str, str]]:
    """For each row of a finished part: the id that it was filed with, and the one that it got."""
    filed, *parts = (
        row["fact_ids"] for row in db.execute(_SQL["ids_of_family"], {"id": request_id})
    )
    return [
        (filed[number * imports.FACTS_A_PART + place], fact_id)
        for number, ids in enumerate(parts)
        for place, fact_id in enumerate(ids)
    ]


def added_by_parts(db: Connection, request_id: str) -> int:
    [row] = db.execute(_SQL["added_by_parts"], [request_id])
    return int(row["added"])


def live_with(db: Connection, wiki_id: int, texts: Iterable[str]) -> dict[str, list[str]]:
    """By wording, the facts that have it now, oldest first."""
    found: dict[str, list[str]] = {}
    for row in db.execute(_SQL["live_with"], {"wiki": wiki_id, "texts": list(texts)}):
        found.setdefault(row["text"], []).append(row["id"])
    return found


def synced_in(db: Connection, wiki_id: int, repo: str) -> dict[str, SyncedFile]:
    return {
        row["name"]: SyncedFile(**row) for row in db.execute(_SQL["synced_in"], [wiki_id, repo])
    }


def synced_as(db: Connection, fact_ids: list[str]) -> list[SyncedFile]:
    return [SyncedFile(**row) for row in db.execute(_SQL["synced_as"], [fact_ids])]


def save_synced(db: Connection, wiki_id: int, files: Iterable[SyncedFile]) -> None:
    db.execute(_SQL["save_synced"], {"wiki": wiki_id, "rows": Jsonb(list(files), to_json)})
