"""Applies the numbered migrations."""

from importlib import resources

import psycopg

from wikifact.errors import WikiFactError
from wikifact.store.database import OPTIONS, Connection

_LOCK = 0x77696B69


class UnusableSchema(WikiFactError):
    pass


def migrations() -> dict[int, str]:
    folder = resources.files(__package__).joinpath("migrations")
    return {
        int(file.name[:4]): file.read_text()
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
    }


def migrate(url: str) -> None:
    """Bring the database up to date, all or nothing. Safe to run from several processes."""
    known = migrations()
    with Connection.connect(url, **OPTIONS) as connection, connection.transaction():
        connection.execute("SET LOCAL statement_timeout = 0")
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        try:
            connection.execute(
                "CREATE TABLE IF NOT EXISTS migrations"
                " (number integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
            )
            applied = {row["number"] for row in connection.execute("SELECT number FROM migrations")}
            if applied - known.keys():
                raise UnusableSchema(
                    f"the database has schema {max(applied)}, newer than the {max(known)} that"
                    " this WikiFact knows; upgrade WikiFact"
                )
            for number in sorted(known.keys() - applied):
                connection.execute(known[number])
                connection.execute("INSERT INTO migrations VALUES (%s)", [number])
        except (psycopg.ProgrammingError, psycopg.NotSupportedError) as error:
            raise UnusableSchema(
                f"cannot set up the database ({error.diag.message_primary}); WikiFact needs a"
                " database of its own, pgvector 0.8 or later, and the right to create both"
                " tables and that extension"
            ) from error
