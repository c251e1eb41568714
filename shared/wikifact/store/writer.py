"""The only way to change a wiki: a serializable transaction behind a fencing number."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from psycopg.errors import DeadlockDetected, SerializationFailure

from wikifact.store.database import Connection, statements

_SQL = statements("writer")
_RETRIES = 20
SILENCE = timedelta(seconds=3)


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
        """Shut out every earlier writer. Call it on taking the wiki's lock. None: no such wiki.

        A commit that is under way may finish. One whose worker has gone silent, because it is
        paused or cut off, is rolled back: halfway through a batch of statements it would escape
        PostgreSQL's own timeout for idle transactions, and hold the wiki's row for ever.
        """
        while not (row := db.execute(_SQL["take_over"], [wiki]).fetchone()):
            values = {"wiki": wiki, "silence": SILENCE}
            if db.execute(_SQL["end_silent_writers"], values).fetchone() is None:
                return None
            time.sleep(0.05)
        return cls(db, row["id"], row["fence"])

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
