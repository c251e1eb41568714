r"""Writes a whole installation to one gzip stream, and restores one in a single transaction.

After a header line, each table is in COPY's text form, ended by a line `\.`. A backup holds no
SQL, and needs no pg_dump of the server's version.
"""

import gzip
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from tempfile import TemporaryFile
from typing import IO

import psycopg
from psycopg import sql
from psycopg.rows import DictRow
from pydantic import AwareDatetime, BaseModel, ValidationError
from pydantic_core import from_json

from wikifact.domain.fields import now
from wikifact.embedding import Embedding
from wikifact.errors import Conflict, InvalidInput, NotFound, Unavailable
from wikifact.store import maintenance, tables, tokens, vector_indexes
from wikifact.store.database import OPTIONS, Connection, statements
from wikifact.store.schema import UnusableSchema, migrations

SQL = statements("backup")
FORMAT = "wikifact-backup"
VERSION = 1
END_OF_TABLE = b"\\.\n"
_CREATED = re.compile(r"^CREATE (?:OR REPLACE )?(TABLE|VIEW|SEQUENCE|FUNCTION|TYPE) (\w+)", re.M)
_BUFFER_BYTES = 256 * 1024

_HEADER_BYTES = 1024**2
_LOCK_TRIES = 10
_GZIP_MAGIC = b"\x1f\x8b"
_NOT_A_BACKUP = (
    "the file is not one that `wikifact backup` wrote; an exported wiki goes to `wikifact import`"
)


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
        db.execute(tables.SQL["one_snapshot"])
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


def restore(
    db: Connection, file: IO[bytes], *, replace: bool, revoked: Sequence[str] = ()
) -> Summary:
    """Tokens stay revoked if the database has them so, or if `revoked` has their ids."""
    if file.seekable():
        return _restore(db, file, replace, revoked)
    # A pipe is read to its end first, so that no table stays locked while it stalls.
    if (start := file.read(len(_GZIP_MAGIC))) != _GZIP_MAGIC:
        raise InvalidInput(_NOT_A_BACKUP)
    with TemporaryFile(buffering=0) as whole:
        try:
            whole.write(start)
            shutil.copyfileobj(file, whole)
        except OSError as error:
            raise Unavailable(
                f"cannot hold the piped backup in the temporary folder ({error.strerror}); name"
                " its file instead, or set TMPDIR"
            ) from error
        whole.seek(0)
        return _restore(db, whole, replace, revoked)


def _restore(db: Connection, file: IO[bytes], replace: bool, revoked: Sequence[str]) -> Summary:
    try:
        with gzip.GzipFile(mode="rb", fileobj=file) as packed, db.transaction():
            header = _header(packed)
            counted_to, revoked_rows = _make_room(db, replace)
            _migrate(db, range(1, header.migrated_to + 1))
            rows = _load(db, header, packed)
            _migrate(db, range(header.migrated_to + 1, max(migrations()) + 1))
            tokens.revoke_again(db, revoked_rows, revoked)
            if counted_to is not None:
                # A worker that still runs must find that its fence and revision are out of date.
                db.execute(SQL["outrun"], {"by": counted_to + 1})
    except EOFError:
        raise InvalidInput("the backup is cut off; nothing was restored") from None
    except (gzip.BadGzipFile, zlib.error, psycopg.DataError, psycopg.IntegrityError) as error:
        cause = error.diag.message_primary if isinstance(error, psycopg.Error) else error
        raise InvalidInput(f"the backup is damaged ({cause}); nothing was restored") from None
    except (psycopg.ProgrammingError, psycopg.InternalError, psycopg.NotSupportedError) as error:
        raise UnusableSchema(f"nothing was restored: {error.diag.message_primary}") from None
    maintenance.analyse(db)
    for row in db.execute(SQL["vector_samples"]).fetchall():
        vector_indexes.ensure(db, row["id"], Embedding(row["model"], row["embedding"]))
    return Summary(made_at=header.made_at, migrated_to=header.migrated_to, rows=rows)


