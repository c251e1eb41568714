"""Gives a new id to whatever an archive brings under an id that another wiki has.

So no row of an archive can point into another wiki either: such a reference leads nowhere.
"""

import hashlib
import re
import secrets

from pydantic_core import to_json

from wikifact.domain.ids import id_from
from wikifact.domain.strings import rewritten
from wikifact.store.database import Connection
from wikifact.upkeep import store
from wikifact.upkeep.table import Table, Values
from wikifact.upkeep.tables import TABLES

_ID = re.compile(r"[a-z]_[0-9a-z]{12}(?![0-9a-z])", re.IGNORECASE | re.ASCII)
_WITH_IDS = [table for table in TABLES if table.id_prefix]


class Renaming:
    """Use it inside one snapshot, or an id could be taken for one row and free for the next."""

    def __init__(self, db: Connection, wiki_id: int) -> None:
        self._db, self._wiki_id = db, wiki_id
        # A keyed hash stands in for a table of new ids, which would grow with the archive.
        self._key = secrets.token_bytes(16)
        self._promised = {row["id"] for row in db.execute(store.SQL["promised"])}
        self.renamed = 0

    def apply(self, table: Table, rows: list[Values]) -> None:
        mentioned = set(_ID.findall(to_json(rows).decode().lower()))
        taken = mentioned & self._promised
        for holder in _WITH_IDS:
            if own := [one for one in mentioned if one.startswith(holder.id_prefix)]:
                taken.update(store.taken(self._db, holder, self._wiki_id, own))
        if not taken:
            return
        new = {old: self._new_id(old) for old in taken}
        self.renamed += sum(row.get("id") in new for row in rows)

        def rename(text: str) -> str:
            return _ID.sub(lambda found: new.get(found[0].lower(), found[0]), text)

        columns = [
            name for name in table.row.model_fields if name not in table.quoted + table.names
        ]
        for row in rows:
            row.update({name: rewritten(row[name], rename) for name in columns})

    def _new_id(self, old: str) -> str:
        digest = hashlib.blake2b(old.encode(), key=self._key, digest_size=12).digest()
        return id_from(old[:2], digest)
