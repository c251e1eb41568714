"""The only way to change a wiki: a serializable transaction behind a fencing number."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from psycopg.errors import DeadlockDetected, SerializationFailure

from wikifact.store.database import Connection, statements

_SQL = statements("writer")
_RETRIES = 20


class Fenced(Exception):
    """Another worker has taken the wiki over, or the wiki was deleted."""


class RevisionMoved(Exception):
    """The facts changed after they were read."""


@dataclass(frozen=True)
class Writer:
    db: Connection
    wiki_id: int
    fence: int

    @classmethod
    def take_over(cls, db: Connection, wiki: str) -> Self | None:
        """Shut out every earlier writer. Call it on taking the wiki's lock."""
        row = db.execute(_SQL["take_over"], [wiki]).fetchone()
        return cls(db, row["id"], row["fence"]) if row else None

    def commit(self, write: Callable[[], object], read_at: int | None = None) -> None:
        """Run `write` whole or not at all. A change to facts gives the revision it was read at."""
        for retry in range(_RETRIES + 1):
            try:
                return self._attempt(write, read_at)
            except (SerializationFailure, DeadlockDetected):
                if retry == _RETRIES:
                    raise
                time.sleep(random.uniform(0, 0.01 * (retry + 1)))
        return None

    def _attempt(self, write: Callable[[], object], read_at: int | None) -> None:
        with self.db.transaction():
            wiki = self.db.execute(_SQL["hold"], [self.wiki_id]).fetchone()
            if wiki is None or wiki["fence"] != self.fence:
                raise Fenced
            if read_at is not None:
                if wiki["revision"] != read_at:
                    raise RevisionMoved
                self.db.execute(_SQL["next_revision"], [self.wiki_id])
            write()