def _header(packed: gzip.GzipFile) -> Header:
    try:
        given = from_json(packed.readline(_HEADER_BYTES))
    except (gzip.BadGzipFile, ValueError):
        raise InvalidInput(_NOT_A_BACKUP) from None
    match given:
        case {"format": name, "version": int(number), "migrated_to": int(schema)} if name == FORMAT:
            if number > VERSION or schema > max(migrations()):
                raise InvalidInput("a newer WikiFact made this backup; upgrade WikiFact first")
            try:
                return Header.model_validate(given)
            except ValidationError:
                raise InvalidInput("the backup's header is damaged") from None
    raise InvalidInput(_NOT_A_BACKUP)


def _make_room(db: Connection, replace: bool) -> tuple[int | None, list[DictRow]]:
    """Drop the tables; return how far fences and revisions had counted, and the revoked tokens."""
    if not schema_of(db):
        return None, []
    tables = list(own_tables(db))
    _lock(db, tables)
    held = {name: _count(db, name) for name in ("wikis", "tokens") if name in tables}
    if any(held.values()) and not replace:
        what = " and ".join(f"{count:,} {name}" for name, count in held.items() if count)
        raise Conflict(
            f"this installation holds data ({what}), which a restore would destroy. Back it up,"
            " then pass --replace; or restore into another WIKIFACT_HOME"
        )
    [highest] = db.execute(SQL["highest_count"])
    revoked = tokens.revoked_rows(db) if "tokens" in tables else []
    for name, kind in own_objects().items():
        db.execute(sql.SQL(f"DROP {kind} IF EXISTS {{}} CASCADE").format(sql.Identifier(name)))
    return int(highest["number"]), revoked


def _lock(db: Connection, tables: list[str]) -> None:
    """Running services take these locks in other orders."""
    names = sql.SQL(", ").join(map(sql.Identifier, tables))
    for _ in range(_LOCK_TRIES):
        try:
            with db.transaction():
                db.execute(sql.SQL("LOCK TABLE {}").format(names))
        except psycopg.errors.DeadlockDetected:
            continue
        return
    raise Conflict("the services keep the tables busy; stop them, and restore again")


def _count(db: Connection, table: str) -> int:
    [row] = db.execute(sql.SQL("SELECT count(*) FROM {}").format(sql.Identifier(table)))
    return int(row["count"])


def _migrate(db: Connection, numbers: range) -> None:
    db.execute(SQL["list_of_migrations"])
    known = migrations()
    for number in numbers:
        db.execute(known[number])
        db.execute("INSERT INTO migrations VALUES (%s)", [number])


def _load(db: Connection, header: Header, packed: gzip.GzipFile) -> dict[str, int]:
    if header.tables != own_tables(db):
        raise InvalidInput(f"the backup's tables are not those of schema {header.migrated_to}")
    later = db.execute(SQL["foreign_keys_and_indexes"], {"tables": list(header.tables)}).fetchall()
    for one in later:
        db.execute(one["remove"])
    rows = {name: _fill(db, name, columns, packed) for name, columns in header.tables.items()}
    # Reading to the end also checks gzip's checksum.
    if packed.read(1):
        raise InvalidInput("the backup goes on after its last table; nothing was restored")
    for one in later:
        db.execute(one["make"])
    for own in db.execute(SQL["sequences"], {"names": list(own_objects())}).fetchall():
        if (value := header.sequences.get(own["name"])) is not None:
            db.execute(SQL["set_sequence"], [own["name"], value])
    return rows


def _fill(db: Connection, table: str, columns: list[str], packed: gzip.GzipFile) -> int:
    cursor, pending = db.cursor(), bytearray()
    with cursor.copy(copy_statement(table, columns, "FROM STDIN")) as copy:
        while (line := packed.readline()) != END_OF_TABLE:
            if not line:
                raise EOFError
            pending += line
            if len(pending) > _BUFFER_BYTES:
                copy.write(bytes(pending))
                pending.clear()
        copy.write(bytes(pending))
    return cursor.rowcount
