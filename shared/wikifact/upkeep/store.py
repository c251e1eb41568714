"""Reads and writes any table of `tables.py`, with rows as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from psycopg import sql
from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.domain.requests import RequestKind, Verdict
from wikifact.store.database import Connection, statements
from wikifact.upkeep.table import Table, Values

SQL = statements("upkeep")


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
