"""The routes that search facts and pages, and count what was served."""

from fastapi import APIRouter

from wikifact.domain.inputs import LongSearch, Search
from wikifact.domain.overview import Counted, Delivery
from wikifact.domain.pages import PageHits, PageSearch
from wikifact.domain.views import SearchResult
from wikifact.usecases import overview
from wikifact.usecases import search as searching
from wikifact_gateway.routes import InQuery, SignedIn

router = APIRouter(prefix="/api/v1/wikis")


@router.get("/{wiki}/search")
def search(context: SignedIn, wiki: str, asked: InQuery[Search]) -> SearchResult:
    """The facts nearest to `q`, best first. `relevant` marks those that bear on it.

    A search that finds nothing relevant is stored as a gap, whatever the token's role, unless it
    sends `log=false`.
    """
    found = searching.search_facts(context, wiki, asked)
    if not asked.quotes:
        shown = "\n".join(f"{hit.id} {hit.text}" for hit in found.hits if hit.relevant)
        overview.count_served(context, wiki, Delivery.of("rest", found.hits, shown))
    return found


@router.post("/{wiki}/served")
async def count_served(context: SignedIn, wiki: str, delivery: Delivery) -> Counted:
    """Say which facts reached an agent, of those that a search with `quotes` or a list gave."""
    return overview.count_served(context, wiki, delivery)


@router.post("/{wiki}/search")
def search_long(context: SignedIn, wiki: str, asked: LongSearch) -> SearchResult:
    """The same search, for a text too long for a URL, such as a prompt. It stores no gap."""
    return search(context, wiki, asked)


@router.get("/{wiki}/pages/search")
def search_pages(context: SignedIn, wiki: str, asked: InQuery[PageSearch]) -> PageHits:
    """The pages that best match `q`. A miss is stored as a gap, as in a search for facts."""
    return searching.search_pages(context, wiki, asked)
