"""Bearer tokens. Whoever can reach the database manages them, so no admin is ever locked out."""

import hashlib
import secrets

from wikifact.access.models import IssuedToken, NewToken, Token, TokenList
from wikifact.domain.access import LOCAL, WORKER, Caller
from wikifact.errors import Conflict, NotFound, Unauthorized
from wikifact.safety.secrets import mask
from wikifact.store.database import Connection, statements

_SQL = statements("tokens")
PREFIX = "wikifact_"


def create(db: Connection, new: NewToken) -> IssuedToken:
    if new.name.lower() in (LOCAL.name, WORKER):
        raise Conflict(f"{new.name} marks changes made without a token; choose another name")
    secret = PREFIX + secrets.token_hex(32)
    values = {"id": f"t_{secrets.token_hex(6)}", "digest": _digest(secret), **new.model_dump()}
    if (row := db.execute(_SQL["create"], values).fetchone()) is None:
        raise Conflict(f"a token named {new.name} exists; revoke it, or choose another name")
    return IssuedToken(**row, token=secret)


def listing(db: Connection) -> TokenList:
    return TokenList(tokens=[Token(**row) for row in db.execute(_SQL["all"])])


def revoke(db: Connection, name_or_id: str) -> Token:
    if (row := db.execute(_SQL["revoke"], {"given": name_or_id}).fetchone()) is None:
        raise NotFound(f"no live token is called {mask(name_or_id)}; see `wikifact token list`")
    return Token(**row)


def exist(db: Connection) -> bool:
    [row] = db.execute(_SQL["exist"])
    return bool(row["exist"])


def caller(db: Connection, token: str | None, *, required: bool) -> Caller:
    """`required`: callers come from beyond loopback, so revoking every token opens nothing."""
    if token and (row := db.execute(_SQL["holder"], [_digest(token)]).fetchone()):
        wikis = None if row["wikis"] is None else frozenset(row["wikis"])
        return Caller(row["name"], row["role"], wikis, row["id"])
    if not required and not exist(db):
        return LOCAL
    problem = "this token is unknown or revoked" if token else "a token is needed"
    raise Unauthorized(
        f"{problem}; an admin makes one with `wikifact token create`."
        " Set WIKIFACT_TOKEN to it, or send it as `Authorization: Bearer TOKEN`"
    )


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.strip().encode(errors="replace")).digest()
