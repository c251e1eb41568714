"""The run's own view of the database, with triggers that note who committed what."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from typing import Any

import psycopg
from psycopg.rows import dict_row

from wikifact.store.database import Connection


def named_statements(file: str) -> dict[str, str]:
    text = resources.files(__package__).joinpath(file).read_text()
    _, *pieces = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


_SQL = named_statements("witness.sql")


class Witness:
    """Connects for each question, since the run keeps killing the server."""

    def __init__(self, url: str) -> None:
        self._url = url

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with Connection.connect(self._url, row_factory=dict_row, connect_timeout=5) as db:
            db.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            yield db

    def ask(self, statement: str, *values: object) -> Any:
        with psycopg.connect(self._url, autocommit=True, connect_timeout=5) as db:
            cursor = db.execute(_SQL[statement], values or None)
            return next(cursor)[0] if cursor.description else None
