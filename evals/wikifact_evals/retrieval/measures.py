"""The figures that `wikifact eval search` reports."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from wikifact.search import gaps
from wikifact.store import wikis
from wikifact_evals.retrieval import searcher
from wikifact_evals.retrieval.searcher import TOP, Cases, Query, Searcher, answers
from wikifact_evals.stats import wilson

_MODES = {"hybrid": True, "keywords": False}


class Figure(BaseModel):
    name: str
    hits: int
    total: int
    interval: tuple[float, float]
    misses: list[str]

    def text(self) -> str:
        low, high = self.interval
        share = self.hits / max(self.total, 1)
        return f"{self.name:<62} {share:6.1%} ({low:.0%}-{high:.0%})  {self.hits}/{self.total}"


class Report(BaseModel):
    figures: list[Figure]

    def text(self) -> str:
        return "\n".join(figure.text() for figure in self.figures)


def report(bench: Searcher, own: dict[str, Cases], public: dict[str, Cases], deep: bool) -> Report:
    figures: list[Figure] = []
    for size, sized in own.items():
        bench.load(sized)
        for mode, vectors in _MODES.items():
            figures += _relevance(bench, f"{size} wikis, {mode}", sized.part("test"), vectors)
    for mode, vectors in _MODES.items():
        figures += _grouping(bench, f"gaps, {mode}", vectors)
    for name, data in public.items():
        bench.load(data)
        for mode, vectors in _MODES.items():
            figures += _ranking(bench, f"{name}, {mode}", data, vectors)
            figures += _answer_removed(bench, f"{name}, {mode}", data.part("test"), vectors)
        if deep:
            figures += _ranking(bench, f"{name}, deep", data, vectors=True, deep=True)
    return Report(figures=figures)


def _relevance(bench: Searcher, name: str, queries: list[Query], vectors: bool) -> Iterator[Figure]:
    marked = [(q, [hit for hit in bench.search(q, vectors) if hit.relevant]) for q in queries]
    found = [(q, any(answers(hit.id, q) for hit in hits)) for q, hits in marked if q.relevant]
    for kind in ("answerable", "task"):
        outcomes = ((q.query, ok) for q, ok in found if q.kind == kind)
        yield _figure(f"{name}: {kind}, its fact is relevant", outcomes)
    for kind in ("near-miss", "off-topic"):
        outcomes = ((q.query, not hits) for q, hits in marked if q.kind == kind)
        yield _figure(f"{name}: {kind}, no hit is relevant", outcomes)
    yield _figure(f"{name}: recall of relevant", ((q.query, ok) for q, ok in found))
    yield _figure(
        f"{name}: precision of relevant",
        ((f"{q.query} -> {hit.text}", answers(hit.id, q)) for q, hits in marked for hit in hits),
    )


def _grouping(bench: Searcher, name: str, vectors: bool) -> Iterator[Figure]:
    pairs, embedder = searcher.pairs("test"), bench.embedding(vectors)
    bench.prepare_pairs(pairs)
    outcomes: dict[bool, list[tuple[str, bool]]] = {True: [], False: []}
    for number, pair in enumerate(pairs):
        wiki = wikis.ensure(bench.db, f"pair-{vectors:d}-{number}")
        one, other = (
            gaps.record(bench.db, wiki.id, text, embedder.query(text), by_hand=False)
            for text in (pair.first, pair.second)
        )
        right = (one.id == other.id) == pair.same
        outcomes[pair.same].append((f"{pair.first} | {pair.second}", right))
    yield _figure(f"{name}: rewordings are grouped", outcomes[True])
    yield _figure(f"{name}: look-alikes stay apart", outcomes[False])


def _ranking(
    bench: Searcher, name: str, public: Cases, vectors: bool, deep: bool = False
) -> Iterator[Figure]:
    found = [
        (query, any(answers(hit.id, query) for hit in bench.search(query, vectors, deep=deep)))
        for query in public.queries
    ]
    if public.part("tune"):
        unseen = ((query.query, ok) for query, ok in found if query.part == "test")
        yield _figure(f"{name}: hit@{TOP}, conversations not tuned on", unseen)
    yield _figure(f"{name}: hit@{TOP}, all", ((query.query, ok) for query, ok in found))


def _answer_removed(
    bench: Searcher, name: str, queries: list[Query], vectors: bool
) -> Iterator[Figure]:
    """The answers are dropped from the hits, and so still count in the keyword weights."""
    present, removed = [], []
    for query in queries:
        hits = bench.search(query, vectors, limit=TOP + len(query.relevant))
        others = [hit for hit in hits if not answers(hit.id, query)]
        present.append((query.query, any(hit.relevant for hit in hits[:TOP])))
        removed.append((query.query, not any(hit.relevant for hit in others[:TOP])))
    yield _figure(f"{name}: answer present, some hit is relevant", present)
    yield _figure(f"{name}: answer removed, no hit is relevant", removed)


def _figure(name: str, outcomes: Iterable[tuple[str, bool]]) -> Figure:
    listed = list(outcomes)
    misses = [case for case, right in listed if not right]
    hits, total = len(listed) - len(misses), len(listed)
    return Figure(name=name, hits=hits, total=total, interval=wilson(hits, total), misses=misses)
