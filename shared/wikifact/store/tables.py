"""Reads and writes any table of a wiki, with rows as JSON. Archives and purges work through it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from psycopg import sql
from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.archive import rows
from wikifact.domain.requests import RequestKind, Verdict
from wikifact.store.database import Connection, statements

Values = dict[str, Any]

SQL = statements("tables")


@dataclass(frozen=True)
class Table:
    name: str
    row: type[rows.Row]
    # Its statement in sql/upkeep.sql that picks one wiki's rows.
    owner: Literal["wiki", "fact", "request", "alias"]
    key: tuple[str, ...]
    # People's own words, in which an import maps no id.
    quoted: tuple[str, ...] = ()
    # Other columns that can hold a caller's text.
    composed: tuple[str, ...] = ()
    # Slugs and the like, which must stay valid and distinct when they are purged.
    names: tuple[str, ...] = ()
    # Columns that no archive holds: numbered by the database, or worked out by `derive`.
    unarchived: tuple[str, ...] = ()
    derive: Callable[[Values], Values] = lambda _: {}
    # Digests of the row's text that cannot be worked out again.
    digests: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    archived_as: str = ""
    # What its ids start with, if they are unique across wikis.
    id_prefix: str = ""

    @property
    def texts(self) -> tuple[str, ...]:
        return self.quoted + self.composed + self.names

    @property
    def label(self) -> str:
        return self.archived_as or self.name


def read(db: Connection, table: Table, wiki_id: int, columns: Iterable[str]) -> Iterator[str]:
    """One row at a time. The connection is busy until the last."""
    order = _names(dict.fromkeys([*table.order, *table.key]))
    statement = _statement("read", table, columns, order=order)
    with db.cursor().copy(statement, {"wiki": wiki_id}) as copy:
        for (row,) in copy.rows():
            yield row


def has_rows(db: Connection, table: Table, wiki_id: int) -> bool:
    return db.execute(_statement("any_row", table), {"wiki": wiki_id}).rowcount > 0


def insert(db: Connection, table: Table, wiki_id: int, rows: Sequence[Values]) -> None:
    home = {"wiki_id": wiki_id} if table.owner in ("wiki", "alias") else {}
    whole = [row | table.derive(row) | home for row in rows]
    db.execute(_statement("insert", table, whole[0]), {"rows": Jsonb(whole, to_json)})


def hold(db: Connection, table: Table, key: Values, columns: Iterable[str]) -> Values | None:
    """The row as it is now, locked until the transaction ends."""
    found = db.execute(_statement("hold_row", table, columns), {"key": Jsonb(key)}).fetchone()
    return found["held"] if found else None


def update(db: Connection, table: Table, key: Values, row: Values) -> None:
    db.execute(_statement("update_row", table, row), {"key": Jsonb(key), "row": Jsonb(row)})


def taken(db: Connection, table: Table, wiki_id: int, ids: list[str]) -> list[str]:
    """Those of the ids that another wiki has."""
    found = db.execute(_statement("taken", table), {"wiki": wiki_id, "ids": ids}, prepare=False)
    return [row["id"] for row in found]


@contextmanager
def in_writers_place(db: Connection, wiki_id: int) -> Iterator[None]:
    """A transaction that makes the worker wait, and then drop the step that it had begun."""
    with db.transaction():
        db.execute(SQL["latest_rows"])
        db.execute(SQL["take_writers_place"], [wiki_id])
        db.execute(SQL["spare_attempt"], [wiki_id])
        yield


def record(
    db: Connection, wiki_id: int, request_id: str, kind: RequestKind, actor: str, verdict: Verdict
) -> None:
    """A request that is already decided. The worker finishes it by making its vectors."""
    values = {"id": request_id, "wiki": wiki_id, "kind": kind, "actor": actor}
    decided = {"outcome": verdict.outcome, "reason": verdict.reason, "fact_ids": verdict.fact_ids}
    db.execute(SQL["record"], {**values, **decided, "background": kind == "import"})


def _statement(
    name: str, table: Table, columns: Iterable[str] = (), **more: sql.Composable
) -> sql.Composed:
    return sql.SQL(SQL[name]).format(
        table=sql.Identifier(table.name),
        owned=sql.SQL(SQL[f"of_{table.owner}"]),
        columns=_names(columns),
        key=_names(table.key),
        **more,
    )


def _names(columns: Iterable[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, columns))
