"""Searches a wiki's facts, and decides what is a gap."""

from wikifact.domain.inputs import Search
from wikifact.domain.views import SearchResult
from wikifact.embedding import Embedder
from wikifact.search import hybrid
from wikifact.search.pages import ENOUGH_PAGES, clear_answer, relevant_pages
from wikifact.store.database import Connection
from wikifact.store.wikis import Wiki


def search_facts(db: Connection, embedder: Embedder, wiki: Wiki, asked: Search) -> SearchResult:
    """A search of the facts that points to a page which clearly answers, and counts it for gaps."""
    found = [] if asked.as_of else relevant_pages(db, wiki.id, asked.q)
    if len(found) >= ENOUGH_PAGES:
        asked = asked.model_copy(update={"log": False})
    result = hybrid.search(db, embedder, wiki, asked)
    result.page = clear_answer(found)
    return result
