"""What earlier imports, and the earlier parts of one, have stored."""

from collections.abc import Iterable
from itertools import islice

from wikifact.domain import imports
from wikifact.domain.scopes import scope_key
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
