"""Reads a wiki's statistics, and counts what is served."""

import logging
import threading
from collections import Counter
from dataclasses import dataclass, field
from datetime import date

from wikifact.domain.facts import status_word
from wikifact.domain.fields import now
from wikifact.domain.overview import Activity, Counts, Delivery, Route, Served, Stats
from wikifact.store import facts, wikis
from wikifact.store.database import Connection, Database, statements

log = logging.getLogger(__name__)

_SQL = statements("overview")
_IS_UNCLEAR = statements("facts")["is_unclear"]
_MOST_SERVED = 5
_WRITE_AFTER_SECONDS = 1
# Callers name the wikis and the ids, so what waits through an outage needs a bound.
_MOST_WAITING = 200_000


def counts(db: Connection, wiki_id: int) -> Counts:
    values = {"wiki": wiki_id}
    [row] = db.execute(_SQL["counts"].format(unclear=_IS_UNCLEAR), values, prepare=False)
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
    by_day = db.execute(_SQL["served_by_day"], values, prepare=False)
    served = {(row["route"], row["day"]): row["served"] for row in by_day}
    return Activity(
        days=days,
        outcomes={name: [counted.get((name, day), 0) for day in days] for name, _ in counted},
        cost_usd=[spent.get(day, 0) for day in days],
        served={route: [served.get((route, day), 0) for day in days] for route, _ in served},
    )


def stats(db: Connection, wiki_id: int) -> Stats:
    values = {"wiki": wiki_id, "limit": _MOST_SERVED}
    [totals], by_route, most = (
        db.execute(_SQL[name], values, prepare=False).fetchall()
        for name in ("stats", "served_by_route", "most_served")
    )
    return Stats(
        **totals,
        served=sum(row["served"] for row in by_route),
        tokens=sum(row["tokens"] for row in by_route),
        routes={row["route"]: Served(**row) for row in by_route},
        most_served=sorted(facts.views(db, [row["id"] for row in most]), key=lambda f: -f.served),
    )


@dataclass
class _Sum:
    served: Counter[str] = field(default_factory=Counter)
    tokens: int = 0


class Deliveries:
    """Adds up what was served in memory, so that no search waits for a write."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._adding, self._writing = threading.Lock(), threading.Lock()
        self._waiting: dict[tuple[str, date, Route], _Sum] = {}
        self._size = 0
        self._timer: threading.Timer | None = None

    def add(self, wiki: str, delivery: Delivery) -> None:
        if delivery.fact_ids:
            one = _Sum(Counter(set(delivery.fact_ids)), delivery.tokens)
            self._keep((wiki, now().date(), delivery.route), one)

    def write(self) -> None:
        """On return, earlier deliveries are stored. What cannot be is tried again later."""
        with self._writing:
            with self._adding:
                if self._timer:
                    self._timer.cancel()
                left, self._waiting, self._size, self._timer = self._waiting, {}, 0, None
            try:
                for key in list(left):
                    self._store(*key, left[key])
                    del left[key]
            except Exception as error:
                log.warning("What was served is not counted yet: %s", error)
                for key, one in left.items():
                    self._keep(key, one)

    def _keep(self, key: tuple[str, date, Route], one: _Sum) -> None:
        with self._adding:
            if self._size >= _MOST_WAITING:
                return
            held = self._waiting.setdefault(key, _Sum())
            self._size += sum(fact_id not in held.served for fact_id in one.served)
            held.served.update(one.served)
            held.tokens += one.tokens
            if self._timer is None:
                self._timer = threading.Timer(_WRITE_AFTER_SECONDS, self.write)
                self._timer.daemon = True
                self._timer.start()

    def _store(self, wiki: str, day: date, route: Route, one: _Sum) -> None:
        with self._database.connect() as db:
            if home := wikis.find(db, wiki):
                values = {"wiki": home.id, "day": day, "route": route, "tokens": one.tokens}
                counts = {"ids": list(one.served), "counts": list(one.served.values())}
                db.execute(_SQL["count_served"], values | counts)
