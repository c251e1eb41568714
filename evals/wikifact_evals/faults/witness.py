"""The run's own view of the database, with triggers that note who committed what."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from typing import Any

import psycopg

from wikifact.store.connection import OPTIONS, Connection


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
        with Connection.connect(self._url, **OPTIONS) as db:
            db.autocommit = False
            db.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            yield db

    def ask(self, statement: str, *values: object) -> Any:
        with Connection.connect(self._url, **OPTIONS) as db:
            cursor = db.execute(_SQL[statement], values or None)
            return next(iter(next(cursor).values())) if cursor.description else None
