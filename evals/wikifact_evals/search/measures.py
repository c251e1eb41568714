"""The figures that `wikifact eval search` reports.

The built-in cases are 294 queries over four wikis of 25 facts. Two wikis chose the weights of
relevance, and the figures are for the other two. Of LoCoMo's five conversations, two chose the
keyword share, the cost of typicality and the divisor of `deep`; for the last two constants, the
results on the other three were in view.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from wikifact.search import gaps
from wikifact.store import wikis
from wikifact_evals.measuring import Share, Tally
from wikifact_evals.search.searcher import TOP, Query, SearchCases, Searcher, answers, rewordings

_MODES = {"hybrid": True, "keywords": False}


def as_text(tallies: list[Tally]) -> Iterator[str]:
    for name, share, _ in tallies:
        low, high = share.interval
        yield f"{name:<62} {share.value:6.1%} ({low:.0%}-{high:.0%})  {share.hits}/{share.total}"


def as_json(tallies: list[Tally]) -> str:
    figures = [
        {"name": name, **asdict(share), "interval": share.interval, "misses": misses}
        for name, share, misses in tallies
    ]
    return json.dumps({"figures": figures}, indent=2, ensure_ascii=False)


def report(
    searcher: Searcher, own: dict[str, SearchCases], public: dict[str, SearchCases], deep: bool
) -> list[Tally]:
    figures: list[Tally] = []
    for size, sized in own.items():
        searcher.load(sized)
        for mode, vectors in _MODES.items():
            figures += _relevance(searcher, f"{size} wikis, {mode}", sized.part("test"), vectors)
    for mode, vectors in _MODES.items():
        figures += _grouping(searcher, f"gaps, {mode}", vectors)
    for name, data in public.items():
        searcher.load(data)
        for mode, vectors in _MODES.items():
            figures += _ranking(searcher, f"{name}, {mode}", data, vectors)
            figures += _answer_removed(searcher, f"{name}, {mode}", data.part("test"), vectors)
        if deep:
            figures += _ranking(searcher, f"{name}, deep", data, vectors=True, deep=True)
    return figures


def _relevance(
    searcher: Searcher, name: str, queries: list[Query], vectors: bool
) -> Iterator[Tally]:
    marked = [(q, [hit for hit in searcher.search(q, vectors) if hit.relevant]) for q in queries]
    found = [(q, any(answers(hit.id, q) for hit in hits)) for q, hits in marked if q.relevant]
    for kind in ("answerable", "task"):
        outcomes = ((q.query, ok) for q, ok in found if q.kind == kind)
        yield _tally(f"{name}: {kind}, its fact is relevant", outcomes)
        close = (
            (q.query, any(h.close and answers(h.id, q) for h in hits))
            for q, hits in marked
            if q.kind == kind
        )
        yield _tally(f"{name}: {kind}, its fact is close", close)
    for kind in ("near-miss", "off-topic"):
        outcomes = ((q.query, not hits) for q, hits in marked if q.kind == kind)
        yield _tally(f"{name}: {kind}, no hit is relevant", outcomes)
    yield _tally(f"{name}: recall of relevant", ((q.query, ok) for q, ok in found))
    yield _tally(
        f"{name}: precision of relevant",
        ((f"{q.query} -> {hit.text}", answers(hit.id, q)) for q, hits in marked for hit in hits),
    )


def _grouping(searcher: Searcher, name: str, vectors: bool) -> Iterator[Tally]:
    pairs, embedder = rewordings("test"), searcher.embedding(vectors)
    searcher.prepare_pairs(pairs)
    outcomes: dict[bool, list[tuple[str, bool]]] = {True: [], False: []}
    for number, pair in enumerate(pairs):
        wiki = wikis.ensure(searcher.db, f"pair-{vectors:d}-{number}")
        one, other = (
            gaps.record(searcher.db, wiki.id, text, embedder.query(text), by_hand=False)
            for text in (pair.first, pair.second)
        )
        right = (one.id == other.id) == pair.same
        outcomes[pair.same].append((f"{pair.first} | {pair.second}", right))
    yield _tally(f"{name}: rewordings are grouped", outcomes[True])
    yield _tally(f"{name}: look-alikes stay apart", outcomes[False])


def _ranking(
    searcher: Searcher, name: str, public: SearchCases, vectors: bool, deep: bool = False
) -> Iterator[Tally]:
    found = [
        (query, any(answers(hit.id, query) for hit in searcher.search(query, vectors, deep=deep)))
        for query in public.queries
    ]
    if public.part("tune"):
        unseen = ((query.query, ok) for query, ok in found if query.part == "test")
        yield _tally(f"{name}: hit@{TOP}, conversations not tuned on", unseen)
    yield _tally(f"{name}: hit@{TOP}, all", ((query.query, ok) for query, ok in found))


def _answer_removed(
    searcher: Searcher, name: str, queries: list[Query], vectors: bool
) -> Iterator[Tally]:
    """The answers are dropped from the hits, and so still count in the keyword weights."""
    present, marked, shown, removed = [], [], [], []
    for query in queries:
        hits = searcher.search(query, vectors, limit=TOP + len(query.relevant))
        others = [hit for hit in hits if not answers(hit.id, query)]
        present.append((query.query, any(hit.relevant for hit in hits[:TOP])))
        marked.append((query.query, any(h.relevant and answers(h.id, query) for h in hits[:TOP])))
        shown.append(
            (query.query, any(h.worth_showing and answers(h.id, query) for h in hits[:TOP]))
        )
        removed.append((query.query, not any(hit.relevant for hit in others[:TOP])))
    yield _tally(f"{name}: answer present, some hit is relevant", present)
    yield _tally(f"{name}: hit@{TOP} among the relevant hits", marked)
    yield _tally(f"{name}: hit@{TOP} among the hits that the tool shows", shown)
    yield _tally(f"{name}: answer removed, no hit is relevant", removed)


def _tally(name: str, outcomes: Iterable[tuple[str, bool]]) -> Tally:
    listed = list(outcomes)
    misses = [case for case, right in listed if not right]
    return Tally(name, Share.of(right for _, right in listed), misses)
