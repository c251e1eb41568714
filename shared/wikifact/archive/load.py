"""Loads an archive into a wiki that holds nothing, in one transaction.

So no row of an archive can point into another wiki either: such a reference leads nowhere.
"""

import hashlib
import re
import secrets
from functools import lru_cache

import psycopg
from pydantic_core import to_json

from wikifact.archive.format import Batch, Reader
from wikifact.domain.fields import rewritten
from wikifact.domain.ids import id_from, new_request_id
from wikifact.domain.requests import Verdict
from wikifact.errors import Conflict, InvalidInput
from wikifact.safety.secrets import mask
from wikifact.store import maintenance, page_index, questions, tables, wikis
from wikifact.store.checks import violations
from wikifact.store.database import Connection
from wikifact.store.maintenance import reindex
from wikifact.store.tables import TABLES, Table, Values
from wikifact.text.plurals import counted

_ID = re.compile(r"[a-z]_[0-9a-z]{12}(?![0-9a-z])", re.IGNORECASE | re.ASCII)
_WITH_IDS = [table for table in TABLES if table.id_prefix]

# Without these a fact cannot be read. Doctor reports the rest, which must not lock data out.
_ESSENTIAL = ("versions", "history", "evidence", "separation")
_FEW_ROWS = 2_000


class Renaming:
    """Use it inside one snapshot, or an id could be taken for one row and free for the next."""

    def __init__(self, db: Connection, wiki_id: int) -> None:
        self._db, self._wiki_id = db, wiki_id
        # A keyed hash stands in for a table of new ids, which would grow with the archive.
        self._key = secrets.token_bytes(16)
        self._promised = tables.promised_ids(db)
        self.renamed = 0

    def apply(self, table: Table, rows: list[Values]) -> None:
        mentioned = set(_ID.findall(to_json(rows).decode().lower()))
        taken = mentioned & self._promised
        for holder in _WITH_IDS:
            if own := [one for one in mentioned if one.startswith(holder.id_prefix)]:
                taken.update(tables.taken(self._db, holder, self._wiki_id, own))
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


def load(db: Connection, name: str, archive: Reader, actor: str) -> tuple[str, int]:
    """Return the request that records the import, and how many ids had to change."""
    request_id = new_request_id()
    try:
        with tables.one_snapshot(db):
            wiki_id = _empty_wiki(db, name, archive)
            renaming = Renaming(db, wiki_id)
            for batch in archive.batches():
                renaming.apply(batch.table, batch.rows)
                _store(db, wiki_id, batch)
            tables.check_references(db)
            if large := archive.counts.total() > _FEW_ROWS:
                # Until then the planner takes the wiki for empty, and compares every pair of rows.
                maintenance.analyse(
                    db, [table.name for table in TABLES if archive.counts[table.label]]
                )
            tables.finish_load(db, wiki_id)
            for broken in violations(db, wiki_id, _ESSENTIAL):
                ids = ", ".join(broken.items[:3])
                raise InvalidInput(f"the archive is damaged: it has {broken.problem} ({ids})")
            reindex(db, wiki_id, request_id)
            page_index.rebuild(db, wiki_id)
            questions.bring_up_to_date(db, wiki_id)
            held = counted(archive.counts["facts"], "fact")
            what = f"imported an archive of {archive.header.wiki}: {held}"
            tables.record(db, wiki_id, request_id, "import", actor, Verdict("created", what))
    except psycopg.errors.SerializationFailure:
        raise Conflict(f"{name} was written to during the import; nothing was imported") from None
    except psycopg.IntegrityError as error:
        raise InvalidInput(f"the archive is damaged: {_cause(error)}") from None
    if large:
        maintenance.analyse(db)
    return request_id, renaming.renamed


def _empty_wiki(db: Connection, name: str, archive: Reader) -> int:
    wiki_id = wikis.ensure(db, name).id
    tables.begin_load(db, wiki_id, archive.header.created_at)
    if any(tables.has_rows(db, table, wiki_id) for table in TABLES if table.owner == "wiki"):
        raise Conflict(
            f"{name} already holds data, and an archive is never merged or written over it;"
            " import it under another name with --wiki, or run `wikifact delete` first"
        )
    return wiki_id


def _store(db: Connection, wiki_id: int, batch: Batch) -> None:
    masked = lru_cache(maxsize=None)(mask)
    columns = batch.table.quoted + batch.table.composed
    for row in batch.rows:
        row.update({name: rewritten(row[name], masked) for name in columns})
    try:
        tables.insert(db, batch.table, wiki_id, batch.rows)
    except (
        psycopg.IntegrityError,
        psycopg.DataError,
        psycopg.errors.ProgramLimitExceeded,
    ) as error:
        place = f"{batch.table.label} from line {batch.first_line:,} on"
        raise InvalidInput(f"the archive's {place} cannot be stored: {_cause(error)}") from None


def _cause(error: psycopg.Error) -> str:
    # Other details quote the whole row.
    keyed = isinstance(error, psycopg.errors.ForeignKeyViolation | psycopg.errors.UniqueViolation)
    return mask((error.diag.message_detail if keyed else error.diag.message_primary) or "")[:300]
