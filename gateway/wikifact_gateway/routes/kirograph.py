"""The routes behind KiroGraph's tools. Search, page and lint use the routes for pages."""

from fastapi import APIRouter

from wikifact.domain.documents import Document
from wikifact.domain.kirograph import Applied, DiffText, Edited, Ingested, Overview, Synthesized
from wikifact_gateway.auth import App
from wikifact_gateway.kirograph_service import Service

router = APIRouter(prefix="/api/v1/wikis/{wiki}/kirograph")


@router.get("")
async def kirograph_overview(app: App, wiki: str) -> Overview:
    """What the tools list and status show."""
    return await Service(app).overview(wiki)


@router.post("/init")
async def kirograph_init(app: App, wiki: str) -> Edited:
    return await Service(app).init(wiki)


@router.post("/ingest")
async def kirograph_ingest(app: App, wiki: str, document: Document) -> Ingested:
    """The ingest prompt, or in local synthesis mode the source's place in the queue."""
    return await Service(app).ingest(wiki, document)


@router.post("/diffs")
async def kirograph_apply_diff(app: App, wiki: str, given: DiffText) -> Applied:
    return await Service(app).apply_diff(wiki, given.diff)


@router.post("/synthesize")
async def kirograph_synthesize(app: App, wiki: str) -> Synthesized:
    return await Service(app).synthesize(wiki)
