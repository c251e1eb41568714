"""Tokens for a test, and a gateway in its own process."""

from contextlib import contextmanager

from fastapi.testclient import TestClient

from wikifact import owner_token
from wikifact.domain.access import NewToken
from wikifact.store import tokens
from wikifact_gateway.app import create_app


def as_owner(context, base_url="http://127.0.0.1"):
    headers = {"authorization": f"Bearer {owner_token.ensure(context.settings.home)}"}
    return TestClient(create_app(context), base_url, headers=headers)


@contextmanager
def issuing(rig):
    """Yields a function that makes a token, and returns the headers that carry it."""

    def make(name, role="write", wikis=None):
        with rig.database.connect() as db:
            made = tokens.create(db, NewToken(name=name, role=role, wikis=wikis))
        return {"authorization": f"Bearer {made.token}"}

    try:
        yield make
    finally:
        rig.sql("DELETE FROM tokens")
