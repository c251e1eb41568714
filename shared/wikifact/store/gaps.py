"""Reads and writes gaps. They are not facts, so any service may write them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pgvector import Vector

from wikifact.domain.gaps import GAPS_A_WIKI, REWORDINGS_A_GAP, Gap, GapList, GapListing
from wikifact.domain.ids import new_id
from wikifact.embedding import Embedding
from wikifact.store import gap_backlog
from wikifact.store.database import Connection, statements
from wikifact.text.terms import query_terms

_SQL = statements("gaps")
_LOCK = 0x67617073
_COMPARED = 5


@dataclass(frozen=True)
class Near:
    id: str
    query: str
    # Whether the gap already lists this very wording.
    known: bool
    similarity: float | None


@contextmanager
def one_at_a_time(db: Connection, wiki_id: int, *, by_hand: bool) -> Iterator[None]:
    """A transaction that sees every gap recorded before it, so that none is made twice."""
    with db.transaction():
        db.execute(_SQL["see_latest"])
        if not by_hand:
            db.execute(_SQL["hurry"])
        db.execute(_SQL["lock"], [_LOCK, wiki_id])
        yield


def nearest(db: Connection, wiki_id: int, query: str, vector: Embedding | None) -> list[Near]:
    """The gaps nearest by vector and by terms, likeliest first."""
    values = {"wiki": wiki_id, "limit": _COMPARED, **_wording(query, vector)}
    return [Near(**row) for row in db.execute(_SQL["nearest"], values)]


def create(
    db: Connection, wiki_id: int, query: str, vector: Embedding | None, *, by_hand: bool
) -> Gap:
    db.execute(_SQL["make_room"], [wiki_id, GAPS_A_WIKI - 1])
    values = {"id": new_id("g_"), "wiki": wiki_id, "by_hand": by_hand}
    [row] = db.execute(_SQL["create"], values | _wording(query, vector))
    return Gap(**row)


def ask_again(
    db: Connection, gap_id: str, query: str, vector: Embedding | None, *, by_hand: bool
) -> Gap:
    values = {"id": gap_id, "by_hand": by_hand, "most": REWORDINGS_A_GAP}
    [row] = db.execute(_SQL["ask_again"], values | _wording(query, vector))
    return Gap(**row)


def close(
    db: Connection,
    wiki_id: int,
    gap_id: str,
    fact_id: str | None,
    actor: str,
    page: str | None = None,
) -> Gap | None:
    """With the fact or the page that answers it. With neither, it is dismissed."""
    gap_backlog.settle()
    status = "answered" if fact_id or page else "dismissed"
    row = db.execute(_SQL["close"], [status, fact_id, page, actor, gap_id, wiki_id]).fetchone()
    return Gap(**row) if row else None


def page(db: Connection, wiki_id: int, listing: GapListing) -> GapList:
    gap_backlog.settle()
    start = int(listing.cursor or 0)
    rows = db.execute(_SQL["page"], [wiki_id, listing.status, listing.limit + 1, start]).fetchall()
    return GapList(
        gaps=[Gap(**row) for row in rows[: listing.limit]],
        next=str(start + listing.limit) if len(rows) > listing.limit else None,
    )


def _wording(query: str, vector: Embedding | None) -> dict[str, object]:
    return {
        "query": query,
        "terms": query_terms(query),
        "model": vector.model if vector else None,
        "vector": Vector(vector.values) if vector else None,
    }
