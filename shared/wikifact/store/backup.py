"""Copies whole tables out of the database and back into it, for backups."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import psycopg
from psycopg import sql

from wikifact.errors import Conflict
from wikifact.store import schema, tokens
from wikifact.store.database import OPTIONS, Connection, identifiers, statements
from wikifact.text.plurals import counted

_SQL = statements("backup")
_CREATED = re.compile(r"^CREATE (?:OR REPLACE )?(TABLE|VIEW|SEQUENCE|FUNCTION|TYPE) (\w+)", re.M)
_BUFFER_BYTES = 256 * 1024
_LOCK_TRIES = 10


@contextmanager
def connected(url: str) -> Iterator[Connection]:
    """A connection on which work may take any time, and which does not migrate."""
    with Connection.connect(url, **OPTIONS) as db:
        db.execute(_SQL["settings"])
        yield db


def own_tables(db: Connection) -> dict[str, list[str]]:
    """The columns of each."""
    rows = db.execute(_SQL["tables"], [list(_own_objects())])
    return {row["name"]: row["columns"] for row in rows if row["name"] != "migrations"}


def sequences(db: Connection) -> dict[str, int | None]:
    rows = db.execute(_SQL["sequences"], {"names": list(_own_objects())})
    return {row["name"]: row["value"] for row in rows}


def set_sequences(db: Connection, values: Mapping[str, int | None]) -> None:
    for name in sequences(db):
        if (value := values.get(name)) is not None:
            db.execute(_SQL["set_sequence"], [name, value])


def copy_out(db: Connection, table: str, columns: list[str], write: Callable[[bytes], int]) -> int:
    cursor = db.cursor()
    with cursor.copy(_copy(table, columns, "TO STDOUT")) as copy:
        for chunk in _in_chunks(copy):
            write(chunk)
    return cursor.rowcount


def copy_in(db: Connection, table: str, columns: list[str], lines: Iterable[bytes]) -> int:
    cursor = db.cursor()
    with cursor.copy(_copy(table, columns, "FROM STDIN")) as copy:
        for chunk in _in_chunks(lines):
            copy.write(chunk)
    return cursor.rowcount


@contextmanager
def without_indexes(db: Connection, tables: list[str]) -> Iterator[None]:
    """Drops foreign keys and plain indexes, and makes them again once the rows are in."""
    later = db.execute(_SQL["foreign_keys_and_indexes"], {"tables": tables}).fetchall()
    for one in later:
        db.execute(one["remove"])
    yield
    for one in later:
        db.execute(one["make"])


@contextmanager
def emptied(db: Connection, *, replace: bool, revoked: Iterable[str]) -> Iterator[None]:
    """Drops the tables. The block makes them anew, and then they get what must outlive that."""
    counted_to, revoked_rows = None, []
    if held := schema.number(db):
        schema.require_known(held)
        tables = list(own_tables(db))
        _lock(db, tables)
        if not replace:
            _require_empty(db, tables)
        counted_to = next(db.execute(_SQL["highest_count"]))["number"]
        revoked_rows = tokens.revoked_rows(db) if "tokens" in tables else []
        for name, kind in _own_objects().items():
            db.execute(sql.SQL(f"DROP {kind} IF EXISTS {{}} CASCADE").format(sql.Identifier(name)))
    yield
    tokens.revoke_again(db, revoked_rows, revoked)
    if counted_to is not None:
        # A worker that still runs must find that its fence and revision are out of date.
        db.execute(_SQL["outrun"], {"by": counted_to + 1})


def _own_objects() -> dict[str, str]:
    """The kind of each thing that a migration makes. The database may hold others' too."""
    made = _CREATED.findall("\n".join(schema.migrations().values()))
    return {"migrations": "TABLE"} | {name: kind for kind, name in made}


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    return sql.SQL("COPY {} ({}) " + direction).format(sql.Identifier(table), identifiers(columns))


def _in_chunks(lines: Iterable[bytes | bytearray | memoryview]) -> Iterator[bytes]:
    pending = bytearray()
    for line in lines:
        pending += line
        if len(pending) > _BUFFER_BYTES:
            yield bytes(pending)
            pending.clear()
    yield bytes(pending)


def _lock(db: Connection, tables: list[str]) -> None:
    """Running services take these locks in other orders."""
    for _ in range(_LOCK_TRIES):
        try:
            with db.transaction():
                db.execute(sql.SQL("LOCK TABLE {}").format(identifiers(tables)))
        except psycopg.errors.DeadlockDetected:
            continue
        return
    raise Conflict("the services keep the tables busy; stop them, and restore again")


def _require_empty(db: Connection, tables: list[str]) -> None:
    held = {noun: _count(db, f"{noun}s") for noun in ("wiki", "token") if f"{noun}s" in tables}
    if what := " and ".join(counted(count, noun) for noun, count in held.items() if count):
        raise Conflict(
            f"this installation holds data ({what}), which a restore would destroy. Back it up,"
            " then pass --replace; or restore into another WIKIFACT_HOME"
        )


def _count(db: Connection, table: str) -> int:
    [row] = db.execute(sql.SQL("SELECT count(*) FROM {}").format(sql.Identifier(table)))
    return int(row["count"])
