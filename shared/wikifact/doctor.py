"""What `wikifact doctor` asks of the database."""

from collections.abc import Iterator
from importlib.metadata import version

from wikifact.domain.health import Check
from wikifact.store import checks, schema, tables, vector_indexes, wikis
from wikifact.store.database import Connection
from wikifact.store.maintenance import reindex
from wikifact.text.plurals import counted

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
    server = checks.server(db)
    found = [_server(server["postgres"], server["pgvector"])]
    if not server["durable"]:
        lossy = "fsync or synchronous_commit is off, so a crash can lose acknowledged requests"
        found.append(warning("durability", lossy, "turn both on in PostgreSQL's settings"))
    found.append(migrated := _schema(db))
    if migrated.level == "ok":
        found += [*_queue(db), _vectors(db, embedding_model), *_invariants(db)]
        if _number(server["pgvector"]) < _SOUND_PGVECTOR:
            found += _vector_indexes(db)
    return found


def mend_search(db: Connection) -> list[str]:
    """Rebuild the index of each wiki in which it is wrong, and return their names."""
    names = sorted({found.wiki for found in checks.violations(db, rules=checks.REINDEXING_MENDS)})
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


def _schema(db: Connection) -> Check:
    held, known = schema.number(db), max(schema.migrations())
    if held == known:
        return ok("schema", f"{held}, as WikiFact {version('wikifact')} needs")
    if held > known:
        return failed("schema", f"{held}, newer than the {known} known here", "upgrade WikiFact")
    mend = "restart the stack (`wikifact down`, then `wikifact up --detach`), which migrates it"
    return warning("schema", f"{held}, older than {known}, so the store was not checked", mend)


def _queue(db: Connection) -> Iterator[Check]:
    rows = checks.queues(db)
    problems = [
        warning(
            "queue",
            f"{row['name']}: {counted(row['failed'], 'request')} parked as failed",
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
    waiting = sum(row["waiting"] for row in rows)
    yield from problems or [ok("queue", counted(waiting, "request waits", "requests wait"))]


def _vectors(db: Connection, model: str | None) -> Check:
    if behind := checks.lacking_vectors(db, model):
        detail = f"only keywords find {counted(behind, 'text')} with no vector of the current model"
        return warning("vectors", detail, "they are made while the worker and the embedder run")
    return ok("vectors", "every fact has one")


def _invariants(db: Connection) -> list[Check]:
    broken = [
        failed("indexes", f"{name} is invalid", f"run REINDEX INDEX {name} in psql")
        for name in checks.invalid_indexes(db)
    ] + [
        failed(
            f"invariant {found.rule}",
            f"{found.wiki}: {found.problem}: {found.count:,} ({', '.join(found.items)})",
            found.mend,
        )
        for found in checks.violations(db)
    ]
    return broken or [ok("invariants", f"all {len(checks.RULES)} hold")]
