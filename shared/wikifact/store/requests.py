"""Requests: the durable queue, and the record of each judgment."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.domain.access import WORKER
from wikifact.domain.commands import Command, read
from wikifact.domain.ids import new_request_id
from wikifact.domain.masks import CANNOT_COMPARE, Masked
from wikifact.domain.requests import (
    BACKGROUND,
    Listed,
    Outcome,
    Part,
    Request,
    RequestKind,
    RequestList,
    RequestListing,
    RequestSummary,
    Sent,
    Verdict,
)
from wikifact.domain.trace import ModelCall, TraceEntry
from wikifact.domain.views import RequestView, WordingChange
from wikifact.errors import Conflict
from wikifact.store import questions
from wikifact.store.database import Connection, statements

_SQL = statements("requests")
# Statements with optional filters go unprepared: the best plan depends on which are given.
_TRACE_SHOWN = _CHANGES_SHOWN = 200
# A request of more parts than this lets others go between them.
PARTS_IN_A_ROW = 4


def file(
    db: Connection,
    wiki_id: int,
    command: Command,
    key: str | None = None,
    fact_ids: Sequence[str] = (),
    actor: str = WORKER,
    background: bool | None = None,
    masked: Sequence[Masked] = (),
) -> str:
    """Queue a request and return its id, or that of the earlier one with the same key."""
    values = {
        "id": new_request_id(),
        "wiki": wiki_id,
        "kind": command.kind,
        "payload": Jsonb(command.payload()),
        "key": _digest(key),
        "background": command.kind in BACKGROUND if background is None else background,
        "actor": actor,
        "fact_ids": list(fact_ids),
        "masked": Jsonb(masked, to_json),
    }
    if filed := db.execute(_SQL["file"], values).fetchone():
        return str(filed["id"])
    [earlier] = db.execute(_SQL["by_key"], values)
    if not earlier["same"]:
        raise Conflict(f"this key was used by {earlier['id']}, a different request; use a new key")
    if any(secret.field == "claim" for secret in masked):
        raise Conflict(
            f"this key was used by {earlier['id']}, and {CANNOT_COMPARE}; if this is a retry, that"
            " request holds it, and otherwise use a new key"
        )
    return str(earlier["id"])


def file_in_parts(
    db: Connection,
    wiki_id: int,
    command: Command,
    parts: Iterable[Part],
    fact_ids: Sequence[str],
    actor: str,
) -> str:
    """Queue a request that is too large for one commit. It waits behind claims."""
    with db.transaction():
        db.execute(_SQL["only_inserting"])
        request_id = file(db, wiki_id, command, None, fact_ids, actor)
        to_background(db, request_id)
        _add_parts(db, request_id, parts)
    return request_id


def to_background(db: Connection, request_id: str) -> None:
    """It waits behind claims from now on, and so do the parts that it is given."""
    db.execute(_SQL["to_background"], [request_id])


def _add_parts(db: Connection, request_id: str, parts: Iterable[Part]) -> None:
    for position, part in enumerate(parts):
        child = {"id": part.id, "kind": part.command.kind, "payload": Jsonb(part.command.payload())}
        db.execute(_SQL["add_part"], {**child, "parent": request_id, "position": position})


def failed_parts(db: Connection, parent_id: str) -> list[str]:
    return [row["id"] for row in db.execute(_SQL["failed_parts"], [parent_id])]


def _digest(key: str | None) -> bytes | None:
    return hashlib.sha256(key.encode()).digest() if key else None


def queue_is_full(
    db: Connection, wiki_id: int, kind: RequestKind, key: str | None, limit: int
) -> bool:
    """A retry of a request that is already stored needs no room."""
    values = {"wiki": wiki_id, "background": kind in BACKGROUND, "key": _digest(key)}
    [row] = db.execute(_SQL["queue_is_full"], {**values, "limit": limit})
    return bool(row["is_full"])


def home(db: Connection, request_id: str) -> tuple[str, bool] | None:
    """The name of the request's wiki, and whether the request has finished."""
    row = db.execute(_SQL["home"], [request_id]).fetchone()
    return (row["name"], row["finished"]) if row else None


def view(db: Connection, request_id: str) -> RequestView:
    *parts, row = db.execute(_SQL["view"], {"id": request_id, "shown": _TRACE_SHOWN})
    row["cost_usd"] += sum(part["cost_usd"] for part in parts)
    row["nearest"] = list(dict.fromkeys(id_ for one in (row, *parts) for id_ in one["nearest"]))
    found = RequestView(**row, parts=[RequestView(**part, parts=[]) for part in parts])
    if found.outcome or found.kind == "cleanup":
        _add_changes(db, found)
    if found.outcome and found.kind == "claim":
        claimed = [fact_id for one in found.parts or [found] for fact_id in one.fact_ids[:1]]
        found.questions = questions.raised_by(db, row["wiki_id"], claimed)
    return found


