"""What the overseer's views read, and the reopening of failed requests."""

from collections.abc import Collection
from datetime import date

from wikifact.domain.access import WORKER
from wikifact.domain.views import FactView
from wikifact.oversight.models import (
    Activity,
    Browsing,
    Change,
    Counts,
    RequestListing,
    RequestPage,
    RequestSummary,
    Sent,
)
from wikifact.store.database import Connection, statements

_SQL = statements("oversight")
# Statements with optional filters go unprepared: the best plan depends on which are given.


def requests(db: Connection, wiki_id: int, listing: RequestListing) -> RequestPage:
    values = {**listing.model_dump(), "wiki": wiki_id, "worker": WORKER, "limit": listing.limit + 1}
    failed = _SQL["with_failures"] if listing.status == "failed" else _SQL["with_status"]
    statement = _SQL["requests"].format(status=failed, subject=_SQL["subject"])
    rows = db.execute(statement, values, prepare=False).fetchall()
    return RequestPage(
        requests=[RequestSummary(**row) for row in rows[: listing.limit]],
        next=str(rows[-2]["turn"]) if len(rows) > listing.limit else None,
    )


def as_sent(db: Connection, request_id: str) -> Sent:
    [row] = db.execute(_SQL["as_sent"].format(subject=_SQL["subject"]), [request_id])
    return Sent(**row)


def reopen_failed(db: Connection, request_id: str, actor: str) -> bool:
    return db.execute(_SQL["reopen"], {"id": request_id, "actor": actor}).rowcount > 0


def counts(db: Connection, wiki_id: int) -> Counts:
    [row] = db.execute(_SQL["counts"], {"wiki": wiki_id}, prepare=False)
    return Counts(**row)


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
    values = {
        "wiki": wiki_id,
        "statuses": wider.get(asked.status, [asked.status]),
        "source": (asked.source or "").lower(),
        "as_of": asked.as_of,
        "skip": skip,
        "limit": limit,
    }
    statement = _SQL["browse_as_of" if asked.as_of else "browse"]
    return [FactView(**row) for row in db.execute(statement, values, prepare=False)]


def doubted(db: Connection, wiki_id: int, disputed: bool, skip: int, limit: int) -> list[str]:
    values = {"wiki": wiki_id, "skip": skip, "limit": limit}
    rows = db.execute(_SQL["disputed" if disputed else "doubted"], values, prepare=False)
    return [row["id"] for row in rows]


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
