"""Runs a search."""

from wikifact.domain.inputs import Search
from wikifact.domain.views import Hit, SearchResult
from wikifact.embedding import Embedder, Embedding
from wikifact.search import candidates, ranking
from wikifact.search.candidates import Candidate, Scope
from wikifact.store.database import Connection
from wikifact.store.wikis import Wiki

_POOL = 30
_RERANKED = 20


def search(db: Connection, embedder: Embedder, wiki: Wiki, asked: Search) -> SearchResult:
    vector = embedder.query(asked.q)
    scope: Scope = "history" if asked.history else "live"
    found = candidates.fetch(db, wiki, asked.q, vector, scope, asked.as_of, _POOL + asked.limit)
    ranked = ranking.rank(asked.q, found)
    notice = None if vector else "Keyword search only: the embedder is not ready."
    if asked.deep and vector and ranked:
        best = [candidate for _, candidate in ranked[: max(_RERANKED, asked.limit)]]
        if scores := embedder.rerank(asked.q, [candidate.matched_text for candidate in best]):
            weighed = zip(map(ranking.weigh_status, scores, best), best, strict=True)
            ranked = sorted(weighed, key=lambda pair: -pair[0])
        else:
            notice = "Not reranked: the reranking model is not ready."
    hits = [Hit(**dict(c.fact), score=round(score, 4)) for score, c in ranked[: asked.limit]]
    return SearchResult(hits=hits, keyword_only=vector is None, notice=notice)


def neighbours(
    db: Connection, wiki: Wiki, text: str, vector: Embedding | None, scope: Scope, limit: int
) -> list[Candidate]:
    """The facts nearest to a claim, whatever their standing, by their words and not aliases."""
    found = candidates.fetch(db, wiki, text, vector, scope, None, _POOL)
    own = {near.fact.id: near for near in found if near.matched_text == near.fact.text}
    return ranking.nearest_first(list(own.values()))[:limit]
