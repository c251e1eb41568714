"""Stored questions. Which are open follows from the facts; see the view `due_questions`."""

import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from psycopg.rows import DictRow
from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.domain.questions import (
    CHOICES,
    OWN_QUESTIONS,
    Choice,
    Question,
    QuestionKind,
    QuestionList,
    QuestionListing,
    posed,
)
from wikifact.store import facts
from wikifact.store.database import Connection, statements

_SQL = statements("questions")
# A cursor's lower digits are a question's number, and the rest how often its fact was served.
_NUMBERS = 10**12


@dataclass(frozen=True)
class Stored:
    id: str
    kind: QuestionKind
    fact_ids: list[str]
    is_open: bool


def bring_up_to_date(db: Connection, wiki_id: int, fact_ids: list[str] | None = None) -> None:
    """Close and open the questions of these facts, or of all. Call it where the facts are saved."""
    chosen = _SQL["of_wiki" if fact_ids is None else "of_facts"]
    if fact_ids is not None:
        fact_ids = [row["id"] for row in db.execute(_SQL["concerned"], {"ids": fact_ids})]
    for step in ("close", "open"):
        db.execute(_SQL[step].format(chosen=chosen), {"wiki": wiki_id, "ids": fact_ids})


def ask_anew(db: Connection, fact_ids: list[str]) -> None:
    """Close the `changed` questions of facts that are being saved, which opens new ones."""
    if fact_ids:
        db.execute(_SQL["close_changed"], [fact_ids])


def page(db: Connection, wiki_id: int, listing: QuestionListing) -> QuestionList:
    paths = [posixpath.normpath(path.replace("\\", "/")) for path in listing.path]
    served, after = divmod(int(listing.cursor or 0), _NUMBERS)
    values = {
        "wiki": wiki_id,
        "status": "answered" if listing.answered else "open",
        "kind": listing.kind,
        "paths": [] if "." in paths else paths,
        "conversation": listing.conversation,
        "first": not after,
        "served": served,
        "after": after,
        "limit": listing.limit + 1,
    }
    # Unprepared, since the best plan depends on which filters are given.
    rows, [total] = (
        db.execute(_SQL[name].format(matching=_SQL["matching"]), values, prepare=False).fetchall()
        for name in ("page", "count")
    )
    everyones = total
    if listing.conversation:
        counting = _SQL["count"].format(matching=_SQL["matching"])
        [everyones] = db.execute(counting, values | {"conversation": None}, prepare=False)
    shown = rows[: listing.limit]
    return QuestionList(
        questions=list(map(_answered, shown)) if listing.answered else _posed(db, wiki_id, shown),
        next=str(shown[-1]["served"] * _NUMBERS + shown[-1]["seq"]) if shown != rows else None,
        open=total["count"],
        for_others=everyones["count"] - total["count"],
    )


def raised_by(db: Connection, wiki_id: int, fact_ids: list[str]) -> list[Question]:
    rows = db.execute(_SQL["raised_by"], {"ids": fact_ids, "limit": OWN_QUESTIONS}).fetchall()
    return _posed(db, wiki_id, rows[::-1])


def kept_beside(db: Connection, fact_ids: list[str]) -> set[str]:
    """The facts of which a reader said that they and one of these are both true, as they stand."""
    return {row["id"] for row in db.execute(_SQL["kept_beside"], {"ids": fact_ids})}


def find(db: Connection, wiki_id: int, ids: Collection[str]) -> dict[str, Stored]:
    return {
        row["id"]: Stored(row["id"], row["kind"], _fact_ids(row), row["status"] == "open")
        for row in db.execute(_SQL["by_ids"], [wiki_id, list(ids)])
    }


def answer(db: Connection, shown: Question, choice: Choice, by: str, request_id: str) -> None:
    kept = shown.model_dump(exclude={"choices"}, exclude_defaults=True)
    values = {"id": shown.id, "choice": choice, "by": by, "request": request_id}
    db.execute(_SQL["answer"], {**values, "shown": Jsonb(kept, to_json)})


def _fact_ids(row: DictRow) -> list[str]:
    return [row["fact_id"], *filter(None, [row["other_id"]])]


def _posed(db: Connection, wiki_id: int, rows: Sequence[DictRow]) -> list[Question]:
    if not rows:
        return []
    asked = facts.load(db, wiki_id, {fact_id for row in rows for fact_id in _fact_ids(row)})
    rested_on = {premise for fact in asked for premise in fact.premises}
    held = {fact.id: fact for fact in asked + facts.load(db, wiki_id, rested_on)}
    found = []
    for row in rows:
        about = [held[fact_id] for fact_id in _fact_ids(row)]
        found.append(posed(row["id"], row["kind"], about, [held[p] for p in about[-1].premises]))
    return found


def _answered(row: DictRow) -> Question:
    given = {name: row[name] for name in ("choice", "answered_by")}
    return Question(**row["shown"], **given, choices=list(CHOICES[row["kind"]]))


def about(db: Connection, wiki_id: int, fact_ids: list[str], limit: int) -> list[Stored]:
    values = {"wiki": wiki_id, "ids": fact_ids, "limit": limit}
    rows = db.execute(_SQL["questions_about"], values, prepare=False)
    return [Stored(row["id"], row["kind"], row["fact_ids"], is_open=True) for row in rows]
