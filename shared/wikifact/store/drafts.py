"""Drafts. No search reads this table."""

import hashlib

from wikifact.domain.drafts import Destination, Draft, NewDraft
from wikifact.domain.fields import one_line
from wikifact.domain.ids import new_id
from wikifact.store.database import Connection, statements

_SQL = statements("drafts")


def add(db: Connection, wiki_id: int, new: NewDraft) -> str | None:
    """The draft's id, or None if these words bring nothing new to decide."""
    words = one_line(new.quote).casefold().rstrip(".! ")
    values = {
        **new.model_dump(),
        "id": new_id("d_"),
        "wiki": wiki_id,
        "digest": hashlib.sha256(words.encode()).digest(),
    }
    if added := db.execute(_SQL["add"], values).fetchone():
        return str(added["id"])
    again = db.execute(_SQL["said_again"], values).fetchone()
    return str(again["id"]) if again and again["reopened"] else None


def load(db: Connection, wiki_id: int, ids: list[str]) -> list[Draft]:
    return [Draft(**row) for row in db.execute(_SQL["load"], [wiki_id, ids])]


def listing(db: Connection, wiki_id: int, everything: bool) -> list[Draft]:
    return [Draft(**row) for row in db.execute(_SQL["listing"], [wiki_id, everything])]


def apply(
    db: Connection,
    draft_id: str,
    target: Destination,
    text: str,
    page: str | None,
    request_id: str | None,
    actor: str,
) -> None:
    values = {"id": draft_id, "target": target, "text": text, "request": request_id}
    db.execute(_SQL["apply"], values | {"page": page, "actor": actor})


def dismiss(db: Connection, draft_id: str, actor: str) -> None:
    """Does nothing unless the draft is open."""
    db.execute(_SQL["dismiss"], [actor, draft_id])
