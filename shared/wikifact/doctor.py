"""What `wikifact doctor` asks of the database."""

from collections.abc import Iterator
from importlib.metadata import version

from wikifact.domain.health import Check
from wikifact.store import tables, vector_indexes, wikis
from wikifact.store.checks import REINDEXING_MENDS, RULES, violations
from wikifact.store.database import Connection, statements
from wikifact.store.maintenance import reindex
from wikifact.store.schema import migrations

_SQL = statements("checks")
_OLDEST_PGVECTOR = (0, 8)
# Before it, a vacuum could damage an HNSW index.
_SOUND_PGVECTOR = (0, 8, 4)
_SLOW_QUEUE_SECONDS = 600


def ok(name: str, detail: str) -> Check:
    return Check(name=name, level="ok", detail=detail)


def warning(name: str, detail: str, mend: str) -> Check:
    return Check(name=name, level="warning", detail=detail, mend=mend)


def failed(name: str, detail: str, mend: str) -> Check:
    return Check(name=name, level="failed", detail=detail, mend=mend)


def of_store(db: Connection, embedding_model: str | None) -> list[Check]:
    """Changes nothing, and so does not migrate either."""
    [server] = db.execute(_SQL["versions"])
    checks = [_server(server["postgres"], server["pgvector"])]
    if not server["durable"]:
        lossy = "fsync or synchronous_commit is off, so a crash can lose acknowledged requests"
        checks.append(warning("durability", lossy, "turn both on in PostgreSQL's settings"))
    checks.append(schema := _schema(db, server["set_up"]))
    if schema.level == "ok":
        checks += [*_queue(db), _vectors(db, embedding_model), *_invariants(db)]
        if _number(server["pgvector"]) < _SOUND_PGVECTOR:
            checks += _vector_indexes(db)
    return checks


def mend_search(db: Connection) -> list[str]:
    """Rebuild the index of each wiki in which it is wrong, and return their names."""
    names = sorted({found.wiki for found in violations(db, rules=REINDEXING_MENDS)})
    for wiki in filter(None, [wikis.find(db, name) for name in names]):
        with tables.in_writers_place(db, wiki.id):
            reindex(db, wiki.id, None)
    return names


def _server(postgres: str, pgvector: str | None) -> Check:
    detail = f"PostgreSQL {postgres.split()[0]}, pgvector {pgvector or 'not enabled yet'}"
    if pgvector and _number(pgvector) < _OLDEST_PGVECTOR:
        mend = "install pgvector 0.8 or later, then run ALTER EXTENSION vector UPDATE"
        return failed("database", detail, mend)
    return ok("database", detail)


def _number(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))


def _vector_indexes(db: Connection) -> list[Check]:
    return [
        failed(
            "vector indexes",
            f"{name} does not find what it holds",
            f"run REINDEX INDEX {name} in psql; pgvector 0.8.4 or later keeps it from recurring",
        )
        for name in vector_indexes.damaged(db)
    ] or [ok("vector indexes", "each finds a sample of what it holds")]


def _schema(db: Connection, set_up: bool) -> Check:
    known = max(migrations())
    held = next(db.execute(_SQL["schema"]))["number"] if set_up else 0
    if held == known:
        return ok("schema", f"{held}, as WikiFact {version('wikifact')} needs")
    if held > known:
        return failed("schema", f"{held}, newer than the {known} known here", "upgrade WikiFact")
    mend = "restart the stack (`wikifact down`, then `wikifact up`), which migrates it"
    return warning("schema", f"{held}, older than {known}, so the store was not checked", mend)


def _queue(db: Connection) -> Iterator[Check]:
    rows = db.execute(_SQL["queue"]).fetchall()
    problems = [
        warning(
            "queue",
            f"{row['name']}: {row['failed']:,} requests were parked as failed",
            f"see why with `wikifact requests --wiki {row['name']} --status failed`, then retry",
        )
        for row in rows
        if row["failed"]
    ] + [
        warning(
            "queue",
            f"{row['name']}: a request has waited for {row['age'] / 60:,.0f} minutes",
            "see to the worker if it is down or paused; otherwise it is working through a backlog",
        )
        for row in rows
        if (row["age"] or 0) > _SLOW_QUEUE_SECONDS
    ]
    yield from problems or [ok("queue", f"{sum(row['waiting'] for row in rows):,} requests wait")]


def _vectors(db: Connection, model: str | None) -> Check:
    [row] = db.execute(_SQL["vectors"], [model])
    if behind := max(row["waiting"], row["of_other_models"]):
        detail = f"{behind:,} texts have no vector of the current model; only keywords find them"
        return warning("vectors", detail, "they are made while the worker and the embedder run")
    return ok("vectors", "every fact has one")


def _invariants(db: Connection) -> list[Check]:
    broken = [
        failed("indexes", f"{row['name']} is invalid", f"run REINDEX INDEX {row['name']} in psql")
        for row in db.execute(_SQL["broken_indexes"])
    ] + [
        failed(
            f"invariant {found.rule}",
            f"{found.wiki}: {found.problem}: {found.count:,} ({', '.join(found.items)})",
            found.mend,
        )
        for found in violations(db)
    ]
    return broken or [ok("invariants", f"all {len(RULES)} hold")]
