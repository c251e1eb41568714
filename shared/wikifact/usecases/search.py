"""Searches a wiki's facts or pages, and decides what is a gap."""

import logging
from collections.abc import Collection

import psycopg

from wikifact.context import WIKIS_NAMED, Context, no_wiki
from wikifact.domain import precedence
from wikifact.domain.commands import Expire
from wikifact.domain.fields import now
from wikifact.domain.inputs import LongSearch, Search
from wikifact.domain.pages import PageHits, PageSearch
from wikifact.domain.views import Hit, HitQuote, SearchResult
from wikifact.safety.public import findings
from wikifact.safety.secrets import masked
from wikifact.search import gaps, hybrid, pages
from wikifact.search.relevance import is_talk
from wikifact.store import facts, gap_backlog, requests, wikis
from wikifact.store.database import Connection

log = logging.getLogger(__name__)

# The newest of a shared fact's. A caller compares each with its file.
_QUOTES = 5


def search_facts(context: Context, wiki: str, asked: Search) -> SearchResult:
    """It also points to a page that clearly answers."""
    name = context.allow(wiki, "read")
    gap_backlog.hold_back()
    with context.database.connect() as db:
        if (home := wikis.to_search(db, name)) is None:
            existing = wikis.names(db, WIKIS_NAMED, context.caller.wikis)
            notice = f"{no_wiki(name, existing)} The first submit creates a wiki."
            return SearchResult(hits=[], wikis=existing, notice=notice)
        asked = masked(asked)
        is_question = not (asked.as_of or asked.path or isinstance(asked, LongSearch))
        matches = (
            pages.relevant_pages(db, home.id, asked.q) if is_question and home.has_pages else []
        )
        if by_error := isinstance(asked, LongSearch) and asked.error:
            found = hybrid.quoting(db, home, asked)
        else:
            found = hybrid.search(db, context.embedder, home, asked)
        if asked.log and is_question and not asked.history:
            _log_if_gap(db, home.id, asked.q, found, matches)
        hits, waiting = found.hits, []
        if not asked.as_of:
            if asked.quotes and home.has_waiting:
                waiting = hybrid.waiting(db, home, asked, found)
            ids, defaults = [hit.id for hit in hits + waiting], context.settings.default_branches
            held = facts.grounds(db, ids, asked.quotes, defaults)
            hits = [_grounded(hit, held, defaults, _QUOTES) for hit in hits]
            waiting = [_grounded(hit, held, defaults, None) for hit in waiting]
            _ask_about_aged(db, home.id, hits, held)
    return SearchResult(
        hits=hits,
        waiting=waiting,
        keyword_only=found.vector is None and not by_error,
        notice=found.notice,
        page=pages.clear_answer(matches),
    )


def search_pages(context: Context, wiki: str, asked: PageSearch) -> PageHits:
    with context.database.connect() as db:
        if (home := wikis.find(db, context.allow(wiki, "read"))) is None:
            return PageHits(hits=[])
        asked = masked(asked)
        matches = pages.matching(db, home.id, asked)
        # The text of a fact is not in the pages' index, since it changes without the page.
        found = hybrid.search(db, context.embedder, home, Search(q=asked.q))
        if asked.log and not asked.collection:
            _log_if_gap(db, home.id, asked.q, found, matches)
        return pages.best_hits(db, home.id, asked, matches, found.hits)


def _grounded(
    hit: Hit, held: dict[str, facts.Grounds], defaults: Collection[str], most_quotes: int | None
) -> Hit:
    if not (grounds := held.get(hit.id)) or grounds.version != hit.version:
        return hit
    quotes = [HitQuote(**quote) for quote in grounds.quotes[:most_quotes]]
    more = {"branch": precedence.unmerged(grounds.branch, defaults), "quotes": quotes}
    return hit.model_copy(update=grounds.shown | more)


def _ask_about_aged(
    db: Connection, wiki_id: int, hits: list[Hit], held: dict[str, facts.Grounds]
) -> None:
    """Only what is still served is worth a reader's time."""
    at = now()
    aged = [
        hit.id
        for hit in hits
        if hit.relevant and hit.status == "active" and hit.seen_at and not held[hit.id].asked
        if precedence.has_aged(held[hit.id].kinds, hit.seen_at, at)
    ]

    def write(db: Connection) -> None:
        try:
            for fact_id in aged:
                key = f"aged {fact_id} {held[fact_id].seen_at} {at:%F}"
                requests.file(db, wiki_id, Expire(facts=[fact_id]), key)
        except psycopg.Error as error:
            log.warning("Old evidence was not asked about: %s", error)

    if aged:
        gap_backlog.write_soon(db, write)


def _log_if_gap(
    db: Connection, wiki_id: int, query: str, found: hybrid.Ranked, matches: list[pages.Match]
) -> None:
    """A gap is a question that no fact bears on, and too few pages do."""

    def write(db: Connection) -> None:
        try:
            if not findings(query, wikis.rules(db, wiki_id)):
                gaps.record(db, wiki_id, query, found.vector, by_hand=False)
        except psycopg.Error as error:
            # The searcher's answer matters more than the count.
            log.warning("A gap was not logged: %s", error)

    relevant = sum(match.share >= pages.RELEVANT for match in matches)
    if not (found.any_relevant or relevant >= pages.ENOUGH_PAGES or is_talk(query)):
        gap_backlog.write_soon(db, write)
