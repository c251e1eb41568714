"""What can be done about the copies of a row that PostgreSQL keeps after it has changed."""

from collections.abc import Iterable

from psycopg import errors, sql

from wikifact.store.database import Connection
from wikifact.upkeep.store import SQL
from wikifact.upkeep.tables import DERIVED, TABLES

_NAMES = sorted({"wikis", *DERIVED, *(table.name for table in TABLES)})


def analyse(db: Connection) -> None:
    _run(db, "ANALYZE", _NAMES)


def sweep_up(db: Connection) -> None:
    """Replace the planner's samples of values, and free dead rows' space. Nothing waits for it."""
    analyse(db)
    # Tidying an HNSW index takes minutes, so that table is left to autovacuum and `compact`.
    _run(db, "VACUUM (SKIP_LOCKED)", (name for name in _NAMES if name != "vectors"))


def compact(db: Connection) -> list[str]:
    """Write every table into new files, and retire the WAL. Return what may still hold old rows."""
    [state] = db.execute(SQL["what_keeps_rows"])
    left = {
        "what an open transaction can still read; run this again when it ends": state["watched"],
        "WAL files that await reuse, until they are; set wal_recycle = off": state["recycles"],
        "archived WAL and replicas": state["shipped"],
    }
    _run(db, "VACUUM FULL", _NAMES)
    try:
        # ANALYZE leaves the samples of a table that has become empty.
        db.execute(SQL["drop_samples"], [_NAMES])
        _run(db, "VACUUM FULL", ["pg_statistic"])
        db.execute("SELECT pg_switch_wal()")
        db.execute("CHECKPOINT")
    except errors.InsufficientPrivilege:
        left["the WAL and the planner's samples, which only a superuser can rewrite"] = True
    analyse(db)
    return [place for place, holds in left.items() if holds]


def _run(db: Connection, command: str, tables: Iterable[str]) -> None:
    db.execute(sql.SQL(command + " {}").format(sql.SQL(", ").join(map(sql.Identifier, tables))))
