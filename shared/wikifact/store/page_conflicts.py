"""Conflicts between what a page says and what a source brought."""

from collections.abc import Sequence

from wikifact.domain.ids import new_id
from wikifact.domain.pages import NewConflict, PageConflict, Settlement
from wikifact.store.database import Connection, statements

_SQL = statements("page_conflicts")


def listing(db: Connection, wiki_id: int, settled_too: bool) -> list[PageConflict]:
    return [PageConflict(**row) for row in db.execute(_SQL["listing"], [wiki_id, settled_too])]


def pending_on(db: Connection, wiki_id: int, slugs: list[str]) -> list[PageConflict]:
    return [PageConflict(**row) for row in db.execute(_SQL["pending_on"], [wiki_id, slugs])]


def is_pending(db: Connection, wiki_id: int, conflict_id: str) -> bool:
    return db.execute(_SQL["is_pending"], [wiki_id, conflict_id]).rowcount > 0


def ids_for(db: Connection, wiki_id: int, conflicts: Sequence[NewConflict]) -> list[str]:
    """One that is already pending keeps its id, and so is not stored twice."""
    known: dict[tuple[str | None, ...], str] = {}
    ids = []
    for new in conflicts:
        stored = db.execute(_SQL["same"], {"wiki": wiki_id, **dict(new)}).fetchone()
        fresh = stored["id"] if stored else new_id("c_")
        ids.append(known.setdefault((new.page, new.section, new.existing, new.incoming), fresh))
    return ids


def add(db: Connection, wiki_id: int, conflict_id: str, new: NewConflict, actor: str) -> None:
    db.execute(_SQL["add"], {"id": conflict_id, "wiki": wiki_id, "actor": actor, **dict(new)})


def settle(db: Connection, wiki_id: int, settlement: Settlement, actor: str) -> None:
    db.execute(_SQL["settle"], [settlement.keep, actor, wiki_id, settlement.id])
