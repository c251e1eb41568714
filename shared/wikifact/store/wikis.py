"""The list of wikis, and each one's names, options and checkouts."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from psycopg.errors import UniqueViolation
from psycopg.rows import DictRow

from wikifact.domain.options import DENIED_PHRASES, Options, OptionsChange
from wikifact.domain.repos import Marks
from wikifact.domain.views import WikiView
from wikifact.domain.wikis import KnownCheckout
from wikifact.errors import Conflict, InvalidInput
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


@dataclass(frozen=True)
class Searched(Wiki):
    """With what else a search must look through, to spare it two round trips."""

    has_pages: bool
    has_waiting: bool


def find(db: Connection, name: str) -> Wiki | None:
    """By its name, or by a former one."""
    row = db.execute(_SQL["find"], {"name": name}).fetchone()
    return Wiki(**row) if row else None


def to_search(db: Connection, name: str) -> Searched | None:
    statement = _SQL["to_search"].format(find=_SQL["find"])
    row = db.execute(statement, {"name": name}, prepare=True).fetchone()
    return Searched(**row) if row else None


def ensure(db: Connection, name: str) -> Wiki:
    while (wiki := find(db, name)) is None:
        db.execute(_SQL["create"], [name])
    return wiki


def delete(db: Connection, wiki: Wiki) -> None:
    db.execute(_SQL["delete"], {"wiki": wiki.id, "name": wiki.name})


def never_had_one(db: Connection) -> bool:
    [row] = db.execute(_SQL["never_had_one"])
    return bool(row["never"])


def names(db: Connection, limit: int, only: frozenset[str] | None = None) -> list[str]:
    values = {"limit": limit, "only": _listed(only)}
    return [row["name"] for row in db.execute(_SQL["names"], values)]


def overview(db: Connection, only: frozenset[str] | None = None) -> list[WikiView]:
    values = {"only": _listed(only)}
    return [WikiView(**row) for row in db.execute(_SQL["overview"], values)]


def options(db: Connection, wiki_id: int) -> Options:
    row = db.execute(_SQL["options"], [wiki_id]).fetchone()
    return Options(**row, bound=bindings.is_bound(db, wiki_id)) if row else Options()


def rules(db: Connection, wiki_id: int) -> Rules:
    return _rules(db.execute(_SQL["rules"], [wiki_id]).fetchone())


def rules_by_name(db: Connection, wiki: str) -> Rules:
    return _rules(db.execute(_SQL["rules_by_name"], {"name": wiki}).fetchone())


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


@contextmanager
def naming(db: Connection) -> Iterator[None]:
    """A transaction in which nobody else takes a name for a repository."""
    with db.transaction():
        db.execute(_SQL["one_at_a_time"])
        yield


def rename(db: Connection, wiki: Wiki, new: str) -> None:
    """The old name still finds it, and tokens that reached that name reach the new one."""
    try:
        db.execute(_SQL["rename"], {"wiki": wiki.id, "old": wiki.name, "new": new})
    except UniqueViolation:
        raise Conflict(f"a wiki named {new} exists; choose another name") from None


def current_name(db: Connection, name: str) -> str:
    return found.name if (found := find(db, name)) else name


def checkouts(
    db: Connection, marks: Iterable[str], wikis: Iterable[str], only: frozenset[str] | None
) -> list[KnownCheckout]:
    """Those with any of the marks, and those of the wikis, the oldest first."""
    values = {"marks": [*marks], "wikis": [*wikis], "only": _listed(only)}
    return [
        KnownCheckout(
            row["wiki"],
            row["repo"],
            Marks(*(row[name] for name in Marks._fields)),
            row["reach"],
            row["wiki_exists"],
            row["web"],
        )
        for row in db.execute(_SQL["checkouts"], values)
    ]


def add_checkout(db: Connection, new: KnownCheckout) -> None:
    db.execute(_SQL["add_checkout"], new._asdict() | new.marks._asdict())


def forget_origin(db: Connection, origin: str, only: frozenset[str] | None) -> None:
    db.execute(_SQL["forget_origin"], {"origin": origin, "only": _listed(only)})


def adopt_checkouts(db: Connection, wiki: str, only: frozenset[str] | None) -> None:
    """Those that an archive brought count as recorded by whoever imported it."""
    db.execute(_SQL["adopt_checkouts"], {"wiki": wiki, "only": _listed(only)})


def stamps(db: Connection, wiki_id: int, commits: int) -> dict[str, list[str]]:
    """The repositories that its evidence names, the most cited first, with some commits of each."""
    rows = db.execute(_SQL["stamps"], {"wiki": wiki_id, "commits": commits})
    return {row["repo"]: row["commits"] for row in rows}


def _listed(only: frozenset[str] | None) -> list[str] | None:
    return None if only is None else list(only)
