"""The database, for the commands that need neither a token nor a running gateway."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from wikifact.errors import InvalidInput, NotFound, Unavailable
from wikifact.settings import Settings
from wikifact.store import outages
from wikifact.store.backup import connected
from wikifact.store.database import Connection
from wikifact_infra.backing import database_url, has_database, runs_elsewhere


@contextmanager
def database(settings: Settings, *, create: bool = False) -> Iterator[Connection]:
    if runs_elsewhere(settings):
        raise InvalidInput(
            "this command works on the database, and WIKIFACT_URL names a gateway that this home"
            " does not run. Run it there (in Compose: `docker compose exec -T gateway wikifact"
            " ...`), or unset WIKIFACT_URL"
        )
    if not create and not has_database(settings):
        raise NotFound(
            f"{settings.home} holds no data. Set WIKIFACT_HOME or WIKIFACT_DATABASE_URL; in"
            " Compose, run `docker compose exec -T gateway wikifact ...`"
        )
    try:
        with database_url(settings) as url, connected(url) as db:
            yield db
    except psycopg.Error as error:
        if isinstance(error, outages.OUTAGES):
            folder = None if settings.database_url else settings.home / "postgres"
            if not isinstance(outage := outages.named(error, folder), outages.NotAnswering):
                raise outage from None
        cause = error.diag.message_primary or str(error).partition("\n")[0]
        raise Unavailable(f"PostgreSQL could not do it ({cause})") from None
