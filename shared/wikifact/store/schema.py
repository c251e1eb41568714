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


def number(db: Connection) -> int:
    """The last migration that the database has had, or 0."""
    if not db.execute("SELECT FROM pg_class WHERE oid = to_regclass('migrations')").rowcount:
        return 0
    return max(_applied(db), default=0)


def require_known(held: int) -> None:
    if held > (known := max(migrations())):
        raise UnusableSchema(
            f"the database has schema {held}, newer than the {known} that this WikiFact knows;"
            " upgrade WikiFact"
        )


def migrate(url: str) -> None:
    """Bring the database up to date, all or nothing. Safe to run from several processes."""
    with Connection.connect(url, **OPTIONS) as db, db.transaction():
        db.execute("SET LOCAL statement_timeout = 0")
        db.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        try:
            apply(db, up_to=max(migrations()))
        except (psycopg.ProgrammingError, psycopg.NotSupportedError) as error:
            raise UnusableSchema(
                f"cannot set up the database ({error.diag.message_primary}); WikiFact needs a"
                " database of its own, pgvector 0.8 or later, and the right to create both"
                " tables and that extension"
            ) from error


def apply(db: Connection, up_to: int) -> None:
    """Call it inside a transaction."""
    db.execute(
        "CREATE TABLE IF NOT EXISTS migrations"
        " (number integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
    )
    applied = _applied(db)
    require_known(max(applied, default=0))
    for due, statements in migrations().items():
        if due <= up_to and due not in applied:
            db.execute(statements)
            db.execute("INSERT INTO migrations VALUES (%s)", [due])


def _applied(db: Connection) -> set[int]:
    return {row["number"] for row in db.execute("SELECT number FROM migrations")}