def _add_changes(db: Connection, request: RequestView) -> None:
    """Each part gets its own, and the request the sum of them all."""
    family = {one.id: one for one in (request, *request.parts)}
    whole: dict[str, WordingChange] = {}
    for row in db.execute(_SQL["changes"], {"ids": list(family), "shown": _CHANGES_SHOWN}):
        change = WordingChange(**row)
        family[row["request_id"]].changes.append(change)
        whole.setdefault(change.fact_id, change.model_copy()).after = change.after
    request.changes = [change for change in whole.values() if change.before != change.after]


def outcomes_of_parts(db: Connection, parent_id: str) -> Counter[Outcome]:
    return Counter(row["outcome"] for row in db.execute(_SQL["outcomes_of_parts"], [parent_id]))


def next_open(db: Connection, wiki_id: int) -> Request | None:
    row = db.execute(_SQL["next"], [wiki_id]).fetchone()
    return Request(**row) if row else None


def next_claims(db: Connection, wiki_id: int, limit: int) -> list[Request]:
    """The undecided claims among the next requests."""
    return [Request(**row) for row in db.execute(_SQL["next_claims"], [wiki_id, limit])]


def command(db: Connection, request: Request) -> Command:
    """Raises Unreadable."""
    [row] = db.execute(_SQL["payload"], [request.id])
    return read(request.kind, row["payload"])


def named_by(db: Connection, request_id: str) -> tuple[str | None, bool]:
    """The fact that a claim was sent to correct or retract, and whether to retract."""
    row = db.execute(_SQL["named_by"], [request_id]).fetchone()
    return (row["fact_id"], row["retracts"]) if row else (None, False)


def facts_of_parts(db: Connection, parent_id: str) -> list[str]:
    return [row["fact_id"] for row in db.execute(_SQL["facts_of_parts"], [parent_id])]


def begin(db: Connection, request_id: str) -> None:
    db.execute(_SQL["begin"], [request_id])


def postpone(db: Connection, request_id: str, reason: str) -> None:
    """Put the request back in line without counting the attempt against it."""
    db.execute(_SQL["postpone"], {"id": request_id, "reason": reason})


def fail(db: Connection, request_id: str, reason: str) -> None:
    db.execute(_SQL["fail"], {"id": request_id, "reason": reason})


def advance(
    db: Connection,
    request_id: str,
    trace: Sequence[TraceEntry],
    verdict: Verdict | None,
    progress: int | None,
    done: bool,
) -> None:
    values = {
        "id": request_id,
        "outcome": verdict and verdict.outcome,
        "reason": verdict and verdict.reason,
        "fact_ids": verdict and verdict.fact_ids,
        "nearest": verdict.nearest if verdict and verdict.nearest else None,
        "progress": progress,
        "done": done,
    }
    db.execute(_SQL["advance"], values)
    if trace:
        db.execute(_SQL["add_trace"], [request_id, Jsonb(trace, to_json)])
    _add_parts(db, request_id, verdict.parts if verdict else [])
    if done:
        db.execute(_SQL["give_way"], {"id": request_id, "few": PARTS_IN_A_ROW})


def charge(db: Connection, request_id: str, call: ModelCall) -> None:
    db.execute(_SQL["charge"], {"request": request_id, **call.model_dump()})


def spent_today(db: Connection) -> float:
    [row] = db.execute(_SQL["spent_today"])
    return float(row["dollars"])


def totals(db: Connection) -> list[tuple[str, str, int]]:
    """How many requests have each status and outcome."""
    return [(r["status"], r["outcome"], r["requests"]) for r in db.execute(_SQL["totals"])]


def listing(db: Connection, wiki_id: int, listing: RequestListing) -> RequestList:
    values = {**listing.model_dump(), "wiki": wiki_id, "worker": WORKER, "limit": listing.limit + 1}
    failed = _SQL["with_failures"] if listing.status == "failed" else _SQL["with_status"]
    statement = _SQL["listing"].format(status=failed, subject=_SQL["subject"])
    rows = db.execute(statement, values, prepare=False).fetchall()
    return RequestList(
        requests=[RequestSummary(**row) for row in rows[: listing.limit]],
        next=str(rows[-2]["turn"]) if len(rows) > listing.limit else None,
    )


def listed(db: Connection, request_ids: list[str]) -> dict[str, Listed]:
    """A part is in no listing, and a user may never have seen its id."""
    return {row["asked"]: Listed(**row) for row in db.execute(_SQL["listed"], [request_ids])}


def as_sent(db: Connection, request_id: str) -> Sent:
    [row] = db.execute(_SQL["as_sent"].format(subject=_SQL["subject"]), [request_id])
    return Sent(**row)


def subjects(db: Connection, wiki_id: int, request_ids: list[str]) -> dict[str, str | None]:
    rows = db.execute(_SQL["subjects"].format(subject=_SQL["subject"]), [wiki_id, request_ids])
    return {row["id"]: row["subject"] for row in rows}


def reopen_failed(db: Connection, request_id: str, actor: str) -> bool:
    return db.execute(_SQL["reopen"], {"id": request_id, "actor": actor}).rowcount > 0
