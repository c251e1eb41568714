"""Reads facts."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.rows import DictRow

from wikifact.domain import scopes
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import MARKS, Fact, Reference, Version
from wikifact.domain.inputs import Browsing, Listing
from wikifact.domain.views import Change, FactDetail, FactList, FactView
from wikifact.store.database import Connection, statements

_SQL = statements("facts")
# Statements with optional filters go unprepared: the best plan depends on which are given.
# A selection lists up to this many facts. More are common enough for a search to come across.
FEW_FACTS = 2_000


@dataclass(frozen=True)
class Grounds:
    """What a fact's present version rests on, in short."""

    version: int
    checked: bool
    # Of its newest evidence.
    seen_at: datetime | None
    branch: str | None
    kinds: list[str]
    # Newest first.
    quotes: list[dict[str, Any]]
    # A `changed` question is open while it stays active.
    asked: bool
    served: int

    @property
    def shown(self) -> dict[str, Any]:
        return {"checked": self.checked, "seen_at": self.seen_at, "served": self.served}


@dataclass(frozen=True)
class Selection:
    """Some of a wiki's facts."""

    # On a fact `f`, with its parameters.
    condition: str
    values: dict[str, Any]
    # All of them, if they are few.
    ids: list[str] | None = None

    @classmethod
    def of(cls, ids: list[str]) -> "Selection":
        return cls("f.id = ANY(%(ids)s::text[])", {"ids": ids}, ids)


def at_path(db: Connection, wiki_id: int, path: str) -> Selection:
    """The facts that cite this file or folder, or have it in scope."""
    near = _globs_near(db, wiki_id, path)
    values = {"path": path, "globs": [glob for glob in near if scopes.in_scope(path, [glob])]}
    statement = _SQL["at_path"].format(cites_path=_SQL["cites_path"])
    asked = values | {"wiki": wiki_id, "limit": FEW_FACTS}
    ids = [row["id"] for row in db.execute(statement, asked, prepare=False)]
    if len(ids) < FEW_FACTS:
        return Selection.of(ids)
    return Selection(_SQL["is_at_path"].format(cites_path=_SQL["cites_path"]), values)


def with_scope(db: Connection, wiki_id: int, scope: list[str]) -> Selection | None:
    """The facts that have this very scope, however it is spelt. None: all of them."""
    if not (key := scopes.scope_key(scope)):
        [row] = db.execute(_SQL["any_scope"], [wiki_id], prepare=False)
        return Selection("cardinality(f.scope) = 0", {}) if row["found"] else None
    # Read as a path, a pattern lies below the start of each glob that spells it.
    near = _globs_near(db, wiki_id, "/".join(min(key)))
    globs = [glob for glob in near if scopes.scope_key([glob]) <= key]
    values = {"wiki": wiki_id, "globs": globs, "limit": FEW_FACTS}
    rows = db.execute(_SQL["scopes_with"], values, prepare=False)
    same = [row for row in rows if scopes.same_scope(row["scope"], scope)]
    if len(ids := [fact_id for row in same for fact_id in row["ids"]]) < FEW_FACTS:
        return Selection.of(ids)
    spelt = [row["spelt"] for row in same]
    return Selection("f.scope::text = ANY(%(spelt)s::text[])", {"spelt": spelt})


def _globs_near(db: Connection, wiki_id: int, path: str) -> list[str]:
    """Those that start above the path, at it or inside it."""
    names = path.strip("/").split("/")
    starts = ["=" + "/".join(names[:depth]) for depth in range(len(names) + 1)]
    values = {"wiki": wiki_id, "starts": [*starts, ">" + "/".join(names)]}
    return [row["glob"] for row in db.execute(_SQL["globs_near"], values, prepare=False)]


def quote_digest(evidence: Evidence) -> bytes:
    return hashlib.blake2b(evidence.quote.encode(), digest_size=16).digest()


