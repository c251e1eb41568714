"""The REST routes for gaps."""

from fastapi import APIRouter

from wikifact.domain.gaps import Closing, Gap, GapList, GapListing, NewGap
from wikifact.usecases import gaps
from wikifact_gateway.routes import InQuery, SignedIn

router = APIRouter(prefix="/api/v1/wikis")


@router.get("/{wiki}/gaps")
def list_gaps(context: SignedIn, wiki: str, listing: InQuery[GapListing]) -> GapList:
    """The questions that found no relevant fact, most asked first. Open ones are searched again."""
    return gaps.list_gaps(context, wiki, listing)


@router.post("/{wiki}/gaps")
def add_gap(context: SignedIn, wiki: str, new: NewGap) -> Gap:
    """Add a gap, or count once more the one that it rewords."""
    return gaps.add_gap(context, wiki, new)


@router.post("/{wiki}/gaps/{gap_id}/close")
def close_gap(context: SignedIn, wiki: str, gap_id: str, closing: Closing) -> Gap:
    """Close a gap. It opens again if a search for it finds nothing relevant."""
    return gaps.close_gap(context, wiki, gap_id, closing)
