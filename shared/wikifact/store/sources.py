"""Where facts came from: ingested documents, those queued for pages, and quotes to verify."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.domain.documents import Document, Statement
from wikifact.domain.limits import PAGE_FACTS
from wikifact.domain.verification import Finding, Quote, QuoteList, QuoteListing
from wikifact.store.database import Connection, statements

_SQL = statements("sources")


@dataclass(frozen=True)
class Filed(Statement):
    """A statement with the request that judged it."""

    request_id: str
    # Set when it was seen only on this unmerged branch.
    branch: str | None = None
    # None if an earlier release read it. If it keeps that release's wording: digests of the claims
    # that its passage gives today, which it stands for.
    read_as: str | None = None
    # The document's globs when it was filed, one a line.
    scope: str = ""
    # None unless a caller drew it from the quote. Then the ways in which those lines were unsaid
    # already, such as "not decided".
    drawn: str | None = None


@dataclass(frozen=True)
class Ingested:
    digest: bytes
    observed_at: datetime | None
    statements: list[Filed]


@dataclass(frozen=True)
class QuoteState:
    ref: str
    # Whether finding it at its ref changes no fact.
    sound: bool
    verified_commit: str | None
    verified_commit_at: datetime | None


def text_digest(document: Document) -> bytes:
    return hashlib.sha256(document.text.encode()).digest()


def document_key(wiki_id: int, repo: str | None, name: str) -> dict[str, object]:
    identity = hashlib.sha256(to_json([repo, name])).digest()
    return {"wiki": wiki_id, "identity": identity}


def ingested(db: Connection, wiki_id: int, document: Document) -> Ingested | None:
    row = db.execute(
        _SQL["document"], document_key(wiki_id, document.repo, document.name)
    ).fetchone()
    if row is None:
        return None
    return Ingested(row["digest"], row["observed_at"], [Filed(**s) for s in row["statements"]])


def save_ingested(db: Connection, wiki_id: int, document: Document, now: Ingested) -> None:
    values = {
        "name": document.name,
        "batch": document.batch,
        "digest": now.digest,
        "observed_at": now.observed_at,
        "statements": Jsonb(now.statements, to_json),
    }
    db.execute(_SQL["save_document"], document_key(wiki_id, document.repo, document.name) | values)


def batch(db: Connection, wiki_id: int, label: str) -> frozenset[str]:
    """The names of the documents that were ingested together."""
    return frozenset(row["name"] for row in db.execute(_SQL["batch"], [wiki_id, label]))


def judged(db: Connection, filed: Collection[Filed]) -> dict[str, str | None]:
    """The fact, if any, that each statement's request led to, unless that failed or is undone."""
    rows = db.execute(_SQL["judged"], [[statement.request_id for statement in filed]])
    return {row["id"]: row["fact_id"] for row in rows}


def quotes(db: Connection, wiki_id: int, page: QuoteListing) -> QuoteList:
    """The quotes of the next `limit` facts."""
    values = {"wiki": wiki_id, "after": int(page.cursor or 0), "limit": page.limit}
    facts = db.execute(_SQL["next_facts"], values).fetchall()
    return QuoteList(
        quotes=_quotes(db, wiki_id, [fact["id"] for fact in facts], page.spent),
        next=str(facts[-1]["seq"]) if len(facts) == page.limit else None,
    )


def quotes_of(
    db: Connection, wiki_id: int, paths: Collection[str], fact_ids: Collection[str], spent: bool
) -> QuoteList:
    """Of these facts, of the newest that cite these files, and of what they displaced."""
    values = {"wiki": wiki_id, "paths": list(paths), "ids": list(fact_ids), "limit": PAGE_FACTS}
    picked = [row["id"] for row in db.execute(_SQL["picked_facts"], values, prepare=False)]
    return QuoteList(quotes=_quotes(db, wiki_id, picked, spent))


def _quotes(db: Connection, wiki_id: int, fact_ids: list[str], spent: bool) -> list[Quote]:
    rows = db.execute(_SQL["quotes"], [wiki_id, fact_ids, spent], prepare=False)
    return [Quote(**row) for row in rows]


def quote_states(
    db: Connection, wiki_id: int, fact_ids: Collection[str]
) -> dict[tuple[str, int], QuoteState]:
    """Of each quote that may be checked, by its fact and position."""
    rows = db.execute(_SQL["quote_states"], [wiki_id, list(fact_ids)], prepare=False)
    return {(row.pop("fact_id"), row.pop("position")): QuoteState(**row) for row in rows}


def mark_verified(
    db: Connection, findings: Collection[Finding], commit: str, committed_at: datetime
) -> None:
    values = {
        "facts": [finding.fact_id for finding in findings],
        "positions": [finding.position for finding in findings],
        "commit": commit,
        "at": committed_at,
    }
    db.execute(_SQL["mark_verified"], values, prepare=False)


def mark_found(db: Connection, findings: Collection[Finding], checked_at: datetime) -> None:
    rows = Jsonb(list(findings), partial(to_json, exclude_none=True))
    db.execute(_SQL["mark_found"], {"rows": rows, "at": checked_at}, prepare=False)


@dataclass(frozen=True)
class Queued:
    name: str
    request_id: str
    judged: bool
    # Why its request was refused or failed.
    problem: str | None
    failed_parts: int


def queue_for_pages(db: Connection, wiki_id: int, name: str, request_id: str) -> None:
    db.execute(_SQL["queue_for_pages"], [wiki_id, name, request_id])


def queued_for_pages(db: Connection, wiki_id: int) -> list[Queued]:
    """Oldest first."""
    return [Queued(**row) for row in db.execute(_SQL["queued_for_pages"], [wiki_id])]


def unqueue(db: Connection, wiki_id: int, request_ids: list[str]) -> None:
    """By request, so that a source which was ingested again meanwhile stays."""
    db.execute(_SQL["unqueue"], [wiki_id, request_ids])


def statements_of(db: Connection, wiki_id: int, name: str) -> list[Filed]:
    """From the documents of this name, in whichever repository."""
    return [Filed(**row["statement"]) for row in db.execute(_SQL["statements"], [wiki_id, name])]
