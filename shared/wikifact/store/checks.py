"""What `wikifact doctor` reads, and the invariants that hold after every commit."""

from collections.abc import Collection

from psycopg.rows import DictRow
from pydantic import BaseModel

from wikifact.store.database import Connection, statements

_SQL = statements("checks")
_INVARIANTS = statements("invariants")
_SHOWN = 10

_RESTORE = "restore a backup with `wikifact restore`; only a bug or an edit in SQL does this"
_RETRACT = "retract each of these facts, and submit it again"
_REINDEX = "run `wikifact doctor --mend`, which rebuilds the search index from the facts"

# Each rule's statement in invariants.sql, what breaking it means, and how to mend that.
RULES = {
    "versions": ("facts whose text or number is not that of their last version", _RESTORE),
    "history": ("facts whose history does not end in their present state", _RESTORE),
    "evidence": ("facts with a hole in their evidence, or evidence for no version", _RESTORE),
    "standing": ("facts whose status disagrees with their doubts, heir or confidence", _RESTORE),
    "rivals": ("facts with an open question that the other side does not list", _RETRACT),
    "questions": ("facts whose open questions are not those that their marks call for", _RESTORE),
    "premises": ("active facts that rest on a retired or reworded premise", _RETRACT),
    "confidence": ("facts that are surer than one of their premises", _RETRACT),
    "cascade": (
        "facts that wait for a re-check, with no request to carry it on",
        "run `wikifact cleanup`; any request resumes the re-check",
    ),
    "separation": ("facts that are linked to a fact of another wiki", _RESTORE),
    "requests": ("requests that are half finished, or done before their parts", _RESTORE),
    "search_index": ("facts whose versions and search entries differ", _REINDEX),
    "vectors": ("facts with no vector and no place in line for one", _REINDEX),
    "keyword_counts": ("keyword counts that differ from the search index", _REINDEX),
}
REINDEXING_MENDS = frozenset(rule for rule, (_, mend) in RULES.items() if mend == _REINDEX)


class Violation(BaseModel, frozen=True):
    rule: str
    wiki: str
    problem: str
    count: int
    # The first few ids.
    items: list[str]
    mend: str


def violations(
    db: Connection, wiki_id: int | None = None, rules: Collection[str] = RULES
) -> list[Violation]:
    """One finding for each rule that a wiki breaks. A rule is one statement, so one snapshot."""
    return [
        Violation(rule=rule, problem=problem, mend=mend, **row)
        for rule, (problem, mend) in RULES.items()
        if rule in rules
        for row in db.execute(
            _INVARIANTS["findings"].replace("{rule}", _INVARIANTS[rule]),
            {"wiki": wiki_id, "shown": _SHOWN},
            prepare=False,
        )
    ]


def server(db: Connection) -> DictRow:
    return next(db.execute(_SQL["versions"]))


def queues(db: Connection) -> list[DictRow]:
    return db.execute(_SQL["queue"]).fetchall()


def lacking_vectors(db: Connection, model: str | None) -> int:
    [row] = db.execute(_SQL["vectors"], [model])
    return int(max(row["waiting"], row["of_other_models"]))


def invalid_indexes(db: Connection) -> list[str]:
    return [row["name"] for row in db.execute(_SQL["broken_indexes"])]
