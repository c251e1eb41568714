"""Writes a whole installation to one gzip stream.

After a header line, each table is in COPY's text form, ended by a line `\\.`. A backup holds no
SQL, and needs no pg_dump of the server's version.
"""

import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import IO

from psycopg import sql
from pydantic import AwareDatetime, BaseModel

from wikifact.domain.text import now
from wikifact.errors import NotFound
from wikifact.store.connection import OPTIONS
from wikifact.store.database import Connection, statements
from wikifact.store.schema import UnusableSchema, migrations
from wikifact.upkeep import store

SQL = statements("backup")
FORMAT = "wikifact-backup"
VERSION = 1
END_OF_TABLE = b"\\.\n"
_CREATED = re.compile(r"^CREATE (?:OR REPLACE )?(TABLE|VIEW|SEQUENCE|FUNCTION|TYPE) (\w+)", re.M)
_BUFFER_BYTES = 256 * 1024


class Header(BaseModel):
    format: str
    version: int
    wikifact: str
    made_at: AwareDatetime
    migrated_to: int
    # The columns of each table, in the order in which the tables follow.
    tables: dict[str, list[str]]
    sequences: dict[str, int | None]


class Summary(BaseModel):
    made_at: AwareDatetime
    migrated_to: int
    rows: dict[str, int]


@contextmanager
def connected(url: str) -> Iterator[Connection]:
    """A connection on which work may take any time, and which does not migrate."""
    with Connection.connect(url, **OPTIONS) as db:
        db.execute(SQL["settings"])
        yield db


def own_objects() -> dict[str, str]:
    """The kind of each thing that a migration makes. The database may hold others' too."""
    made = _CREATED.findall("\n".join(migrations().values()))
    return {"migrations": "TABLE"} | {name: kind for kind, name in made}


def own_tables(db: Connection) -> dict[str, list[str]]:
    rows = db.execute(SQL["tables"], [list(own_objects())])
    return {row["name"]: row["columns"] for row in rows if row["name"] != "migrations"}


def schema_of(db: Connection) -> int:
    number: int = (
        next(db.execute(SQL["schema"]))["number"] if db.execute(SQL["set_up"]).rowcount else 0
    )
    if number > max(migrations()):
        raise UnusableSchema(
            f"the database has schema {number}, newer than the {max(migrations())} that this"
            " WikiFact knows; upgrade WikiFact"
        )
    return number


def copy_statement(table: str, columns: list[str], direction: str) -> sql.Composed:
    return sql.SQL("COPY {} ({}) " + direction).format(
        sql.Identifier(table), sql.SQL(", ").join(map(sql.Identifier, columns))
    )


def back_up(db: Connection, file: IO[bytes]) -> Summary:
    """The installation as it stood at one moment. The services may go on working."""
    with db.transaction():
        db.execute(store.SQL["one_snapshot"])
        if not (number := schema_of(db)):
            raise NotFound("this database holds no WikiFact, so there is nothing to back up")
        sequences = db.execute(SQL["sequences"], {"names": list(own_objects())})
        header = Header(
            format=FORMAT,
            version=VERSION,
            wikifact=version("wikifact"),
            made_at=now(),
            migrated_to=number,
            tables=own_tables(db),
            sequences={row["name"]: row["value"] for row in sequences},
        )
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:
            packed.write(header.model_dump_json().encode() + b"\n")
            rows = {
                name: _dump(db, name, columns, packed) for name, columns in header.tables.items()
            }
    return Summary(made_at=header.made_at, migrated_to=number, rows=rows)


def _dump(db: Connection, table: str, columns: list[str], packed: gzip.GzipFile) -> int:
    cursor, pending = db.cursor(), bytearray()
    with cursor.copy(copy_statement(table, columns, "TO STDOUT")) as copy:
        for row in copy:
            pending += row
            if len(pending) > _BUFFER_BYTES:
                packed.write(pending)
                pending.clear()
    packed.write(pending + END_OF_TABLE)
    return cursor.rowcount
