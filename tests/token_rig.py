"""Tokens for a test. They close the shared database to callers without one, so they must go."""

from contextlib import contextmanager

from wikifact.access import tokens
from wikifact.access.models import NewToken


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
