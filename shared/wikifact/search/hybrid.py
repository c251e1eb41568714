"""Finds facts by keywords and by vector together."""

from dataclasses import replace
from typing import NamedTuple

from wikifact.domain.inputs import Search
from wikifact.domain.views import Hit
from wikifact.embedding import Embedder, Embedding
from wikifact.search import ranking, relevance
from wikifact.store import candidates, facts
from wikifact.store.candidates import Candidate, Scope
from wikifact.store.database import Connection
from wikifact.store.wikis import Wiki

POOL = 30
_RERANKED = 20
# A caller who asks for fewer hits than this does not thereby find more gaps.
_CHECKED = 5
_RAREST_WORDS, _FACTS_A_WORD = 2, 4
# Most are from other people's branches, and only the caller can tell which.
_WAITING = 20


class Ranked(NamedTuple):
    hits: list[Hit]
    any_relevant: bool
    # The query's. None: only keywords were used.
    vector: Embedding | None
    notice: str | None


def search(db: Connection, embedder: Embedder, wiki: Wiki, asked: Search) -> Ranked:
    wait_for_vector = embedder.start_query(asked.q)
    scope: Scope = "history" if asked.history else "live"
    among = facts.at_path(db, wiki.id, asked.path) if asked.path else None
    with_vector = candidates.start(db, wiki, asked.q, scope, asked.as_of, POOL + asked.limit, among)
    vector = wait_for_vector()
    ranked = ranking.rank(asked.q, with_vector(vector))
    notice = None if vector else "Keyword search only: the embedder is not ready."
    if asked.deep and vector and ranked:
        best = ranked[: max(_RERANKED, asked.limit)]
        if chances := embedder.rerank(asked.q, [candidate.matched_text for _, candidate in best]):
            ranked = ranking.reranked(best, chances)
        else:
            notice = "Not reranked: the reranking model is not ready."
    ranked = ranked[: max(_CHECKED, asked.limit)]
    bearing = relevance.relevant(asked.q, vector, [candidate for _, candidate in ranked])
    hits = [
        Hit(**dict(candidate.fact), score=round(score, 4), relevant=relevant)
        for (score, candidate), relevant in zip(ranked, bearing, strict=True)
    ]
    return Ranked(hits[: asked.limit], any(bearing), vector, notice)


def waiting(db: Connection, wiki: Wiki, asked: Search, shared: Ranked) -> list[Hit]:
    """The waiting facts that bear on the query. Drawn apart, they crowd out no shared one."""
    if not candidates.any_waiting(db, wiki):
        return []
    among = facts.at_path(db, wiki.id, asked.path) if asked.path else None
    found = candidates.fetch(db, wiki, asked.q, shared.vector, "waiting", None, POOL, among)
    # So few have nothing in common that would tell against them. Where they are served, they hold.
    plain = [
        replace(one, typicality=None, fact=one.fact.model_copy(update={"status": "active"}))
        for one in found
    ]
    ranked = ranking.rank(asked.q, plain)[:_WAITING]
    bearing = relevance.relevant(asked.q, shared.vector, [one for _, one in ranked])
    # Reranked scores are on another scale.
    lift = (
        max(shared.hits[0].score - ranked[0][0], 0) if asked.deep and shared.hits and ranked else 0
    )
    return [
        Hit(**dict(one.fact) | {"status": "doubted"}, score=round(score + lift, 4))
        for (score, one), relevant in zip(ranked, bearing, strict=True)
        if relevant
    ]


def neighbours(
    db: Connection,
    wiki: Wiki,
    text: str,
    vector: Embedding | None,
    scope: Scope,
    limit: int,
    among: facts.Selection | None = None,
) -> list[Candidate]:
    """The facts nearest to a claim, whatever their status, by their words and not aliases."""
    found = candidates.fetch(db, wiki, text, vector, scope, None, POOL, among)
    own = {near.fact.id: near for near in found if near.matched_text == near.fact.text}
    return ranking.nearest_first(list(own.values()))[:limit]


def same_subject(
    db: Connection, wiki: Wiki, text: str, vector: Embedding | None
) -> list[Candidate]:
    """Live facts with a claim's rarest words, which are likely to name its subject.

    They need not be among its neighbours: what is worded like the claim, and says the same of other
    subjects, is nearer than what says otherwise of its own subject in other words.
    """
    found = candidates.by_rarest_words(db, wiki, text, vector, _RAREST_WORDS, _FACTS_A_WORD)
    return ranking.nearest_first(found)
