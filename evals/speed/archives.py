"""Times import, export, purge, doctor, backup and restore, and watches their memory.

Run `python -m evals.speed.archives --facts 100000`. Each fact has one quote, and a request
with three trace entries. No embedder runs, so the backup holds no vectors.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO

import psutil
import typer

from wikifact import doctor, service
from wikifact.archive import format
from wikifact.backup import back_up, restore
from wikifact.context import Context
from wikifact.domain.access import OWNER
from wikifact.domain.archives import Purge
from wikifact.store.backup import connected
from wikifact.usecases import archives
from wikifact_evals.measuring import peak_memory, seconds_of
from wikifact_evals.scratch import scratch_settings, with_servers

_THEN = "2026-01-01T00:00:00Z"
_LEAK = "Ottoline Vandersloot"


def _rows(number: int) -> Iterator[tuple[str, dict[str, object]]]:
    fact, request = f"f_{number:012}", f"r_{number:012}"
    owner = _LEAK if number % 1_000 == 0 else f"team {number % 97}"
    text = f"The service svc{number} of {owner} keeps {number % 500} connections in its pool."
    quote = {"kind": "file", "ref": f"svc{number}/pool.py:3", "text": f"POOL = {number % 500}"}
    first = {"fact_id": fact, "version": 1}
    standing: dict[str, object] = {
        "status": "active",
        "source": quote["ref"],
        "confidence": 0.9,
        "checked_at": _THEN,
    }
    standing |= _nulls("reason replaced_by")
    marks = {"doubts": {}, "rivals": [], "merged": False, "rematch": False, "recheck": None}
    counts = {"version": 1, "cleaned_version": 1, "support": 1}
    yield "facts", {"id": fact, "text": text, **standing, **marks, **counts}
    made = {"request_id": request, "created_at": _THEN, "learned_from": None}
    yield "versions", {**first, **made, "text": text, "cause": "created"}
    yield "states", {**first, **standing, "request_id": request, "since": _THEN}
    seen = {"position": 0, "state": "current", "support": 1, "observed_at": _THEN, "anchored": True}
    yield "evidence", {**first, **quote, **seen, **_nulls("repo branch commit now_reads")}
    sent = {"id": request, "kind": "claim", "actor": "local", "background": False}
    sent |= {"payload": {"claim": text, "evidence": [quote]}, "created_at": _THEN}
    ended: dict[str, object] = {
        "status": "done",
        "outcome": "created",
        "fact_ids": [fact],
        "finished_at": _THEN,
    }
    ended |= {"attempts": 0, **_nulls("key_digest parent_id position reason")}
    yield "requests", sent | ended
    for step in ("claim_check", "scope_match", "judge"):
        yield "traces", {"request_id": request, "entry": {"step": step, "shown": {"claim": text}}}


def _nulls(names: str) -> dict[str, None]:
    return dict.fromkeys(names.split())


def _write_archive(file: IO[bytes], facts: int) -> None:
    header = {"format": format.FORMAT, "version": 1, "wiki": "large", "wikifact": "0"}
    file.write(json.dumps(header | {"created_at": _THEN, "exported_at": _THEN}).encode() + b"\n")
    counts: Counter[str] = Counter()
    for wanted in dict(_rows(0)):
        for table, row in (pair for number in range(facts) for pair in _rows(number)):
            if table == wanted:
                file.write(json.dumps({"table": table, "row": row}).encode() + b"\n")
                counts[table] += 1
    file.write(json.dumps({"end": counts}).encode())


def _measure(name: str, work: Callable[[], object], file: IO[bytes] | None = None) -> None:
    if file:
        file.seek(0)
    with peak_memory({"own": psutil.Process()}, every=0.02) as peaks:
        seconds = seconds_of(work)
    size = f", file {file.tell() / 1e6:,.0f} MB" if file else ""
    print(f"{name:<14} {seconds:7.1f} s, peak {peaks['own'] / 1e6:.0f} MB{size}")


def main(facts: int = 100_000) -> None:
    with (
        scratch_settings() as private,
        with_servers(private) as settings,
        tempfile.TemporaryFile() as made,
        tempfile.TemporaryFile() as exported,
        tempfile.TemporaryFile() as backup,
    ):
        assert settings.database_url
        with service.open_database(settings, 2) as database, connected(settings.database_url) as db:
            context = Context(database, service.open_redis(settings), settings).acting_as(OWNER)
            _write_archive(made, facts)
            _measure("import", lambda: archives.import_archive(context, "large", made), made)
            _measure("export", lambda: archives.export(context, "large", exported), exported)
            _measure("doctor", lambda: doctor.of_store(db, None))
            _measure("purge", lambda: archives.purge(context, "large", Purge(text=_LEAK)))
            _measure("backup", lambda: back_up(db, backup), backup)
            _measure("restore", lambda: restore(db, backup, replace=True), backup)
            _measure(
                "import a copy", lambda: archives.import_archive(context, "b", exported), exported
            )


if __name__ == "__main__":
    typer.run(main)