def load(db: Connection, wiki_id: int, ids: Collection[str]) -> list[Fact]:
    return [_fact(row) for row in db.execute(_SQL["load"], {"wiki": wiki_id, "ids": list(ids)})]


def _fact(row: DictRow) -> Fact:
    return Fact(
        id=row["id"],
        checked_at=row["checked_at"],
        versions=[Version(**version) for version in row["versions"]],
        evidence=[Reference(**reference) for reference in row["evidence"]],
        premises=row["premises"],
        support=row["support"],
        confidence=row["confidence"],
        doubts=row["doubts"],
        rivals=set(row["rivals"]),
        retirement=row["reason"] if row["status"] == "retired" else None,
        replaced_by=row["replaced_by"],
        merged=row["merged"],
        aliases=row["aliases"],
        recheck=row["recheck"],
        rematch=row["rematch"],
        conversations=row["conversations"],
        open_change=row["open_change"],
        scope=row["scope"],
        served=row["served"],
    )


def detail(db: Connection, fact: Fact) -> FactDetail:
    return FactDetail(
        **dict(FactView.of(fact)),
        versions=fact.versions,
        evidence=sorted(fact.evidence, key=lambda reference: reference.state != "current"),
        rests_on=sorted(fact.premises),
        dependents=dependents(db, fact.id),
        rivals=sorted(fact.rivals),
        aliases=fact.aliases,
    )


def page(db: Connection, wiki_id: int, listing: Listing) -> FactList:
    values = {
        "wiki": wiki_id,
        "after": int(listing.cursor or 0),
        "status": None if listing.status == "all" else listing.status,
        "limit": listing.limit + 1,
    }
    among = at_path(db, wiki_id, listing.path) if listing.path else Selection("true", {})
    statement = _SQL["page"].format(chosen=among.condition)
    rows = db.execute(statement, values | among.values, prepare=False).fetchall()
    return FactList(
        facts=_views(db, rows[: listing.limit]),
        next=str(rows[-2]["seq"]) if len(rows) > listing.limit else None,
    )


def _views(db: Connection, rows: list[DictRow]) -> list[FactView]:
    held = grounds(db, [row["id"] for row in rows])
    return [FactView(**row, **held[row["id"]].shown) for row in rows if row["id"] in held]


def grounds(
    db: Connection, ids: list[str], quotes: bool = False, defaults: Collection[str] = ()
) -> dict[str, Grounds]:
    values = {"ids": ids, "quotes": quotes, "defaults": list(defaults)}
    return {
        row.pop("id"): Grounds(**row) for row in db.execute(_SQL["grounds"], values, binary=True)
    }


def waiting_with(db: Connection, wiki_id: int, text: str) -> list[str]:
    return [row["id"] for row in db.execute(_SQL["waiting_with"], [wiki_id, text])]


def homes(db: Connection, ids: Collection[str]) -> dict[str, str]:
    """The name of the wiki that holds each fact."""
    return {row["id"]: row["name"] for row in db.execute(_SQL["homes"], [list(ids)])}


def dependents(db: Connection, fact_id: str) -> list[str]:
    return [row["fact_id"] for row in db.execute(_SQL["dependents"], [fact_id])]


def downstream(db: Connection, ids: Collection[str]) -> list[str]:
    """Dependents to any depth, going no further than one that is retired or already marked."""
    return [row["id"] for row in db.execute(_SQL["downstream"], [list(ids)])]


def holding_spent(db: Connection, wiki_id: int, evidence: Collection[Evidence]) -> list[str]:
    """Facts in which one of these quotes was replaced or retracted."""
    values = {"wiki": wiki_id, "digests": [quote_digest(piece) for piece in evidence]}
    return [row["id"] for row in db.execute(_SQL["holding_spent"], values)]


def edited_by(db: Connection, wiki_id: int, piece: Evidence, keys: Collection[str]) -> list[str]:
    """Facts with a quote from this one's file that is lost, or that it may be an edit of."""
    values = {"wiki": wiki_id, "ref": piece.ref, "text": piece.text, "keys": list(keys)}
    return [row["id"] for row in db.execute(_SQL["edited_by"], values)]


