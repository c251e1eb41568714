"""The REST routes for gaps."""

from typing import Annotated

from fastapi import APIRouter, Query

from wikifact.gaps import usecases
from wikifact.gaps.models import Closing, Gap, GapListing, GapPage, NewGap
from wikifact_gateway.auth import App

router = APIRouter(prefix="/api/v1/wikis")


@router.get("/{wiki}/gaps")
def list_gaps(app: App, wiki: str, listing: Annotated[GapListing, Query()]) -> GapPage:
    """The questions that found no relevant fact, most asked first. Open ones are searched again."""
    return usecases.list_gaps(app, wiki, listing)


@router.post("/{wiki}/gaps")
def add_gap(app: App, wiki: str, new: NewGap) -> Gap:
    """Add a gap, or count once more the one that it rewords."""
    return usecases.add_gap(app, wiki, new)


@router.post("/{wiki}/gaps/{gap_id}/close")
def close_gap(app: App, wiki: str, gap_id: str, closing: Closing) -> Gap:
    """Close a gap. It opens again if a search for it finds nothing relevant."""
    return usecases.close_gap(app, wiki, gap_id, closing)
