"""Erases a text from every row of a wiki.

Rows are searched here and not in SQL, so that the text never reaches PostgreSQL or its log.
"""

import hashlib
import secrets
from collections import Counter
from dataclasses import dataclass, field

from pydantic_core import from_json, to_json

from wikifact.domain.strings import rewritten
from wikifact.pages.names import blob_sha
from wikifact.store import page_index
from wikifact.store.database import Connection
from wikifact.upkeep import store
from wikifact.upkeep.erasing import Eraser
from wikifact.upkeep.reindex import reindex
from wikifact.upkeep.table import Table, Values
from wikifact.upkeep.tables import TABLES

# In payloads, traces and what a change overwrote, these hold a fixed word or a time.
_STRUCTURE = frozenset(
    {"kind", "keep", "found", "observed_at", "step", "question", "verdict", "relation", "action"}
    | {"choice", "state", "checked_at", "committed_at", "verified_commit_at"}
)
_INDEXED = ("versions", "entries")
_PAGES = ("pages", "page_versions")


@dataclass
class Found:
    rows: Counter[str] = field(default_factory=Counter)
    fact_ids: dict[str, None] = field(default_factory=dict)
    unbound: bool = False

    def add(self, table: Table, keys: list[Values]) -> None:
        self.rows.update({table.label: len(keys)} if keys else {})
        column = "id" if table.name == "facts" else "fact_id"
        self.fact_ids |= {key[column]: None for key in keys if column in key}


def find(db: Connection, wiki_id: int, eraser: Eraser) -> Found:
    found = Found()
    for table in TABLES:
        found.add(table, _holding(db, table, wiki_id, eraser))
    return found


def erase(db: Connection, wiki_id: int, eraser: Eraser, request_id: str) -> Found:
    """Call it in the writer's place."""
    found = Found()
    indexed: set[str] = set()
    for table in TABLES:
        keys = _holding(db, table, wiki_id, eraser)
        found.add(table, keys)
        if table.name in _INDEXED:
            indexed.update(key["fact_id"] for key in keys)
        if keys and table.name == "pages":
            db.execute(store.SQL["drop_page_index"], {"wiki": wiki_id})
        for key in keys:
            _erase(db, table, wiki_id, key, eraser)
    if indexed:
        reindex(db, wiki_id, request_id, sorted(indexed))
    if any(found.rows[name] for name in _PAGES):
        page_index.rebuild(db, wiki_id)
    if any(found.rows[name] for name in (*_PAGES, "wiki_options")):
        found.unbound = db.execute(store.SQL["unbind"], [wiki_id]).rowcount > 0
    if found.rows:
        db.execute(store.SQL["forget_documents"], [wiki_id])
    return found


def _holding(db: Connection, table: Table, wiki_id: int, eraser: Eraser) -> list[Values]:
    """The keys of the rows that hold the text."""
    if not table.texts:
        return []
    names = [*table.key, *(["fact_id"] if table.owner == "alias" else [])]
    rows = map(from_json, store.read(db, table, wiki_id, dict.fromkeys([*names, *table.texts])))
    return [{name: row[name] for name in names} for row in rows if _changes(table, row, eraser)]


def _changes(table: Table, row: Values, eraser: Eraser) -> Values:
    return {
        name: clean
        for name in table.texts
        for change in [eraser.renamed if name in table.names else eraser.erased]
        if (clean := rewritten(row[name], change, _STRUCTURE)) != row[name]
    }


def _erase(db: Connection, table: Table, wiki_id: int, key: Values, eraser: Eraser) -> None:
    # Read again, because gaps and drafts are written without the writer's lock.
    row = store.hold(db, table, key, table.texts + table.digests)
    if row is None:
        return
    clean = row | _changes(table, row, eraser)
    clean |= table.derive(clean)
    clean |= {name: f"\\x{secrets.token_hex(32)}" for name in table.digests if row[name]}
    store.update(db, table, key, clean)
    if table.name in _PAGES and clean["source"] != row["source"]:
        eraser.also_sha(blob_sha(row["source"]))
    if table.name == "requests" and _document(row) != _document(clean):
        identity = hashlib.sha256(to_json(_document(row))).digest()
        values = {"wiki": wiki_id, "identity": identity, "random": secrets.token_bytes(32)}
        db.execute(store.SQL["forget_identity"], values)


def _document(request: Values) -> list[object]:
    """What a document's identity is a digest of. Only its ingest requests hold the repository."""
    return [request["payload"].get("repo"), request["payload"].get("name")]
