"""The counts and the daily figures of the console's overview."""

from collections import Counter
from datetime import date

from wikifact.domain.facts import status_word
from wikifact.domain.overview import Activity, Counts
from wikifact.store.database import Connection, statements

_SQL = statements("overview")
_IS_UNCLEAR = statements("facts")["is_unclear"]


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
    return Activity(
        days=days,
        outcomes={name: [counted.get((name, day), 0) for day in days] for name, _ in counted},
        cost_usd=[spent.get(day, 0) for day in days],
    )
