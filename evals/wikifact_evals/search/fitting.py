"""Chooses search's constants on the tuning part."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression

from wikifact.search import hybrid, ranking, relevance
from wikifact.search.gaps import Thresholds, same_question
from wikifact.search.relevance import Rule, Signals
from wikifact.store import candidates, wikis
from wikifact.store.candidates import Candidate
from wikifact_evals.search.searcher import TOP, Query, SearchCases, Searcher, answers, rewordings

# A question merged into another is lost, while one listed twice is only counted low.
_WRONG_MERGE_COST = 3


def constants(
    searcher: Searcher, own: dict[str, SearchCases], public: SearchCases | None
) -> Iterator[str]:
    if public:
        searcher.load(public)
        yield from _ranking(searcher, public.part("tune"))
    for sized in own.values():
        searcher.load(sized)
    queries = [query for sized in own.values() for query in sized.part("tune")]
    yield f"WITH_VECTORS = {_rule(searcher, queries, vectors=True)}"
    yield f"KEYWORDS_ONLY = {_rule(searcher, queries, vectors=False)}"
    yield f"THRESHOLDS = {_rewording(searcher)}"


def _ranking(searcher: Searcher, queries: list[Query]) -> Iterator[str]:
    fetched = [(query, _candidates(searcher, query, vectors=True)) for query in queries]

    def outcome(**constant: float) -> str:
        ranked = (
            (query, ranking.rank(query.query, near, keep_far=False, **constant))
            for query, near in fetched
        )
        hits = sum(any(answers(c.fact.id, query) for _, c in best[:TOP]) for query, best in ranked)
        return f"hit@{TOP} {hits}/{len(queries)}"

    steps = [tenths / 10 for tenths in range(11)]
    yield from (f"KEYWORD_SHARE = {step}: {outcome(keyword_share=step)}" for step in steps)
    yield from (f"TYPICALITY_COST = {step}: {outcome(typicality_cost=step)}" for step in steps)


def _rule(searcher: Searcher, queries: list[Query], vectors: bool) -> Rule:
    """Logistic regression over the top hits, cut where its F1 is best."""
    rows = [
        (relevance.signals(words, hit), answers(hit.fact.id, query))
        for query in queries
        if (words := relevance.subject_words(query.query))
        and vectors <= relevance.is_calibrated(query.query, searcher.embedder.query(query.query))
        for _, hit in ranking.rank(query.query, _candidates(searcher, query, vectors))[:TOP]
    ]
    signals, labels = (np.array(column) for column in zip(*rows, strict=True))
    fitted = LogisticRegression(C=10).fit(signals, labels).coef_[0]
    weights = (fitted / np.abs(fitted).sum()).round(2)
    scores = signals @ weights

    def f1(threshold: float) -> float:
        marked = scores >= threshold
        return float(2 * (marked & labels).sum() / (marked.sum() + labels.sum()))

    return Rule(Signals(*weights.tolist()), max((n / 100 for n in range(100)), key=f1))


def _rewording(searcher: Searcher) -> Thresholds:
    pairs = rewordings("tune")
    searcher.prepare_pairs(pairs)
    compared = [(pair, _similarity(searcher, pair.first, pair.second)) for pair in pairs]

    def gain(needed: Thresholds) -> int:
        return sum(
            1 if pair.same else -_WRONG_MERGE_COST
            for pair, similarity in compared
            if same_question(pair.first, pair.second, similarity, needed)
        )

    # From the top, so that the strictest of equally good thresholds wins.
    steps = [n / 100 for n in range(98, 48, -2)]
    return max((Thresholds(*both) for both in product(steps, steps)), key=gain)


def _similarity(searcher: Searcher, first: str, second: str) -> float | None:
    one, other = searcher.embedder.query(first), searcher.embedder.query(second)
    if one and other and relevance.is_calibrated(second, other):
        return float(np.dot(one.values, other.values))
    return None


def _candidates(searcher: Searcher, query: Query, vectors: bool) -> list[Candidate]:
    wiki, vector = (
        wikis.ensure(searcher.db, query.group),
        searcher.embedding(vectors).query(query.query),
    )
    return candidates.fetch(searcher.db, wiki, query.query, vector, "live", None, hybrid.POOL + TOP)
