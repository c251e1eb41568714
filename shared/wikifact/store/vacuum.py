"""What can be done about the copies of a row that PostgreSQL keeps after it has changed."""

from collections.abc import Iterable

from psycopg import errors, sql

from wikifact.archive.tables import DERIVED, TABLES
from wikifact.store.database import Connection
from wikifact.store.tables import SQL

_NAMES = sorted({"wikis", "bindings", *DERIVED, *(table.name for table in TABLES)})


def analyse(db: Connection, tables: Iterable[str] = _NAMES) -> None:
    _run(db, "ANALYZE", tables)


def sweep_up(db: Connection) -> None:
    """Replace the planner's samples of values, and free dead rows' space. Nothing waits for it."""
    analyse(db)
    # Tidying an HNSW index takes minutes, so that table is left to autovacuum and `compact`.
    _run(db, "VACUUM (SKIP_LOCKED)", (name for name in _NAMES if name != "vectors"))


def compact(db: Connection) -> list[str]:
    """Rewrite every table, and overwrite the WAL. Return what may still hold old rows."""
    [state] = db.execute(SQL["what_keeps_rows"])
    left = {
        "what an open transaction can still read; run this again when it ends": state["watched"],
        "the WAL, which this server keeps or ships to archives or replicas": state["shipped"],
    }
    _run(db, "VACUUM FULL", _NAMES)
    try:
        # ANALYZE leaves the samples of a table that has become empty.
        db.execute(SQL["drop_samples"], [_NAMES])
        _run(db, "VACUUM FULL", ["pg_statistic"])
        if not state["shipped"]:
            _overwrite_wal(db)
    except errors.InsufficientPrivilege:
        left["the WAL and the planner's samples, which only a superuser can rewrite"] = True
    analyse(db)
    return [place for place, holds in left.items() if holds]


def _overwrite_wal(db: Connection) -> None:
    """A checkpoint only renames old files for reuse. A switch fills the rest of one with zeros."""
    db.execute(SQL["next_wal_file"])
    db.execute("CHECKPOINT")
    for _ in db.execute(SQL["wal_files"]).fetchall():
        db.execute(SQL["next_wal_file"])


def _run(db: Connection, command: str, tables: Iterable[str]) -> None:
    db.execute(sql.SQL(command + " {}").format(sql.SQL(", ").join(map(sql.Identifier, tables))))
