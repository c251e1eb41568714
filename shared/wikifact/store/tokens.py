"""Bearer tokens. Whoever can reach the database manages them, so no admin is ever locked out."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from psycopg.rows import DictRow

from wikifact import owner_token
from wikifact.domain.access import OWNER, WORKER, Caller, IssuedToken, NewToken, Token, TokenList
from wikifact.errors import Conflict, NotFound, Unauthorized, Unavailable
from wikifact.safety.secrets import mask
from wikifact.store.database import Connection, Database, statements

_SQL = statements("tokens")
_HOW = (
    "Send `Authorization: Bearer TOKEN`, or set WIKIFACT_TOKEN. Where WikiFact runs, `wikifact"
    " token show` prints the owner's, from $WIKIFACT_HOME/token, and `wikifact token create NAME`"
    " makes another (in Compose, after `docker compose exec gateway`)"
)

_REVOKED_FILE = "revoked-tokens"
# How long a gateway may go by one look-up.
REMEMBERED_SECONDS = 0.25


def create(db: Connection, new: NewToken) -> IssuedToken:
    if new.name.lower() in (OWNER.name, WORKER):
        raise Conflict(f"{new.name} marks the owner's or the worker's changes; choose another name")
    secret = owner_token.new_secret()
    values = {"id": f"t_{secrets.token_hex(6)}", "digest": digest_of(secret), **new.model_dump()}
    if (row := db.execute(_SQL["create"], values).fetchone()) is None:
        raise Conflict(f"a token named {new.name} exists; revoke it, or choose another name")
    return IssuedToken(**row, token=secret)


def listing(db: Connection) -> TokenList:
    return TokenList(tokens=[Token(**row) for row in db.execute(_SQL["all"])])


def revoke(db: Connection, name_or_id: str) -> Token:
    if (row := db.execute(_SQL["revoke"], {"given": name_or_id}).fetchone()) is None:
        if name_or_id == OWNER.name:
            raise Conflict("the owner always has a token; `wikifact token rotate` replaces it")
        raise NotFound(f"no live token is called {mask(name_or_id)}; see `wikifact token list`")
    outlast_lookups()
    return Token(**row)


def outlast_lookups() -> None:
    """Call once a change to a token has committed. On return it holds in every gateway."""
    time.sleep(REMEMBERED_SECONDS)


def caller(database: Database, home: Path, digest: bytes | None) -> Caller:
    if digest is None:
        raise Unauthorized(f"every call needs a token, on loopback too. {_HOW}")
    if found := as_owner(home, digest):
        return found
    with database.connect() as db:
        row = db.execute(_SQL["holder"], [digest]).fetchone()
    if row is None:
        raise Unauthorized(f"this token is unknown or revoked. {_HOW}")
    wikis = None if row["wikis"] is None else frozenset(row["wikis"])
    return Caller(row["name"], row["role"], wikis, row["id"], digest)


def as_owner(home: Path, digest: bytes) -> Caller | None:
    """The file is read each time, so that a rotation holds at once."""
    token = owner_token.token(home)
    matches = token and secrets.compare_digest(digest_of(token), digest)
    return replace(OWNER, digest=digest) if matches else None


def digest_of(token: str) -> bytes:
    return hashlib.sha256(token.strip().encode(errors="replace")).digest()


def note_revoked(home: Path, token_id: str) -> None:
    """The home lists the ids too, since a restore often follows the loss of the database."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (home / _REVOKED_FILE).open("a") as file:
            # The line break leads, so that a write which was cut off spoils no later one.
            file.write(f"\n{token_id}")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise Unavailable(
            f"the token is revoked, but {home / _REVOKED_FILE} cannot be written"
            f" ({error.strerror}); add the line {token_id} to it, so that no restore revives"
            " the token"
        ) from error


def noted_revoked(home: Path) -> list[str]:
    try:
        return (home / _REVOKED_FILE).read_text(errors="replace").split()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Unavailable(f"cannot read {home / _REVOKED_FILE} ({error.strerror})") from error


def revoked_rows(db: Connection) -> list[DictRow]:
    return db.execute(_SQL["revoked"]).fetchall()


def revoke_again(db: Connection, rows: list[DictRow], ids: Iterable[str]) -> None:
    """A row that the backup lacks is added, since a newer backup may be restored next."""
    db.cursor().executemany(_SQL["keep_revoked"], rows)
    db.execute(_SQL["revoke_ids"], [list(ids)])
