"""The routes for documents, for the quotes that facts rest on, and for `.wikifact/`."""

from fastapi import APIRouter

from wikifact.domain.documents import Document
from wikifact.domain.inputs import Cursor
from wikifact.domain.sync import Sync, Synced, SyncState
from wikifact.domain.verification import Findings, QuoteList, QuoteListing
from wikifact.domain.views import RequestView
from wikifact.usecases import sources
from wikifact_gateway.routes import InQuery, SignedIn, Wait, waited

router = APIRouter(prefix="/api/v1/wikis")


@router.post("/{wiki}/ingest")
async def ingest(context: SignedIn, wiki: str, document: Document, wait: Wait = 0) -> RequestView:
    """Judge a document's statements: one part for each that is new since its last ingest."""
    return await waited(context, wait, sources.ingest, wiki, document)


@router.get("/{wiki}/quotes")
def list_quotes(context: SignedIn, wiki: str, asked: InQuery[QuoteListing]) -> QuoteList:
    """The file and document quotes of the next `limit` facts, or of the facts that are picked."""
    return sources.list_quotes(context, wiki, asked)


@router.post("/{wiki}/verify")
async def verify(context: SignedIn, wiki: str, report: Findings, wait: Wait = 0) -> RequestView:
    """Report what became of those quotes in the caller's files."""
    return await waited(context, wait, sources.verify, wiki, report)


@router.get("/{wiki}/sync")
def sync_state(context: SignedIn, wiki: str, asked: InQuery[Cursor]) -> SyncState:
    """The next `limit` facts, and what the wiki remembers of their files in `.wikifact/`."""
    return sources.sync_state(context, wiki, asked)


@router.post("/{wiki}/sync")
def sync(context: SignedIn, wiki: str, report: Sync) -> Synced:
    """Report what the default branch did to those files, and which are about to be written."""
    return sources.sync(context, wiki, report)
