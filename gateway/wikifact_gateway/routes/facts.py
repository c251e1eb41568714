"""The REST routes."""

from collections.abc import Callable
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query

from wikifact.context import UseCases
from wikifact.domain import limits
from wikifact.domain.documents import Document
from wikifact.domain.inputs import Import, Keep, Listing, Search, Submission
from wikifact.domain.verification import Findings, QuoteList, QuoteListing
from wikifact.domain.views import FactDetail, FactList, RequestView, SearchResult, WikiList
from wikifact_gateway.auth import App
from wikifact_gateway.waiting import settled

router = APIRouter(prefix="/api/v1/wikis")


Wait = Annotated[
    float, Query(ge=0, le=limits.WAIT_SECONDS, description="Seconds to wait for it to finish")
]


async def waited(
    app: UseCases, wait: float, call: Callable[..., RequestView], wiki: str, *arguments: object
) -> RequestView:
    return await settled(app, wiki, await run_sync(call, wiki, *arguments), wait)


@router.get("")
def list_wikis(app: App) -> WikiList:
    return app.wikis()


@router.delete("/{wiki}")
def delete_wiki(app: App, wiki: str) -> WikiList:
    """Erase a wiki with all its history, and list those that remain."""
    return app.delete(wiki)


@router.get("/{wiki}/search")
def search(app: App, wiki: str, asked: Annotated[Search, Query()]) -> SearchResult:
    return app.search(wiki, asked)


@router.get("/{wiki}/facts")
def list_facts(app: App, wiki: str, listing: Annotated[Listing, Query()]) -> FactList:
    return app.facts(wiki, listing)


@router.get("/{wiki}/facts/{fact_id}")
def get_fact(app: App, wiki: str, fact_id: str) -> FactDetail:
    return app.fact(wiki, fact_id)


@router.post("/{wiki}/requests")
async def submit(app: App, wiki: str, submission: Submission, wait: Wait = 0) -> RequestView:
    """Submit a claim. The first write creates the wiki."""
    return await waited(app, wait, app.submit, wiki, submission)


@router.get("/{wiki}/requests/{request_id}")
async def get_request(app: App, wiki: str, request_id: str, wait: Wait = 0) -> RequestView:
    return await waited(app, wait, app.request, wiki, request_id)


@router.post("/{wiki}/import")
async def import_facts(app: App, wiki: str, batch: Import, wait: Wait = 0) -> RequestView:
    """Store facts as active, without judging. `fact_ids` follows the input's order."""
    return await waited(app, wait, app.import_facts, wiki, batch)


@router.post("/{wiki}/ingest")
async def ingest(app: App, wiki: str, document: Document, wait: Wait = 0) -> RequestView:
    """Judge a document's statements: one part for each that is new since its last ingest."""
    return await waited(app, wait, app.ingest, wiki, document)


@router.get("/{wiki}/quotes")
def list_quotes(app: App, wiki: str, asked: Annotated[QuoteListing, Query()]) -> QuoteList:
    """The file and document quotes of the next `limit` facts, or of the facts that are picked."""
    return app.quotes(wiki, asked)


@router.post("/{wiki}/verify")
async def verify(app: App, wiki: str, report: Findings, wait: Wait = 0) -> RequestView:
    """Report what became of those quotes in the caller's files."""
    return await waited(app, wait, app.verify, wiki, report)


@router.post("/{wiki}/facts/{fact_id}/keep")
async def keep(app: App, wiki: str, fact_id: str, choice: Keep, wait: Wait = 0) -> RequestView:
    """Settle a doubted fact without the judge."""
    return await waited(app, wait, app.keep, wiki, fact_id, choice)


@router.post("/{wiki}/cleanup")
async def cleanup(app: App, wiki: str, wait: Wait = 0) -> RequestView:
    """Look through the whole wiki for duplicates and contradictions."""
    return await waited(app, wait, app.cleanup, wiki)


@router.post("/{wiki}/rejudge")
async def rejudge(app: App, wiki: str, wait: Wait = 0) -> RequestView:
    """Put every doubted fact before the judge that is now set."""
    return await waited(app, wait, app.rejudge, wiki)
