"""Finds facts by keywords and by vector together."""

from functools import cache
from typing import NamedTuple

from wikifact.domain import limits
from wikifact.domain.inputs import Search
from wikifact.domain.views import Hit
from wikifact.embedding import Embedder, Embedding
from wikifact.search import passages, ranking, relevance
from wikifact.search.ranking import Scored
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
    # The query, or its passages, each with its vector. None: only keywords were used.
    queries: dict[str, Embedding | None]
    notice: str | None

    @property
    def vector(self) -> Embedding | None:
        return next(iter(self.queries.values()), None)


def search(db: Connection, embedder: Embedder, wiki: Wiki, asked: Search) -> Ranked:
    queries, pool = _queries(db, wiki, asked), POOL + asked.limit
    # After the keywords are sent: on few cores, a busy embedder would keep this thread from that.
    embed = cache(lambda: {query: embedder.start_query(query) for query in queries})
    scope: Scope = "history" if asked.history else "live"
    among = facts.at_path(db, wiki.id, asked.path) if asked.path else None
    marked, vectors, notice = [], {}, None
    for query in dict.fromkeys(queries):
        finish = candidates.start(db, wiki, query, scope, asked.as_of, pool, among, embed)
        vectors[query] = vector = embed()[query]()
        ranked = ranking.rank(query, finish(vector), keep_far=among is not None)
        if not vector:
            notice = "Keyword search only: the embedder is not ready."
        elif asked.deep and ranked:
            best = ranked[: max(_RERANKED, asked.limit)]
            if chances := embedder.rerank(query, [one.matched_text for _, one in best]):
                ranked = ranking.reranked(best, chances)
            else:
                notice = "Not reranked: the reranking model is not ready."
        marked += _marked(asked, query, vector, ranked[: max(_CHECKED, asked.limit)])
    hits = _merged(marked, wiki, len(vectors))
    return Ranked(hits[: asked.limit], any(hit.relevant for hit in hits), vectors, notice)


def _queries(db: Connection, wiki: Wiki, asked: Search) -> list[str]:
    if len(asked.q) <= limits.PASSAGE_CHARS:
        return [asked.q]
    whole = [asked.q] if len(asked.q) <= limits.QUERY_CHARS else []
    if whole and asked.deep:
        return whole
    return whole + passages.telling(db, wiki, asked.q) or [asked.q[: limits.QUERY_CHARS]]


def _marked(
    asked: Search, query: str, vector: Embedding | None, ranked: list[Scored]
) -> list[tuple[float, Hit]]:
    """Each hit after its margin. A search for the path itself asks for all that is known of it."""
    marked = []
    for (score, one), mark in zip(ranked, relevance.marks(query, vector, ranked), strict=True):
        hit = Hit(**one.fact._asdict(), score=round(score, 4))
        hit.relevant = mark.relevant or query == asked.path
        hit.possible = mark.possible and not hit.relevant
        marked.append((mark.margin, hit))
    return marked


def _merged(marked: list[tuple[float, Hit]], wiki: Wiki, queries: int) -> list[Hit]:
    """With `close` set. Each fact is as the passage that it suits best found it."""
    best = max((margin for margin, hit in marked if hit.relevant), default=0)
    least = relevance.least_margin(wiki.entries, queries, best)
    for margin, hit in marked:
        hit.close = hit.relevant and margin >= least
    hits = [hit for _, hit in marked]
    if queries > 1:
        hits.sort(key=lambda hit: (not hit.relevant, -hit.score, hit.id))
    distinct: dict[tuple[str, int], Hit] = {}
    for hit in hits:
        distinct.setdefault((hit.id, hit.version), hit).close |= hit.close
    return list(distinct.values())


def waiting(db: Connection, wiki: Wiki, asked: Search, shared: Ranked) -> list[Hit]:
    """The waiting facts that bear on the query. Drawn apart, they crowd out no shared one."""
    if not shared.queries:
        return []
    among = facts.at_path(db, wiki.id, asked.path) if asked.path else None
    marked = []
    for query, vector in shared.queries.items():
        found = candidates.fetch(db, wiki, query, vector, "waiting", None, POOL, among)
        # So few have nothing in common that would tell against them. Where served, they hold.
        plain = [
            one._replace(typicality=None, fact=one.fact._replace(status="active")) for one in found
        ]
        ranked = ranking.rank(query, plain, keep_far=among is not None)
        marked += _marked(asked, query, vector, ranked[:_WAITING])
    hits = _merged(marked, wiki, len(shared.queries))[:_WAITING]
    # Reranked scores are on another scale.
    lift = (
        max(shared.hits[0].score - hits[0].score, 0) if asked.deep and shared.hits and hits else 0
    )
    return [
        hit.model_copy(update={"status": "doubted", "score": round(hit.score + lift, 4)})
        for hit in hits
        if hit.worth_showing or asked.path
    ]


def quoting(db: Connection, wiki: Wiki, asked: Search) -> Ranked:
    """The facts that quote a failed command's output, in their own words or in their evidence."""
    failure = relevance.Failure(asked.q)
    outputs = candidates.outputs_with(db, wiki, failure.pieces())
    ids = list({fact_id for fact_id, output in outputs if failure.repeats(output)})
    among = facts.Selection("true", {}, ids)
    found = candidates.fetch(db, wiki, "", None, "live", None, POOL, among) if ids else []
    for query in passages.telling(db, wiki, asked.q):
        near = candidates.fetch(db, wiki, query, None, "live", None, POOL)
        found += [one for one in near if failure.is_quoted_in(one.fact.text)]
    ranked = ranking.rank(asked.q[: limits.QUERY_CHARS], found, keep_far=True)
    ranked.sort(key=lambda pair: pair[1].fact.status != "active")
    hits = [Hit(**one.fact._asdict(), score=round(score, 4)) for score, one in ranked]
    return Ranked(hits[: asked.limit], bool(hits), {}, None)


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
