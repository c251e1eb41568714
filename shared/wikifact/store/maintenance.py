"""Rebuilds a wiki's search index, and clears away the old rows that PostgreSQL keeps."""

from collections.abc import Iterable, Iterator, Sequence

from psycopg import errors, sql
from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.store.database import Connection, identifiers, statements
from wikifact.store.tables import DERIVED, TABLES
from wikifact.text.terms import index_terms

_SQL = statements("maintenance")
_FACTS_AT_ONCE = 1_000
_NAMES = sorted({"wikis", "bindings", *DERIVED, *(table.name for table in TABLES)})


def reindex(
    db: Connection, wiki_id: int, request_id: str | None, only: Sequence[str] | None = None
) -> None:
    """Call it in the writer's place. The request, if any, is done once the vectors are made."""
    for ids in _all_facts(db, wiki_id) if only is None else _in_batches(only):
        rows = [
            {**row, "terms": index_terms(wiki_id, row["indexed"])}
            for row in db.execute(_SQL["take_texts"], {"ids": ids}, prepare=False)
        ]
        values = {"wiki": wiki_id, "request": request_id, "rows": Jsonb(rows, to_json)}
        db.execute(_SQL["add_entries"], values)
    db.execute(_SQL["drop_counts"], [wiki_id])
    db.execute(_SQL["recount"], {"wiki": wiki_id}, prepare=False)


def _all_facts(db: Connection, wiki_id: int) -> Iterator[list[str]]:
    after = 0
    while rows := db.execute(_SQL["next_facts"], [wiki_id, after, _FACTS_AT_ONCE]).fetchall():
        after = rows[-1]["seq"]
        yield [row["id"] for row in rows]


def _in_batches(ids: Sequence[str]) -> Iterator[list[str]]:
    for start in range(0, len(ids), _FACTS_AT_ONCE):
        yield list(ids[start : start + _FACTS_AT_ONCE])


def analyse(db: Connection, tables: Iterable[str] = _NAMES) -> None:
    _run(db, "ANALYZE", tables)


def vacuum(db: Connection) -> None:
    """Replace the planner's samples of values, and free dead rows' space. Nothing waits for it."""
    analyse(db)
    # Tidying an HNSW index takes minutes, so that table is left to autovacuum and `compact`.
    _run(db, "VACUUM (SKIP_LOCKED)", (name for name in _NAMES if name != "vectors"))


def compact(db: Connection) -> list[str]:
    """Rewrite every table, and overwrite the WAL. Return what may still hold old rows."""
    [state] = db.execute(_SQL["what_keeps_rows"])
    left = {
        "what an open transaction can still read; run this again when it ends": state["watched"],
        "the WAL, which this server keeps or ships to archives or replicas": state["shipped"],
    }
    _run(db, "VACUUM FULL", _NAMES)
    try:
        # ANALYZE leaves the samples of a table that has become empty.
        db.execute(_SQL["drop_samples"], [_NAMES])
        _run(db, "VACUUM FULL", ["pg_statistic"])
        if not state["shipped"]:
            _overwrite_wal(db)
    except errors.InsufficientPrivilege:
        left["the WAL and the planner's samples, which only a superuser can rewrite"] = True
    analyse(db)
    return [place for place, holds in left.items() if holds]


def _overwrite_wal(db: Connection) -> None:
    """A checkpoint only renames old files for reuse. A switch fills the rest of one with zeros."""
    db.execute(_SQL["next_wal_file"])
    db.execute("CHECKPOINT")
    for _ in db.execute(_SQL["wal_files"]).fetchall():
        db.execute(_SQL["next_wal_file"])


def _run(db: Connection, command: str, tables: Iterable[str]) -> None:
    db.execute(sql.SQL(command + " {}").format(identifiers(tables)))
