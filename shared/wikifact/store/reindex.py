"""Makes a wiki's search index again from its versions and aliases. Vectors are queued."""

from collections.abc import Iterator, Sequence

from psycopg.types.json import Jsonb
from pydantic_core import to_json

from wikifact.search.keywords import index_terms
from wikifact.store.database import Connection, statements

_SQL = statements("reindex")
_FACTS_AT_ONCE = 1_000


def reindex(
    db: Connection, wiki_id: int, request_id: str | None, only: Sequence[str] | None = None
) -> None:
    """Call it in the writer's place. The request, if any, is done once the vectors are made."""
    for ids in _all_facts(db, wiki_id) if only is None else _in_batches(only):
        rows = [
            {**row, "terms": index_terms(wiki_id, row["text"])}
            for row in db.execute(_SQL["take_texts"], {"ids": ids}, prepare=False)
        ]
        values = {"wiki": wiki_id, "request": request_id, "rows": Jsonb(rows, to_json)}
        db.execute(_SQL["add_entries"], values)
    db.execute(_SQL["drop_counts"], [wiki_id])
    db.execute(_SQL["recount"], {"wiki": wiki_id}, prepare=False)


def _all_facts(db: Connection, wiki_id: int) -> Iterator[list[str]]:
    after = 0
    while rows := db.execute(_SQL["next_facts"], [wiki_id, after, _FACTS_AT_ONCE]).fetchall():
        after = rows[-1]["seq"]
        yield [row["id"] for row in rows]


def _in_batches(ids: Sequence[str]) -> Iterator[list[str]]:
    for start in range(0, len(ids), _FACTS_AT_ONCE):
        yield list(ids[start : start + _FACTS_AT_ONCE])
