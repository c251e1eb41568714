"""The routes for drafts. They have no MCP tool: applying a draft is a person's decision."""

from anyio.to_thread import run_sync
from fastapi import APIRouter

from wikifact.domain.drafts import Application, Applied, Draft, DraftList, DraftListing, NewDrafts
from wikifact.usecases import drafts
from wikifact_gateway.backend import Direct
from wikifact_gateway.routes import InQuery, SignedIn, Wait
from wikifact_gateway.waiting import settled

router = APIRouter(prefix="/api/v1/wikis")


@router.post("/{wiki}/drafts")
def keep_drafts(context: SignedIn, wiki: str, batch: NewDrafts) -> DraftList:
    """Keep drafts, and return the new ones."""
    return drafts.keep(context, wiki, batch)


@router.get("/{wiki}/drafts")
def list_drafts(context: SignedIn, wiki: str, asked: InQuery[DraftListing]) -> DraftList:
    """The drafts that are open or being judged, oldest first. `all` adds the rest."""
    return drafts.listing(context, wiki, asked)


@router.get("/{wiki}/drafts/{draft_id}")
def get_draft(context: SignedIn, wiki: str, draft_id: str) -> Draft:
    """One draft, with the user's own words."""
    return drafts.get(context, wiki, draft_id)


@router.post("/{wiki}/drafts/{draft_id}/apply")
async def apply_draft(
    context: SignedIn, wiki: str, draft_id: str, asked: Application | None = None, wait: Wait = 0
) -> Applied:
    """Submit a wiki draft to the judge, or record that the caller has written a note."""
    applied = await run_sync(drafts.apply, context, wiki, draft_id, asked or Application())
    if applied.request is None or not wait:
        return applied
    request = await settled(Direct(context), wiki, applied.request, wait)
    return Applied(draft=await run_sync(drafts.get, context, wiki, draft_id), request=request)


@router.post("/{wiki}/drafts/{draft_id}/dismiss")
def dismiss_draft(context: SignedIn, wiki: str, draft_id: str) -> Draft:
    """Decide against a draft."""
    return drafts.dismiss(context, wiki, draft_id)
