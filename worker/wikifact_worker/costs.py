"""Records model calls in PostgreSQL, outside any transaction that might be rolled back."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from wikifact.domain.trace import ModelCall
from wikifact.store import requests
from wikifact.store.database import Database

_charged: ContextVar[str] = ContextVar("charged", default="")


@dataclass
class StoredCosts:
    database: Database

    @contextmanager
    def charging(self, request_id: str) -> Iterator[None]:
        """The calls that this thread makes inside the block are this request's."""
        token = _charged.set(request_id)
        try:
            yield
        finally:
            _charged.reset(token)

    def record(self, call: ModelCall) -> None:
        with self.database.connect() as db:
            requests.charge(db, _charged.get(), call)

    def spent_today(self) -> float:
        with self.database.connect() as db:
            return requests.spent_today(db)
