"""Searches over MCP, with the SDK's client: alone, beside mem0, in a crowd, and while judging."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager

import mcp

from wikifact.client import Client
from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Submission
from wikifact.errors import Unavailable
from wikifact.own_gateway import Gateway
from wikifact_evals.mcp_client import over_http
from wikifact_evals.speed import corpus
from wikifact_evals.speed.corpus import Corpus
from wikifact_evals.speed.figures import Figure, percentile, ratio
from wikifact_evals.speed.loading import wiki_name
from wikifact_evals.speed.peer import Mem0

WARM_UP = 40
_BLOCK = 20
# Our gaps are written, and torch's threads spin, after a call. Neither may slow the other system.
_PAUSE_SECONDS = 0.25
_CALL_SECONDS = 30
# The sizes that the targets are stated for.
_BASE, _LARGE = 10_000, 100_000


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
    gateway: Gateway, facts: Corpus, sizes: list[int], count: int, peer: Mem0 | None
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
                if peer:
                    await asyncio.sleep(_PAUSE_SECONDS)
                    theirs[size] += peer.timed(size, block)
                    await asyncio.sleep(_PAUSE_SECONDS)
    figures, medians = [], {}
    for size in sizes:
        at = f"{size:,} facts"
        own = [percentile(f"{at}: search over MCP", ours[size][WARM_UP:], p) for p in (50, 95)]
        figures += own
        medians[size] = own[0]
        if peer:
            its = [
                percentile(f"{at}: mem0 in-process", theirs[size][WARM_UP:], p) for p in (50, 95)
            ]
            target = 1 if size == _BASE else None
            figures += [*its, ratio(f"{at}: p50 against mem0's", own[0], its[0], target)]
    if {_BASE, _LARGE} <= medians.keys():
        name = f"p50 at {_LARGE:,} facts against {_BASE:,}"
        figures.append(ratio(name, medians[_LARGE], medians[_BASE], 1.5))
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
