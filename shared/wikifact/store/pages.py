"""Pages and their versions."""

from collections.abc import Collection, Iterator, Mapping

from psycopg.rows import DictRow

from wikifact.domain.pages import (
    Edit,
    PageList,
    PageListing,
    PageSource,
    PageSources,
    PageSummary,
    PageVersion,
    ShownFact,
)
from wikifact.domain.requests import Request
from wikifact.domain.slugs import blob_sha, key
from wikifact.pages.parsing import Page
from wikifact.store.database import Connection, statements

_SQL = statements("pages")
_SOURCES_AT_ONCE = 100
_VERSIONS_LISTED = 1_000
_SLUGS_COMPARED = 2_000


def sources(db: Connection, wiki_id: int, slugs: Collection[str]) -> dict[str, str]:
    return {r["slug"]: r["source"] for r in db.execute(_SQL["sources"], [wiki_id, list(slugs)])}


def some_sources(db: Connection, wiki_id: int, after: str | None) -> PageSources:
    rows = db.execute(_SQL["some_sources"], [wiki_id, after or "", _SOURCES_AT_ONCE]).fetchall()
    more = len(rows) == _SOURCES_AT_ONCE
    return PageSources(
        pages=[PageSource(**r) for r in rows], next=rows[-1]["slug"] if more else None
    )


def every_source(db: Connection, wiki_id: int) -> Iterator[PageSource]:
    """Working notes too."""
    after: str | None = ""
    while after is not None:
        batch = some_sources(db, wiki_id, after)
        yield from batch.pages
        after = batch.next


def slugs(db: Connection, wiki_id: int) -> list[str]:
    return [row["slug"] for row in db.execute(_SQL["slugs"], [wiki_id, _SLUGS_COMPARED])]


def listing(db: Connection, wiki_id: int, asked: PageListing) -> PageList:
    start = int(asked.cursor or 0)
    values = {
        "wiki": wiki_id,
        "notes": asked.notes,
        "collection": asked.collection and key(asked.collection),
        "limit": asked.limit + 1,
        "start": start,
    }
    rows = db.execute(_SQL["listing"], values).fetchall()
    return PageList(
        pages=[PageSummary(**row.pop("card"), **row) for row in rows[: asked.limit]],
        next=str(start + asked.limit) if len(rows) > asked.limit else None,
    )


def version(db: Connection, wiki_id: int, slug: str, number: int | None) -> DictRow | None:
    """With no number, the page as it stands."""
    values = {"wiki": wiki_id, "slug": slug, "version": number}
    return db.execute(_SQL["version" if number else "current"], values).fetchone()


def history(db: Connection, wiki_id: int, slug: str) -> list[PageVersion]:
    """Newest first."""
    return [
        PageVersion(**r) for r in db.execute(_SQL["history"], [wiki_id, slug, _VERSIONS_LISTED])
    ]


def shown_facts(db: Connection, wiki_id: int, ids: Collection[str]) -> dict[str, ShownFact]:
    """Those that exist, and the facts that any of them were merged into."""
    rows = db.execute(_SQL["shown_facts"], {"wiki": wiki_id, "ids": list(ids)}) if ids else ()
    return {row["id"]: ShownFact(**row) for row in rows}


def still_are(db: Connection, wiki_id: int, slugs: list[str], read: Mapping[str, str]) -> bool:
    """Whether these pages have the sources that were read, and the rest are still missing."""
    now = {row["slug"]: row["sha"] for row in db.execute(_SQL["shas"], [wiki_id, slugs])}
    return now == {slug: blob_sha(source) for slug, source in read.items()}


def save(
    db: Connection, wiki_id: int, after: Mapping[str, Page | None], edit: Edit, request: Request
) -> None:
    """Call inside the writer's transaction."""
    shared = {"wiki": wiki_id, "title": edit.title, "summary": edit.summary}
    shared |= {"actor": request.actor, "request": request.id}
    rows = [
        {**shared, "slug": slug, "source": page and page.source, "sha": page and page.meta.sha}
        for slug, page in after.items()
    ]
    db.cursor().executemany(_SQL["save"], rows)


def drop_payload(db: Connection, request_id: str) -> None:
    db.execute(_SQL["drop_payload"], [request_id])
