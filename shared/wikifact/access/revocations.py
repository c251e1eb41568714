"""Keeps a revoked token revoked when a restore brings back its older row."""

import os
from collections.abc import Iterable
from pathlib import Path

from psycopg.rows import DictRow

from wikifact.errors import Unavailable
from wikifact.store.database import Connection, statements

_SQL = statements("tokens")
_FILE = "revoked-tokens"


def note(home: Path, token_id: str) -> None:
    """The home lists the ids too, since a restore often follows the loss of the database."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (home / _FILE).open("a") as file:
            # The line break leads, so that a write which was cut off spoils no later one.
            file.write(f"\n{token_id}")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise Unavailable(
            f"the token is revoked, but {home / _FILE} cannot be written ({error.strerror});"
            f" add the line {token_id} to it, so that no restore revives the token"
        ) from error


def noted(home: Path) -> list[str]:
    try:
        return (home / _FILE).read_text(errors="replace").split()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Unavailable(f"cannot read {home / _FILE} ({error.strerror})") from error


def stored(db: Connection) -> list[DictRow]:
    return db.execute(_SQL["revoked"]).fetchall()


def repeat(db: Connection, rows: list[DictRow], ids: Iterable[str]) -> None:
    """A row that the backup lacks is added, since a newer backup may be restored next."""
    db.cursor().executemany(_SQL["keep_revoked"], rows)
    db.execute(_SQL["revoke_ids"], [list(ids)])
