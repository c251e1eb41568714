"""The routes behind KiroGraph's tools. Search, page and lint use the routes for pages."""

from fastapi import APIRouter

from wikifact.domain.documents import Document
from wikifact.domain.kirograph import Applied, DiffText, Edited, Ingested, Overview, Synthesized
from wikifact.usecases import kirograph
from wikifact_gateway.backend import Direct
from wikifact_gateway.routes import SignedIn

router = APIRouter(prefix="/api/v1/wikis/{wiki}/kirograph")


@router.get("")
def kirograph_overview(context: SignedIn, wiki: str) -> Overview:
    """What the tools list and status show."""
    return kirograph.overview(context, wiki)


@router.post("/init")
async def kirograph_init(context: SignedIn, wiki: str) -> Edited:
    """Create those of KiroGraph's own pages that are missing."""
    return await Direct(context).kirograph.init(wiki)


@router.post("/ingest")
def kirograph_ingest(context: SignedIn, wiki: str, document: Document) -> Ingested:
    """The ingest prompt, or in local synthesis mode the source's place in the queue."""
    return kirograph.ingest(context, wiki, document)


@router.post("/diffs")
async def kirograph_apply_diff(context: SignedIn, wiki: str, given: DiffText) -> Applied:
    """Apply the `WIKI_DIFF` blocks of a text to the pages."""
    return await Direct(context).kirograph.apply_diff(wiki, given.diff)


@router.post("/synthesize")
async def kirograph_synthesize(context: SignedIn, wiki: str) -> Synthesized:
    """Turn the queued sources that have been judged into pages."""
    return await Direct(context).kirograph.synthesize(wiki)
