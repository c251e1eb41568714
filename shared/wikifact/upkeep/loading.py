"""Loads an archive into a wiki that holds nothing, in one transaction."""

from functools import lru_cache

import psycopg

from wikifact.domain.ids import new_request_id
from wikifact.domain.requests import Verdict
from wikifact.domain.strings import rewritten
from wikifact.errors import Conflict, InvalidInput
from wikifact.safety.secrets import mask
from wikifact.store import page_index, questions, wikis
from wikifact.store.database import Connection
from wikifact.upkeep import store, vacuum
from wikifact.upkeep.archive import Batch, Reader
from wikifact.upkeep.invariants import violations
from wikifact.upkeep.reindex import reindex
from wikifact.upkeep.renaming import Renaming
from wikifact.upkeep.tables import TABLES

# Without these a fact cannot be read. Doctor reports the rest, which must not lock data out.
_ESSENTIAL = ("versions", "history", "evidence", "separation")
_FEW_ROWS = 2_000


def load(db: Connection, name: str, archive: Reader, actor: str) -> tuple[str, int]:
    """Return the request that records the import, and how many ids had to change."""
    request_id = new_request_id()
    try:
        with db.transaction():
            db.execute(store.SQL["one_snapshot"])
            db.execute(store.SQL["for_bulk"])
            wiki_id = _empty_wiki(db, name, archive)
            renaming = Renaming(db, wiki_id)
            for batch in archive.batches():
                renaming.apply(batch.table, batch.rows)
                _store(db, wiki_id, batch)
            db.execute(store.SQL["check_references"])
            if large := archive.counts.total() > _FEW_ROWS:
                # Until then the planner takes the wiki for empty, and compares every pair of rows.
                vacuum.analyse(db, [table.name for table in TABLES if archive.counts[table.label]])
            db.execute(store.SQL["share_turns"], [wiki_id])
            db.execute(store.SQL["drop_repeated_calls"], [wiki_id])
            for broken in violations(db, wiki_id, _ESSENTIAL):
                ids = ", ".join(broken.items[:3])
                raise InvalidInput(f"the archive is damaged: it has {broken.problem} ({ids})")
            reindex(db, wiki_id, request_id)
            page_index.rebuild(db, wiki_id)
            questions.bring_up_to_date(db, wiki_id)
            what = (
                f"imported an archive of {archive.header.wiki}: {archive.counts['facts']:,} facts"
            )
            store.record(db, wiki_id, request_id, "import", actor, Verdict("created", what))
    except psycopg.errors.SerializationFailure:
        raise Conflict(f"{name} was written to during the import; nothing was imported") from None
    except psycopg.IntegrityError as error:
        raise InvalidInput(f"the archive is damaged: {_cause(error)}") from None
    if large:
        vacuum.analyse(db)
    return request_id, renaming.renamed


def _empty_wiki(db: Connection, name: str, archive: Reader) -> int:
    wiki_id = wikis.ensure(db, name).id
    db.execute(store.SQL["adopt"], {"wiki": wiki_id, "created_at": archive.header.created_at})
    db.execute(store.SQL["take_writers_place"], [wiki_id])
    if any(store.has_rows(db, table, wiki_id) for table in TABLES if table.owner == "wiki"):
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
        store.insert(db, batch.table, wiki_id, batch.rows)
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
