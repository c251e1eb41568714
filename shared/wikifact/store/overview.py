"""What the console's lists, counts and graphs read."""

from collections import Counter
from collections.abc import Collection
from datetime import date

from wikifact.domain.access import WORKER
from wikifact.domain.overview import MARKS, Activity, Browsing, Change, Counts, status_word
from wikifact.domain.requests import RequestList, RequestListing, RequestSummary, Sent
from wikifact.domain.views import FactView
from wikifact.store.database import Connection, statements
from wikifact.store.questions import Stored

_SQL = statements("overview")
# Statements with optional filters go unprepared: the best plan depends on which are given.


def requests(db: Connection, wiki_id: int, listing: RequestListing) -> RequestList:
    values = {**listing.model_dump(), "wiki": wiki_id, "worker": WORKER, "limit": listing.limit + 1}
    failed = _SQL["with_failures"] if listing.status == "failed" else _SQL["with_status"]
    statement = _SQL["requests"].format(status=failed, subject=_SQL["subject"])
    rows = db.execute(statement, values, prepare=False).fetchall()
    return RequestList(
        requests=[RequestSummary(**row) for row in rows[: listing.limit]],
        next=str(rows[-2]["turn"]) if len(rows) > listing.limit else None,
    )


def as_sent(db: Connection, request_id: str) -> Sent:
    [row] = db.execute(_SQL["as_sent"].format(subject=_SQL["subject"]), [request_id])
    return Sent(**row)


def subjects(db: Connection, wiki_id: int, request_ids: list[str]) -> dict[str, str | None]:
    rows = db.execute(_SQL["subjects"].format(subject=_SQL["subject"]), [wiki_id, request_ids])
    return {row["id"]: row["subject"] for row in rows}


def reopen_failed(db: Connection, request_id: str, actor: str) -> bool:
    return db.execute(_SQL["reopen"], {"id": request_id, "actor": actor}).rowcount > 0


def counts(db: Connection, wiki_id: int) -> Counts:
    values = {"wiki": wiki_id}
    [row] = db.execute(_SQL["counts"].format(unclear=_SQL["is_unclear"]), values, prepare=False)
    marked: Counter[str] = Counter()
    for group in db.execute(_SQL["doubted_by_reason"], values, prepare=False):
        marked[status_word("doubted", group["start"])] += group["facts"]
    by_kind = db.execute(_SQL["questions_by_kind"], values, prepare=False)
    return Counts(**row, marked=marked, questions={one["kind"]: one["open"] for one in by_kind})


def activity(db: Connection, wiki_id: int, days: list[date]) -> Activity:
    values = {"wiki": wiki_id, "since": days[0]}
    found = db.execute(_SQL["outcomes"], values, prepare=False)
    counted = {(row["outcome"], row["day"]): row["requests"] for row in found}
    spent = {row["day"]: row["dollars"] for row in db.execute(_SQL["cost"], values, prepare=False)}
    return Activity(
        days=days,
        outcomes={name: [counted.get((name, day), 0) for day in days] for name, _ in counted},
        cost_usd=[spent.get(day, 0) for day in days],
    )


def latest_changes(db: Connection, wiki_id: int, limit: int) -> list[Change]:
    statement = _SQL["changes"].format(states=_SQL["latest_states"])
    return [Change(**row) for row in db.execute(statement, {"wiki": wiki_id, "limit": limit})]


def history(db: Connection, fact_id: str, limit: int) -> list[Change]:
    statement = _SQL["changes"].format(states=_SQL["states_of_fact"])
    return [Change(**row) for row in db.execute(statement, {"fact": fact_id, "limit": limit})]


def browse(db: Connection, wiki_id: int, asked: Browsing, skip: int, limit: int) -> list[FactView]:
    wider = {"live": ["active", "doubted"], "all": ["active", "doubted", "retired"]}
    starts = [start for mark in MARKS if mark == asked.status for start in MARKS[mark]]
    values = {
        "wiki": wiki_id,
        "statuses": ["doubted"] if starts else wider.get(asked.status, [asked.status]),
        "starts": starts or None,
        "source": (asked.source or "").lower(),
        "as_of": asked.as_of,
        "skip": skip,
        "limit": limit,
    }
    statement = _SQL["browse_as_of" if asked.as_of else "browse"]
    return [FactView(**row) for row in db.execute(statement, values, prepare=False)]


def unclear(db: Connection, wiki_id: int, skip: int, limit: int) -> list[FactView]:
    values = {"wiki": wiki_id, "skip": skip, "limit": limit}
    statement = _SQL["unclear"].format(unclear=_SQL["is_unclear"])
    return [FactView(**row) for row in db.execute(statement, values, prepare=False)]


def questions_about(db: Connection, wiki_id: int, fact_ids: list[str], limit: int) -> list[Stored]:
    values = {"wiki": wiki_id, "ids": fact_ids, "limit": limit}
    rows = db.execute(_SQL["questions_about"], values, prepare=False)
    return [Stored(row["id"], row["kind"], row["fact_ids"], is_open=True) for row in rows]


def neighbours(
    db: Connection, above: list[str], below: list[str], known: Collection[str], limit: int
) -> list[tuple[str, bool]]:
    """The premises of `above`, marked True, and then the dependents of `below`."""
    values = {"above": above, "below": below, "known": list(known), "limit": limit}
    return [(row["id"], row["is_premise"]) for row in db.execute(_SQL["neighbours"], values)]


def views(db: Connection, ids: Collection[str]) -> list[FactView]:
    return [FactView(**row) for row in db.execute(_SQL["views"], [list(ids)])]


def links(db: Connection, ids: Collection[str]) -> list[tuple[str, str]]:
    rows = db.execute(_SQL["links"], {"ids": list(ids)})
    return [(row["premise_id"], row["fact_id"]) for row in rows]
