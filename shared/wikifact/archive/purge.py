"""Erases a text from every row of a wiki and from the logs, however it was cased or wrapped.

Rows are searched here and not in SQL, so that the text never reaches PostgreSQL or its log.
"""

import hashlib
import json
import re
import secrets
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic_core import from_json, to_json

from wikifact.domain.fields import rewritten
from wikifact.domain.masks import MASK
from wikifact.domain.slugs import blob_sha
from wikifact.store import page_index, tables
from wikifact.store.database import Connection
from wikifact.store.maintenance import reindex
from wikifact.store.tables import TABLES, Table, Values

# A short text may happen to lie inside one of these, and is no leak there.
_OURS = rf"{re.escape(MASK)}|\b[frq]_[0-9a-hjkmnp-tv-z]{{12}}\b"
_SHA = re.compile(r"\b[0-9a-f]{40}\b")

# In payloads, traces and what a change overwrote, these hold a fixed word or a time.
_STRUCTURE = frozenset(
    {"kind", "keep", "found", "observed_at", "step", "question", "verdict", "relation", "action"}
    | {"choice", "state", "checked_at", "committed_at", "verified_commit_at"}
    | {"now_since", "changed_at"}
)
_INDEXED = ("evidence", "versions", "entries")
_PAGES = ("pages", "page_versions")


class Eraser:
    def __init__(self, text: str) -> None:
        forms = [text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)]
        self._words = [form.split() for form in dict.fromkeys(forms)]
        plain = _any_of(self._words, r"[\s_-]+")
        self._in_text = re.compile(f"(?P<found>{plain})|{_OURS}", re.IGNORECASE)
        self._key = secrets.token_bytes(16)
        self._shas: set[str] = set()

    def also_sha(self, sha: str) -> None:
        """The sha of a page that held the text would confirm a guess at it."""
        self._shas.add(sha)

    def erased(self, text: str) -> str:
        if self._shas:
            text = _SHA.sub(lambda match: "0" * 40 if match[0] in self._shas else match[0], text)
        # The mask that verify knows, so a purged quote still matches the line that it came from.
        return self._replaced(text, MASK)

    def renamed(self, name: str) -> str:
        """Equal names stay equal, and different ones different."""
        tag = hashlib.blake2b(name.encode(), key=self._key, digest_size=4).hexdigest()
        return self._replaced(name, f"purged-{tag}")

    def _replaced(self, text: str, mark: str) -> str:
        return self._in_text.sub(lambda match: mark if match["found"] else match[0], text)

    def scrub_log(self, log: Path) -> int:
        """Overwrite it in place with as many asterisks, since a service has the file open."""
        escaped = [
            [json.dumps(word, ensure_ascii=only_ascii)[1:-1] for word in words]
            for words in self._words
            for only_ascii in (False, True)
        ]
        logged = re.compile(
            _any_of([*escaped, *self._words], r"(?:[\s_-]|\\[nrt])+"), re.IGNORECASE
        )
        with log.open("r+b") as file:
            text = file.read().decode(errors="surrogateescape")
            clean, count = logged.subn(lambda match: "*" * len(_bytes(match[0])), text)
            if count:
                file.seek(0)
                file.write(_bytes(clean))
        return count


def _any_of(spellings: Iterable[list[str]], space: str) -> str:
    return "|".join(dict.fromkeys(space.join(map(re.escape, words)) for words in spellings))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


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
            tables.drop_page_index(db, wiki_id)
        for key in keys:
            _erase(db, table, wiki_id, key, eraser)
    if indexed:
        reindex(db, wiki_id, request_id, sorted(indexed))
    if any(found.rows[name] for name in _PAGES):
        page_index.rebuild(db, wiki_id)
    if any(found.rows[name] for name in (*_PAGES, "wiki_options")):
        found.unbound = tables.unbind(db, wiki_id)
    if found.rows:
        tables.forget_documents(db, wiki_id)
    return found


def _holding(db: Connection, table: Table, wiki_id: int, eraser: Eraser) -> list[Values]:
    """The keys of the rows that hold the text."""
    if not table.texts:
        return []
    names = [*table.key, *(["fact_id"] if table.owner == "alias" else [])]
    rows = map(from_json, tables.read(db, table, wiki_id, dict.fromkeys([*names, *table.texts])))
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
    row = tables.hold(db, table, key, table.texts + table.digests)
    if row is None:
        return
    clean = row | _changes(table, row, eraser)
    clean |= table.derive(clean)
    clean |= {name: f"\\x{secrets.token_hex(32)}" for name in table.digests if row[name]}
    tables.update(db, table, key, clean)
    if table.name in _PAGES and clean["source"] != row["source"]:
        eraser.also_sha(blob_sha(row["source"]))
    if table.name == "requests" and _document(row) != _document(clean):
        tables.forget_identity(db, wiki_id, hashlib.sha256(to_json(_document(row))).digest())


def _document(request: Values) -> list[object]:
    """What a document's identity is a digest of. Only its ingest requests hold the repository."""
    return [request["payload"].get("repo"), request["payload"].get("name")]
