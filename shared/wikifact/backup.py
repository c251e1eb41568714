r"""Writes a whole installation to one gzip stream, and restores one in a single transaction.

After a header line, each table is in COPY's text form, ended by a line `\.`. A backup holds no
SQL, and needs no pg_dump of the server's version.
"""

import gzip
import shutil
import zlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from tempfile import TemporaryFile
from typing import IO

import psycopg
from pydantic import AwareDatetime, BaseModel, ValidationError
from pydantic_core import from_json

from wikifact.domain.fields import now
from wikifact.errors import InvalidInput, NotFound, Unavailable
from wikifact.store import backup, maintenance, schema, tables, tokens, vector_indexes
from wikifact.store.database import Connection
from wikifact.store.schema import UnusableSchema, migrations

FORMAT = "wikifact-backup"
VERSION = 1
END_OF_TABLE = b"\\.\n"
_HEADER_BYTES = 1024**2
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


def back_up(db: Connection, file: IO[bytes]) -> Summary:
    """The installation as it stood at one moment. The services may go on working."""
    with tables.one_snapshot(db):
        if not (number := schema.number(db)):
            raise NotFound("this database holds no WikiFact, so there is nothing to back up")
        schema.require_known(number)
        header = Header(
            format=FORMAT,
            version=VERSION,
            wikifact=version("wikifact"),
            made_at=now(),
            migrated_to=number,
            tables=backup.own_tables(db),
            sequences=backup.sequences(db),
        )
        rows = {}
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:
            packed.write(header.model_dump_json().encode() + b"\n")
            for name, columns in header.tables.items():
                rows[name] = backup.copy_out(db, name, columns, packed.write)
                packed.write(END_OF_TABLE)
    return Summary(made_at=header.made_at, migrated_to=number, rows=rows)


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
            with backup.emptied(db, replace=replace, revoked=revoked):
                schema.apply(db, up_to=header.migrated_to)
                rows = _load(db, header, packed)
                schema.apply(db, up_to=max(migrations()))
    except EOFError:
        raise InvalidInput("the backup is cut off; nothing was restored") from None
    except (gzip.BadGzipFile, zlib.error, psycopg.DataError, psycopg.IntegrityError) as error:
        cause = error.diag.message_primary if isinstance(error, psycopg.Error) else error
        raise InvalidInput(f"the backup is damaged ({cause}); nothing was restored") from None
    except (psycopg.ProgrammingError, psycopg.InternalError, psycopg.NotSupportedError) as error:
        raise UnusableSchema(f"nothing was restored: {error.diag.message_primary}") from None
    tokens.outlast_lookups()
    maintenance.analyse(db)
    vector_indexes.ensure_all(db)
    return Summary(made_at=header.made_at, migrated_to=header.migrated_to, rows=rows)


def _header(packed: gzip.GzipFile) -> Header:
    try:
        given = from_json(packed.readline(_HEADER_BYTES))
    except (gzip.BadGzipFile, ValueError):
        raise InvalidInput(_NOT_A_BACKUP) from None
    match given:
        case {"format": name, "version": int(number), "migrated_to": int(held)} if name == FORMAT:
            if number > VERSION or held > max(migrations()):
                raise InvalidInput("a newer WikiFact made this backup; upgrade WikiFact first")
            try:
                return Header.model_validate(given)
            except ValidationError:
                raise InvalidInput("the backup's header is damaged") from None
    raise InvalidInput(_NOT_A_BACKUP)


def _load(db: Connection, header: Header, packed: gzip.GzipFile) -> dict[str, int]:
    if header.tables != backup.own_tables(db):
        raise InvalidInput(f"the backup's tables are not those of schema {header.migrated_to}")
    with backup.without_indexes(db, list(header.tables)):
        rows = {
            name: backup.copy_in(db, name, columns, _lines_of_table(packed))
            for name, columns in header.tables.items()
        }
        # Reading to the end also checks gzip's checksum.
        if packed.read(1):
            raise InvalidInput("the backup goes on after its last table; nothing was restored")
    backup.set_sequences(db, header.sequences)
    return rows


def _lines_of_table(packed: gzip.GzipFile) -> Iterator[bytes]:
    while (line := packed.readline()) != END_OF_TABLE:
        if not line:
            raise EOFError
        yield line
