"""The routes that search facts and pages."""

from fastapi import APIRouter

from wikifact.domain.inputs import Search
from wikifact.domain.pages import PageHits, PageSearch
from wikifact.domain.views import SearchResult
from wikifact.usecases import search as searching
from wikifact_gateway.routes import InQuery, SignedIn

router = APIRouter(prefix="/api/v1/wikis")


@router.get("/{wiki}/search")
def search(context: SignedIn, wiki: str, asked: InQuery[Search]) -> SearchResult:
    return searching.search_facts(context, wiki, asked)


@router.get("/{wiki}/pages/search")
def search_pages(context: SignedIn, wiki: str, asked: InQuery[PageSearch]) -> PageHits:
    return searching.search_pages(context, wiki, asked)
