"""The routes for documents, and for the quotes that facts rest on."""

from fastapi import APIRouter

from wikifact.domain.documents import Document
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
