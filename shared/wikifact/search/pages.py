"""Ranks pages by keywords, and says which of them bear on a query."""

from collections import Counter
from dataclasses import dataclass

from wikifact.domain.fields import one_line
from wikifact.domain.pages import PageHit, PageHits, PageSearch
from wikifact.domain.slugs import key
from wikifact.domain.views import Hit, PagePointer
from wikifact.pages.indexing import NAMES, passages
from wikifact.pages.parsing import Page, parse_page
from wikifact.pages.render import shown
from wikifact.search.relevance import subject_words
from wikifact.store import page_index, pages
from wikifact.store.database import Connection
from wikifact.text.terms import query_terms, terms

# The share of a query, by the rarity of its terms, that one passage and the page's names hold.
RELEVANT, CLEAR = 0.6, 0.8
# So many relevant pages answer a question that no fact does.
ENOUGH_PAGES = 2
_POOL = 10
_SHOWS_A_FACT = 1.5
_SNIPPET_CHARS = 240


@dataclass
class Match:
    page: PagePointer
    score: float = 0
    share: float = 0
    # How much of that share is in its title, aliases and summary.
    named: float = 0
    # The first line of its best passage.
    line: int = 0


def relevant_pages(db: Connection, wiki_id: int, query: str) -> list[Match]:
    """Best first. It reads no text."""
    if not subject_words(query):
        return []
    return [m for m in _matches(db, wiki_id, query, None, _POOL) if m.share >= RELEVANT]


def clear_answer(found: list[Match]) -> PagePointer | None:
    """A page that holds nearly the whole query, and is either about it or alone in holding it."""
    clear = [match for match in found if match.share >= CLEAR]
    return clear[0].page if clear and (clear[0].named or len(clear) == 1) else None


def matching(db: Connection, wiki_id: int, asked: PageSearch) -> list[Match]:
    return _matches(db, wiki_id, asked.q, asked.collection, asked.limit + _POOL)


def best_hits(
    db: Connection, wiki_id: int, asked: PageSearch, matches: list[Match], hits: list[Hit]
) -> PageHits:
    """Of the pages that match, and of those that show a relevant fact among `hits`."""
    found = {match.page.slug: match for match in matches}
    facts = [hit.id for hit in hits if hit.relevant and hit.status != "retired"]
    for meta in page_index.showing(db, wiki_id, facts, asked.collection, asked.limit):
        pointer = PagePointer(slug=meta.slug, title=meta.title, summary=meta.summary)
        match = found.setdefault(meta.slug, Match(pointer))
        match.score += _SHOWS_A_FACT
        if match.share < CLEAR or not match.line:
            _, match.line = min((facts.index(f), line) for f, line in meta.facts if f in facts)
        match.share = max(match.share, RELEVANT)
    best = sorted(found.values(), key=lambda match: -match.score)[: asked.limit]
    sources = pages.sources(db, wiki_id, [match.page.slug for match in best])
    return PageHits(
        hits=[
            _hit(db, wiki_id, match, parse_page(slug, sources[slug]), asked.q)
            for match in best
            if (slug := match.page.slug) in sources
        ]
    )


def _matches(
    db: Connection, wiki_id: int, query: str, collection: str | None, limit: int
) -> list[Match]:
    asked = sorted({term for word in subject_words(query) for term in word}) or query_terms(query)
    matches = []
    for row in page_index.matching(db, wiki_id, asked, key(query), collection, limit):
        held = list(zip(row["shares"], row["places"], strict=True))
        named = sum(share for share, places in held if NAMES in places)
        beyond: dict[int, float] = {}
        mentions: Counter[int] = Counter()
        for share, places in held:
            for line in filter(None, places):
                beyond[line] = beyond.get(line, 0) + (0 if NAMES in places else share)
                mentions[line] += 1
        # Of equals the first, but a heading's passage before the heading itself.
        titles = set(row["headings"])
        line = max(beyond, key=lambda n: (beyond[n], n not in titles, mentions[n], -n), default=0)
        share = 1 if row["is_name"] else named + beyond.get(line, 0)
        pointer = PagePointer(slug=row["slug"], title=row["title"], summary=row["summary"])
        matches.append(Match(pointer, row["score"] + 2 * share, share, named, line))
    return sorted(matches, key=lambda match: -match.score)


def _hit(db: Connection, wiki_id: int, match: Match, page: Page, query: str) -> PageHit:
    titles = {heading.line for heading in page.meta.headings}
    prose = [span for span in passages(page) if span[0] not in titles]
    first, last = next(
        (span for span in prose if span[1] >= match.line), prose[0] if prose else (1, 0)
    )
    ids = [fact for fact, line in page.meta.facts if first <= line <= last]
    text = shown(page, pages.shown_facts(db, wiki_id, ids), first, last, markdown=False)
    above = [h.text for h in page.meta.headings if h.level > 1 and h.line <= first <= h.end]
    return PageHit(
        **dict(match.page),
        collection=page.meta.collection,
        score=round(match.score, 4),
        relevant=match.share >= RELEVANT,
        heading=above[-1] if above else None,
        snippet=_snippet(one_line(text), set(query_terms(query))),
    )


def _snippet(text: str, wanted: set[str]) -> str:
    """The stretch that holds most of the query's terms."""
    if len(text) <= _SNIPPET_CHARS:
        return text
    starts = range(0, len(text) - _SNIPPET_CHARS // 2, _SNIPPET_CHARS // 3)
    start = max(starts, key=lambda at: len(wanted & set(terms(text[at : at + _SNIPPET_CHARS]))))
    end = start + _SNIPPET_CHARS
    # Whole words, where the script has spaces.
    start = max(text.rfind(" ", max(start - 20, 0), start + 1), start - 20, 0) if start else 0
    end = max(text.find(" ", end, end + 20), end)
    return "…" * (start > 0) + text[start:end].strip() + "…" * (end < len(text))
