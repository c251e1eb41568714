"""The routes for wikis and their options."""

from fastapi import APIRouter

from wikifact.domain.options import Options, OptionsChange
from wikifact.domain.views import WikiList
from wikifact.usecases import wikis
from wikifact_gateway.routes import SignedIn

router = APIRouter(prefix="/api/v1/wikis")


@router.get("")
def list_wikis(context: SignedIn) -> WikiList:
    return wikis.list_wikis(context)


@router.delete("/{wiki}")
def delete_wiki(context: SignedIn, wiki: str) -> WikiList:
    """Erase a wiki with all its history, and list those that remain."""
    return wikis.delete_wiki(context, wiki)


@router.get("/{wiki}/options")
def get_options(context: SignedIn, wiki: str) -> Options:
    return wikis.get_options(context, wiki)


@router.patch("/{wiki}/options")
def set_options(context: SignedIn, wiki: str, change: OptionsChange) -> Options:
    return wikis.set_options(context, wiki, change)
