"""The list of wikis, and each one's options."""

from dataclasses import dataclass

from psycopg.rows import DictRow

from wikifact.domain.options import DENIED_PHRASES, Options, OptionsChange
from wikifact.domain.views import WikiView
from wikifact.errors import InvalidInput
from wikifact.safety.public import Rules, phrase_hash
from wikifact.store import bindings
from wikifact.store.database import Connection, statements

_SQL = statements("wikis")


@dataclass(frozen=True)
class Wiki:
    id: int
    name: str
    revision: int
    # The size of its search index, for keyword weights.
    entries: int
    terms: int


def find(db: Connection, name: str) -> Wiki | None:
    row = db.execute(_SQL["find"], [name]).fetchone()
    return Wiki(**row) if row else None


def ensure(db: Connection, name: str) -> Wiki:
    while (wiki := find(db, name)) is None:
        db.execute(_SQL["create"], [name])
    return wiki


def delete(db: Connection, wiki: Wiki) -> None:
    db.execute(_SQL["delete"], [wiki.id])


def never_had_one(db: Connection) -> bool:
    [row] = db.execute(_SQL["never_had_one"])
    return bool(row["never"])


def names(db: Connection, limit: int, only: frozenset[str] | None = None) -> list[str]:
    values = {"limit": limit, "only": None if only is None else list(only)}
    return [row["name"] for row in db.execute(_SQL["names"], values)]


def overview(db: Connection, only: frozenset[str] | None = None) -> list[WikiView]:
    values = {"only": None if only is None else list(only)}
    return [WikiView(**row) for row in db.execute(_SQL["overview"], values)]


def options(db: Connection, wiki_id: int) -> Options:
    row = db.execute(_SQL["options"], [wiki_id]).fetchone()
    return Options(**row, bound=bindings.is_bound(db, wiki_id)) if row else Options()


def rules(db: Connection, wiki_id: int) -> Rules:
    return _rules(db.execute(_SQL["rules"], [wiki_id]).fetchone())


def rules_by_name(db: Connection, wiki: str) -> Rules:
    return _rules(db.execute(_SQL["rules_by_name"], [wiki]).fetchone())


def change_options(db: Connection, wiki_id: int, asked: OptionsChange) -> Options:
    [row] = db.execute(_SQL["ensure_options"], [wiki_id])
    deny = _hashes(row["salt"], "deny", asked.deny)
    allow = _hashes(row["salt"], "allow", asked.allow)
    if len({*deny, *([] if asked.clear_denied else row["denied"])} - {*allow}) > DENIED_PHRASES:
        raise InvalidInput(f"the deny-list would be over its limit of {DENIED_PHRASES:,} phrases")
    db.execute(
        _SQL["change_options"], {**dict(asked), "wiki": wiki_id, "deny": deny, "allow": allow}
    )
    bindings.drop_if_moved(db, wiki_id)
    return options(db, wiki_id)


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
