"""Export, import and purge. The last two write in the worker's place, behind its fence."""

from contextlib import suppress
from pathlib import Path
from typing import IO

from wikifact import queue
from wikifact.archive import format, load
from wikifact.archive.purge import Eraser, Found, erase, find
from wikifact.context import Context
from wikifact.domain.archives import FACTS_NAMED, Imported, Purge, Purged
from wikifact.domain.ids import new_request_id
from wikifact.domain.requests import Verdict
from wikifact.store import gap_backlog, maintenance, requests, tables, wikis
from wikifact.text.plurals import counted


def export(context: Context, wiki: str, file: IO[bytes]) -> None:
    gap_backlog.settle()
    with context.database.connect(patient=True) as db, tables.one_snapshot(db):
        format.write(db, context.existing(db, wiki, "admin"), file)


def import_archive(context: Context, wiki: str, file: IO[bytes]) -> Imported:
    name = context.allow(wiki, "admin")
    reader = format.Reader(file)
    with context.database.connect(patient=True) as db:
        request_id, renamed = load.load(db, name, reader, context.caller.name)
        wikis.adopt_checkouts(db, name, context.caller.wikis)
        request = requests.view(db, request_id)
    queue.notify(context.redis, name)
    return Imported(wiki=name, rows=reader.counts, renamed=renamed, request=request)


def purge(context: Context, wiki: str, asked: Purge) -> Purged:
    """A request for the worker would have to store the text, so the work is done here."""
    eraser = Eraser(asked.text)
    # The text may be in a search that has just missed.
    gap_backlog.settle()
    with context.database.connect(patient=True) as db:
        home = context.existing(db, wiki, "admin")
        if asked.dry_run:
            return _report(find(db, home.id, eraser))
        request_id = new_request_id()
        with tables.in_writers_place(db, home.id):
            found = erase(db, home.id, eraser, request_id)
            report = _report(found)
            if found.rows:
                what = f"erased a text from {counted(found.rows.total(), 'row')}"
                verdict = Verdict("corrected", what, report.fact_ids)
                tables.record(db, home.id, request_id, "purge", context.caller.name, verdict)
        if found.rows:
            maintenance.vacuum(db)
            report.request = requests.view(db, request_id)
    queue.notify(context.redis, home.name)
    # The logs belong to the whole installation.
    if context.caller.wikis is None:
        report.log_hits = _scrub_logs(context.settings.home / "logs", eraser)
    return report


def _report(found: Found) -> Purged:
    return Purged(
        rows=found.rows, fact_ids=list(found.fact_ids)[:FACTS_NAMED], unbound=found.unbound
    )


def _scrub_logs(folder: Path, eraser: Eraser) -> int | None:
    with suppress(OSError):
        if files := list(folder.glob("*.log*")):
            return sum(map(eraser.scrub_log, files))
    return None
