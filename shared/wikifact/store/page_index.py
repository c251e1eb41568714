"""What is derived from pages: their metadata, and the search index."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from psycopg.rows import DictRow

from wikifact.domain.slugs import blob_sha, key
from wikifact.pages.indexing import weighted_terms
from wikifact.pages.metadata import PageMetadata
from wikifact.pages.parsing import Page, parse_page
from wikifact.store import pages
from wikifact.store.database import Connection, statements

_SQL = statements("page_index")
Row = dict[str, Any]


def metadata(db: Connection, wiki_id: int, slugs: list[str] | None = None) -> list[PageMetadata]:
    return _parsed(db.execute(_SQL["cards"], {"wiki": wiki_id, "slugs": slugs}, prepare=False))


def named(db: Connection, wiki_id: int, names: Iterable[str]) -> list[PageMetadata]:
    return _parsed(db.execute(_SQL["named"], [wiki_id, list({key(name) for name in names})]))


def linking(db: Connection, wiki_id: int, keys: Iterable[str]) -> list[PageMetadata]:
    return _parsed(db.execute(_SQL["linking"], [wiki_id, list(keys)]))


def affected(
    db: Connection, wiki_id: int, changing: Collection[PageMetadata]
) -> list[PageMetadata]:
    """The other pages that these link to, that link to these, or that share a name or number."""
    names = {name for meta in changing for name in meta.names}
    values = {
        "wiki": wiki_id,
        "slugs": [meta.slug for meta in changing],
        "names": list(names),
        "keys": list(names | {key(link.target) for meta in changing for link in meta.links}),
        "numbers": [meta.number for meta in changing if meta.number is not None],
    }
    return _parsed(db.execute(_SQL["affected"], values, prepare=False))


def showing(
    db: Connection, wiki_id: int, facts: list[str], collection: str | None, limit: int
) -> list[PageMetadata]:
    values = {"wiki": wiki_id, "facts": facts, "collection": collection and key(collection)}
    return _parsed(db.execute(_SQL["showing"], {**values, "limit": limit})) if facts else []


def in_use(db: Connection, wiki_id: int) -> tuple[int, list[str]]:
    """The next free number, and the collections."""
    [row] = db.execute(_SQL["in_use"], [wiki_id])
    return row["number"], row["collections"]


def matching(
    db: Connection, wiki_id: int, terms: list[str], name: str, collection: str | None, limit: int
) -> list[DictRow]:
    values = {"wiki": wiki_id, "terms": terms, "name": name, "limit": limit}
    values["collection"] = collection and key(collection)
    return db.execute(_SQL["matching"], values).fetchall()


def prepare(wiki_id: int, page: Page) -> Row:
    """The slow part of indexing, to be done before the transaction."""
    meta = page.meta
    terms = [
        {"term": term, "weight": round(weight, 3), "places": places}
        for term, (weight, places) in weighted_terms(page).items()
    ]
    return {
        "wiki": wiki_id,
        "slug": meta.slug,
        "card": meta.model_dump_json(exclude_defaults=True),
        "note": meta.note,
        "collection": meta.collection and key(meta.collection),
        "number": meta.number,
        "names": list(meta.names),
        "links": list({key(link.target) for link in meta.links}),
        "facts": list({fact.text for fact in meta.facts}),
        "terms": json.dumps(terms),
    }


def save(db: Connection, rows: list[Row]) -> None:
    for statement in ("save_card", "drop_terms", "save_terms"):
        db.cursor().executemany(_SQL[statement], rows)


def rebuild(db: Connection, wiki_id: int) -> None:
    """Derive everything again from `pages` and `page_versions`, their shas included."""
    db.execute(_SQL["drop_verdicts"], [wiki_id])
    for stored in pages.every_source(db, wiki_id):
        page = parse_page(stored.slug, stored.source)
        if page.meta.sha != stored.sha:
            db.execute(_SQL["set_sha"], [page.meta.sha, wiki_id, page.slug])
        save(db, [prepare(wiki_id, page)])
    stale = [
        [sha, wiki_id, row["slug"], row["version"]]
        for row in db.cursor().stream(_SQL["versions"], [wiki_id])
        if (sha := blob_sha(row["source"])) != row["sha"]
    ]
    db.cursor().executemany(_SQL["set_version_shas"], stale)


def _parsed(rows: Iterable[DictRow]) -> list[PageMetadata]:
    return [PageMetadata.model_validate(row["card"]) for row in rows]
