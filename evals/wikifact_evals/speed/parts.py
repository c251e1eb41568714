"""Measures of search's parts: the vector side's recall, and the floor under a whole search."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np
from mcp.shared.exceptions import MCPError
from numpy.typing import NDArray
from psycopg import sql

from wikifact.embedding import Embedding
from wikifact.own_gateway import Gateway
from wikifact.search import candidates, hybrid, keywords
from wikifact.store import vector_indexes, wikis
from wikifact.store.database import Connection
from wikifact_embedder.models import Model
from wikifact_evals.speed.figures import Figure, percentile
from wikifact_evals.speed.loading import wiki_name
from wikifact_evals.speed.searching import WARM_UP, connect

T = TypeVar("T")
_NEAREST = 10
_ROUNDING = 1e-5
# In no fact, so that the keyword side adds nothing to the vector side's candidates.
_NO_KEYWORD = "zzyzx"
_VECTOR_QUERY = """SELECT entry_id FROM vectors WHERE wiki_id = {0} AND model = {1}
ORDER BY embedding::halfvec({2}) <=> %s::halfvec LIMIT 10"""
_KEYWORD_QUERY = "SELECT id FROM entries WHERE terms @> %s::bigint[] ORDER BY id DESC LIMIT 10"


def recall(
    db: Connection, model: str, stored: NDArray[np.float32], asked: NDArray[np.float32]
) -> Figure:
    """The share of an exact scan's nearest ten that a search's candidates hold. Ties count."""
    wiki, found = wikis.ensure(db, wiki_name(len(stored))), 0
    for query in asked:
        tenth = np.partition(stored @ query, -_NEAREST)[-_NEAREST]
        vector = Embedding(model, query.tolist())
        near = candidates.fetch(db, wiki, _NO_KEYWORD, vector, "live", None, hybrid.POOL)
        found += min(sum((c.similarity or 0) >= tenth - _ROUNDING for c in near), _NEAREST)
    name = f"{len(stored):,} facts: vector recall@{_NEAREST}"
    return Figure(name=name, value=found / (_NEAREST * len(asked)), at_least=0.97)


def floor(
    db: Connection, encoder: Model, model: str, size: int, queries: list[str]
) -> Iterator[Figure]:
    wiki = wikis.ensure(db, wiki_name(size))
    vectors = [Embedding(model, row.tolist()) for row in encoder.run("query", queries, None)]
    nearest = sql.SQL(_VECTOR_QUERY).format(
        wiki.id, model.replace("%", "%%"), vectors[0].dimensions
    )
    terms = [keywords.weigh(db, wiki, query).terms or None for query in queries]
    yield _median("one query embedding", queries, lambda text: encoder.run("query", [text], None))
    with db.transaction():
        width = str(vector_indexes.search_width(size))
        db.execute("SELECT set_config('hnsw.ef_search', %s, true)", [width])
        literals = [vector.literal for vector in vectors]
        yield _median("one vector query", literals, lambda v: db.execute(nearest, [v]).fetchall())
    yield _median("one keyword query", terms, lambda t: db.execute(_KEYWORD_QUERY, [t]).fetchall())


async def empty_call(gateway: Gateway, count: int) -> Figure:
    """A call to a tool that does not exist goes through the client, the gateway and sign-in."""
    seconds = []
    async with connect(gateway) as client:
        for _ in range(WARM_UP + count):
            started = time.perf_counter()
            with suppress(MCPError):
                await client.call_tool("nothing", {})
            seconds.append(time.perf_counter() - started)
    return percentile("Floor: one empty MCP call", seconds[WARM_UP:], 50)


def _median(name: str, inputs: Sequence[T], work: Callable[[T], object]) -> Figure:
    seconds = []
    for given in inputs:
        started = time.perf_counter()
        work(given)
        seconds.append(time.perf_counter() - started)
    return percentile(f"Floor: {name}", seconds, 50)
