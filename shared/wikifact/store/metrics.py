"""The figures that a monitor scrapes."""

from datetime import timedelta

from psycopg.rows import DictRow

from wikifact.store.database import Connection, statements

_SQL = statements("metrics")


def unembedded(db: Connection) -> int:
    [row] = db.execute(_SQL["unembedded"])
    return int(row["entries"])


def queues(db: Connection) -> list[DictRow]:
    return db.execute(_SQL["queues"]).fetchall()


def latencies(db: Connection, quantiles: list[float], window: timedelta) -> list[DictRow]:
    return db.execute(_SQL["latencies"], {"quantiles": quantiles, "window": window}).fetchall()


def spending(db: Connection) -> list[DictRow]:
    return db.execute(_SQL["spending"]).fetchall()
