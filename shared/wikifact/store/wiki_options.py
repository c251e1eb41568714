"""Each wiki's options. A denied phrase is hashed before any statement holds it."""

from psycopg.rows import DictRow

from wikifact.domain.options import DENIED_PHRASES, Options, OptionsChange
from wikifact.errors import InvalidInput
from wikifact.safety.public import Rules, phrase_hash
from wikifact.store import bindings
from wikifact.store.database import Connection, statements

_SQL = statements("wiki_options")


def get(db: Connection, wiki_id: int) -> Options:
    row = db.execute(_SQL["get"], [wiki_id]).fetchone()
    return Options(**row, bound=bindings.is_bound(db, wiki_id)) if row else Options()


def rules(db: Connection, wiki_id: int) -> Rules:
    return _rules(db.execute(_SQL["rules"], [wiki_id]).fetchone())


def rules_by_name(db: Connection, wiki: str) -> Rules:
    return _rules(db.execute(_SQL["rules_by_name"], [wiki]).fetchone())


def change(db: Connection, wiki_id: int, asked: OptionsChange) -> Options:
    [row] = db.execute(_SQL["ensure"], [wiki_id])
    deny = _hashes(row["salt"], "deny", asked.deny)
    allow = _hashes(row["salt"], "allow", asked.allow)
    if len({*deny, *([] if asked.clear_denied else row["denied"])} - {*allow}) > DENIED_PHRASES:
        raise InvalidInput(f"the deny-list would be over its limit of {DENIED_PHRASES:,} phrases")
    db.execute(_SQL["change"], {**dict(asked), "wiki": wiki_id, "deny": deny, "allow": allow})
    bindings.drop_if_moved(db, wiki_id)
    return get(db, wiki_id)


def _hashes(salt: str, name: str, phrases: list[str]) -> list[str]:
    hashes = []
    for position, phrase in enumerate(phrases):
        try:
            hashes.append(phrase_hash(salt, phrase))
        except ValueError as error:
            raise InvalidInput(f"{name}.{position} {error}") from None
    return hashes


def _rules(row: DictRow | None) -> Rules:
    return Rules(True, row["salt"], frozenset(row["denied"])) if row else Rules()
