"""Records model calls in PostgreSQL, outside any transaction that might be rolled back."""

from dataclasses import dataclass

from wikifact.domain.trace import ModelCall
from wikifact.store import requests
from wikifact.store.database import Database


@dataclass
class StoreLedger:
    database: Database
    request_id: str = ""

    def record(self, call: ModelCall) -> None:
        with self.database.connect() as db:
            requests.charge(db, self.request_id, call)

    def spent_today(self) -> float:
        with self.database.connect() as db:
            return requests.spent_today(db)
