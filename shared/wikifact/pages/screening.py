"""Applies a public wiki's safety rules to whatever is about to be filed in it."""

from pydantic import BaseModel

from wikifact.safety.public import refuse_unsafe
from wikifact.store import wiki_options
from wikifact.store.database import Database


def screen(database: Database, wiki: str, given: BaseModel) -> None:
    """Raises InvalidInput. Give it the caller's own words, before any secret is masked."""
    with database.connect() as db:
        rules = wiki_options.rules_by_name(db, wiki)
    if rules.public:
        # A key is stored only as a hash.
        refuse_unsafe(given.model_dump(exclude={"key"}), rules)
