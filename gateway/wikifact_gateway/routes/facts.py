"""The routes that read facts, submit and import them, and carry an admin's decisions."""

from fastapi import APIRouter

from wikifact.domain.inputs import Import, Keep, Listing, Retraction, Reversion, Submission
from wikifact.domain.views import FactDetail, FactList, RequestView
from wikifact.usecases import facts
from wikifact_gateway.routes import InQuery, SignedIn, Wait, waited

router = APIRouter(prefix="/api/v1/wikis")


@router.get("/{wiki}/facts")
def list_facts(context: SignedIn, wiki: str, listing: InQuery[Listing]) -> FactList:
    """The wiki's facts, `limit` at a time."""
    return facts.list_facts(context, wiki, listing)


@router.get("/{wiki}/facts/{fact_id}")
def get_fact(context: SignedIn, wiki: str, fact_id: str) -> FactDetail:
    """One fact, with its evidence and its versions."""
    return facts.get_fact(context, wiki, fact_id)


@router.post("/{wiki}/requests")
async def submit(
    context: SignedIn, wiki: str, submission: Submission, wait: Wait = 0
) -> RequestView:
    """Submit a claim. The first write creates the wiki."""
    return await waited(context, wait, facts.submit, wiki, submission)


@router.post("/{wiki}/import")
async def import_facts(context: SignedIn, wiki: str, batch: Import, wait: Wait = 0) -> RequestView:
    """Store facts as active, without judging. `fact_ids` follows the input's order."""
    return await waited(context, wait, facts.import_facts, wiki, batch)


@router.post("/{wiki}/facts/{fact_id}/keep")
async def keep(
    context: SignedIn, wiki: str, fact_id: str, choice: Keep, wait: Wait = 0
) -> RequestView:
    """Settle a doubted fact without the judge."""
    return await waited(context, wait, facts.keep, wiki, fact_id, choice)


@router.post("/{wiki}/facts/{fact_id}/retract")
async def retract(
    context: SignedIn, wiki: str, fact_id: str, asked: Retraction, wait: Wait = 0
) -> RequestView:
    """Retire a fact without the judge, and re-check what rests on it."""
    return await waited(context, wait, facts.retract, wiki, fact_id, asked)


@router.post("/{wiki}/facts/{fact_id}/revert")
async def revert(
    context: SignedIn, wiki: str, fact_id: str, asked: Reversion | None = None, wait: Wait = 0
) -> RequestView:
    """Restore an earlier version, or a retired fact, without the judge."""
    asked = asked or Reversion()
    return await waited(context, wait, facts.revert, wiki, fact_id, asked)


@router.post("/{wiki}/cleanup")
async def cleanup(context: SignedIn, wiki: str, wait: Wait = 0) -> RequestView:
    """Look through the whole wiki for duplicates and contradictions."""
    return await waited(context, wait, facts.cleanup, wiki)


@router.post("/{wiki}/rejudge")
async def rejudge(context: SignedIn, wiki: str, wait: Wait = 0) -> RequestView:
    """Put every doubted fact before the judge that is now set."""
    return await waited(context, wait, facts.rejudge, wiki)