def replaced_by(db: Connection, fact_id: str) -> list[str]:
    """Those that this fact showed wrong."""
    return [row["id"] for row in db.execute(_SQL["replaced_by"], [fact_id])]


def to_recheck(db: Connection, wiki_id: int, limit: int) -> list[str]:
    return [row["id"] for row in db.execute(_SQL["to_recheck"], [wiki_id, limit])]


def doubted(db: Connection, wiki_id: int) -> list[str]:
    return [row["id"] for row in db.execute(_SQL["doubted"], [wiki_id])]


def changed_by(db: Connection, request_id: str) -> list[str]:
    return [row["fact_id"] for row in db.execute(_SQL["changed_by"], [request_id])]


def active_after(
    db: Connection, wiki_id: int, seq: int, only: list[str] | None
) -> tuple[str, int] | None:
    values = {"wiki": wiki_id, "seq": seq, "only": only}
    row = db.execute(_SQL["active_after"], values).fetchone()
    return (row["id"], row["seq"]) if row else None


def known_distinct(db: Connection, fact: Fact) -> set[tuple[str, int]]:
    rows = db.execute(_SQL["known_distinct"], [fact.id, fact.version])
    return {(row["other_id"], row["other_version"]) for row in rows}


def analyze(db: Connection) -> None:
    """After a bulk write. Until autovacuum comes round, plans would assume the old sizes."""
    db.execute(_SQL["analyze"])


def history(db: Connection, fact_id: str, limit: int) -> list[Change]:
    statement = _SQL["changes"].format(states=_SQL["states_of_fact"])
    return [Change(**row) for row in db.execute(statement, {"fact": fact_id, "limit": limit})]


def latest_changes(db: Connection, wiki_id: int, limit: int) -> list[Change]:
    statement = _SQL["changes"].format(states=_SQL["latest_states"])
    return [Change(**row) for row in db.execute(statement, {"wiki": wiki_id, "limit": limit})]


def browse(db: Connection, wiki_id: int, asked: Browsing, skip: int, limit: int) -> list[FactView]:
    live = ["active", "doubted"]
    wider = {"live": live, "never served": live, "all": [*live, "retired"]}
    starts = [start for mark in MARKS if mark == asked.status for start in MARKS[mark]]
    values = {
        "wiki": wiki_id,
        "statuses": ["doubted"] if starts else wider.get(asked.status, [asked.status]),
        "starts": starts or None,
        "unserved": asked.status == "never served",
        "source": (asked.source or "").lower(),
        "as_of": asked.as_of,
        "skip": skip,
        "limit": limit,
    }
    if asked.as_of:
        return [FactView(**row) for row in db.execute(_SQL["browse_as_of"], values, prepare=False)]
    return _views(db, db.execute(_SQL["browse"], values, prepare=False).fetchall())


def unclear(db: Connection, wiki_id: int, skip: int, limit: int) -> list[FactView]:
    values = {"wiki": wiki_id, "skip": skip, "limit": limit}
    statement = _SQL["unclear"].format(unclear=_SQL["is_unclear"])
    return _views(db, db.execute(statement, values, prepare=False).fetchall())


def neighbours(
    db: Connection, above: list[str], below: list[str], known: Collection[str], limit: int
) -> list[tuple[str, bool]]:
    """The premises of `above`, marked True, and then the dependents of `below`."""
    values = {"above": above, "below": below, "known": list(known), "limit": limit}
    return [(row["id"], row["is_premise"]) for row in db.execute(_SQL["neighbours"], values)]


def views(db: Connection, ids: Collection[str]) -> list[FactView]:
    return _views(db, db.execute(_SQL["views"], [list(ids)]).fetchall())


def links(db: Connection, ids: Collection[str]) -> list[tuple[str, str]]:
    rows = db.execute(_SQL["links"], {"ids": list(ids)})
    return [(row["premise_id"], row["fact_id"]) for row in rows]
