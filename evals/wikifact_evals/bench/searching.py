"""The measures of search: over MCP, beside mem0, in a crowd, while judging, and part by part.

One client of the MCP SDK calls `search` over HTTP with a token, for five hits, with gaps logged.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, TypeVar

import httpx2
import mcp
import numpy as np
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from numpy.typing import NDArray
from pgvector import Vector
from psycopg import sql
from pydantic import BaseModel, computed_field

from wikifact.client import Client
from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Submission
from wikifact.embedding import Embedding
from wikifact.errors import Unavailable
from wikifact.own_gateway import Gateway
from wikifact.search import hybrid
from wikifact.store import candidates, vector_indexes, wikis
from wikifact.store.database import Connection
from wikifact_embedder.models import Model
from wikifact_evals.bench import corpus
from wikifact_evals.bench.corpus import Corpus, wiki_name
from wikifact_evals.bench.mem0_baseline import Mem0
from wikifact_evals.measuring import seconds_of

WARM_UP = 40
_BLOCK = 20
# Our gaps are written, and torch's threads spin, after a call. Neither may slow the other system.
_PAUSE_SECONDS = 0.25
_CALL_SECONDS = 30
# The sizes that the targets are stated for.
_BASE, _LARGE = 10_000, 100_000

T = TypeVar("T")
_NEAREST = 10
_ROUNDING = 1e-5
# In no fact, so that the keyword side adds nothing to the vector side's candidates.
_NO_KEYWORD = "zzyzx"
_VECTOR_QUERY = """SELECT entry_id FROM vectors WHERE wiki_id = {0} AND model = {1}
ORDER BY embedding::halfvec({2}) <=> %s::vector::halfvec LIMIT 10"""
_KEYWORD_QUERY = "SELECT id FROM entries WHERE terms @> %s::bigint[] ORDER BY id DESC LIMIT 10"


class Figure(BaseModel):
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def met(self) -> bool | None:
        if self.at_most is not None:
            return self.value <= self.at_most
        return None if self.at_least is None else self.value >= self.at_least

    def text(self) -> str:
        digits = 0 if self.value.is_integer() else 2 if self.unit else 3
        line = f"{self.name:<58}{self.value:>10,.{digits}f} {self.unit:<4}"
        if self.met is None:
            return line.rstrip()
        target = f"≥ {self.at_least:g}" if self.at_most is None else f"≤ {self.at_most:g}"
        return f"{line} target {target:<7}{'met' if self.met else 'MISSED'}"


class Report(BaseModel):
    machine: str
    figures: list[Figure] = []
    notes: list[str] = []

    def text(self) -> str:
        return "\n".join([self.machine, *(figure.text() for figure in self.figures), *self.notes])


def percentile(name: str, seconds: Sequence[float], rank: int) -> Figure:
    milliseconds = 1_000 * float(np.percentile(seconds, rank))
    return Figure(name=f"{name}, p{rank}", value=milliseconds, unit="ms")


def ratio(name: str, one: Figure, other: Figure, at_most: float | None) -> Figure:
    return Figure(name=name, value=one.value / other.value, unit="×", at_most=at_most)


async def timed(client: mcp.Client, size: int, query: str) -> float:
    started = time.perf_counter()
    result = await client.call_tool("search", {"wiki": wiki_name(size), "query": query})
    seconds = time.perf_counter() - started
    text = "".join(block.text for block in result.content if block.type == "text")
    # An answer without its vector is quick, and is not the search that is being measured.
    if result.is_error or not text.startswith(("[", "No facts")):
        raise Unavailable(f"a search failed: {text[:200]}")
    return seconds


def connect(gateway: Gateway) -> AbstractAsyncContextManager[mcp.Client]:
    return over_http(gateway, read_timeout_seconds=_CALL_SECONDS)


async def latency(
    gateway: Gateway, facts: Corpus, sizes: list[int], count: int, mem0: Mem0 | None
) -> list[Figure]:
    """Sizes and systems take turns in blocks, so that all meet the same noise."""
    asked = {size: facts.queries(size, WARM_UP + count) for size in sizes}
    ours: dict[int, list[float]] = defaultdict(list)
    theirs: dict[int, list[float]] = defaultdict(list)
    async with connect(gateway) as client:
        for start in range(0, WARM_UP + count, _BLOCK):
            for size in sizes:
                block = asked[size][start : start + _BLOCK]
                ours[size] += [await timed(client, size, query) for query in block]
                if mem0:
                    await asyncio.sleep(_PAUSE_SECONDS)
                    theirs[size] += mem0.timed(size, block)
                    await asyncio.sleep(_PAUSE_SECONDS)
    figures, medians = [], {}
    for size in sizes:
        at = f"{size:,} facts"
        own = [percentile(f"{at}: search over MCP", ours[size][WARM_UP:], p) for p in (50, 95)]
        figures += own
        medians[size] = own[0]
        if mem0:
            its = [
                percentile(f"{at}: mem0 in-process", theirs[size][WARM_UP:], p) for p in (50, 95)
            ]
            target = 0.8 if size == _BASE else None
            figures += [*its, ratio(f"{at}: p50 against mem0's", own[0], its[0], target)]
    if {_BASE, _LARGE} <= medians.keys():
        name = f"p50 at {_LARGE:,} facts against {_BASE:,}"
        figures.append(ratio(name, medians[_LARGE], medians[_BASE], 1.25))
    return figures


async def crowd(
    gateway: Gateway, facts: Corpus, size: int, clients: int, seconds: int
) -> list[Figure]:
    """Each client searches again as soon as it has its answer."""
    queries = facts.endless_queries(size)
    times: list[float] = []
    errors: list[Exception] = []

    async def one_client() -> None:
        async with connect(gateway) as client:
            while time.perf_counter() < started + seconds:
                try:
                    times.append(await timed(client, size, next(queries)))
                except Exception as error:
                    errors.append(error)

    started = time.perf_counter()
    await asyncio.gather(*(one_client() for _ in range(clients)))
    if not times:
        raise Unavailable(f"every search failed: {errors[:1]}")
    name, rate = f"{clients} clients for {seconds} s", len(times) / (time.perf_counter() - started)
    return [
        Figure(name=f"{name}: errors", value=len(errors), at_most=0),
        Figure(name=f"{name}: searches", value=rate, unit="/s"),
        *(percentile(name, times, rank) for rank in (50, 95)),
    ]


async def busy(
    gateway: Gateway, rest: Client, facts: Corpus, size: int, count: int
) -> list[Figure]:
    """The local judge works through a queue of claims for the wiki that is being searched."""
    wiki, queue = wiki_name(size), claims("busy")
    async with connect(gateway) as client:
        idle = [await timed(client, size, q) for q in facts.queries(size, WARM_UP + count)]
        # The queue outlasts the searches, since a claim takes far longer than a search.
        filed = [rest.submit(wiki, next(queue)) for _ in range(count // 2 + 10)]
        rest.request(wiki, filed[0].id, wait=600)
        before = sum(rest.finished(wiki, request.id) for request in filed)
        loaded = [await timed(client, size, query) for query in facts.queries(size, count)]
    if rest.finished(wiki, filed[-1].id):
        raise Unavailable("the worker ran out of claims before the searches ended")
    judged = sum(rest.finished(wiki, request.id) for request in filed) - before
    calm = percentile("Worker idle: search", idle[WARM_UP:], 95)
    stressed = percentile("Worker judging: search", loaded, 95)
    return [
        calm,
        stressed,
        ratio("Worker judging: p95 against idle", stressed, calm, 3),
        Figure(name="Worker judging: claims settled meanwhile", value=judged),
    ]


def claims(seed: str) -> Iterator[Submission]:
    """The quote is worded otherwise than its claim, so that the model must read it."""
    for number, item in enumerate(corpus.items(seed)):
        said = f"You asked {item.question}. I looked it up, and this holds: {item.fact[:-1]}, yes."
        yield Submission(
            claim=item.fact, evidence=[Evidence(kind="user", ref=f"turn {number}", text=said)]
        )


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
    terms = [candidates.weigh(db, wiki, query).terms or None for query in queries]
    yield _median("one query embedding", queries, lambda text: encoder.run("query", [text], None))
    with db.transaction():
        width = str(vector_indexes.search_width(size))
        db.execute("SELECT set_config('hnsw.ef_search', %s, true)", [width])
        sent = [Vector(vector.values) for vector in vectors]
        yield _median("one vector query", sent, lambda v: db.execute(nearest, [v]).fetchall())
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
    return percentile(f"Floor: {name}", [seconds_of(work, given) for given in inputs], 50)


@asynccontextmanager
async def over_http(
    gateway: Gateway, path: str = "/mcp", **options: Any
) -> AsyncIterator[mcp.Client]:
    async with httpx2.AsyncClient(headers=gateway.headers, timeout=300, trust_env=False) as http:
        transport = streamable_http_client(gateway.url + path, http_client=http)
        async with mcp.Client(transport, **options) as client:
            yield client
