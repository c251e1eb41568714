"""The routes for wikis, their options, and the checkouts that belong to them."""

from fastapi import APIRouter

from wikifact.domain.options import Options, OptionsChange
from wikifact.domain.overview import Stats
from wikifact.domain.views import WikiList, WikiView
from wikifact.domain.wikis import CheckoutQuery, CheckoutWiki, Rename
from wikifact.usecases import checkouts, overview, wikis
from wikifact_gateway.routes import SignedIn

router = APIRouter(prefix="/api/v1")


@router.get("/wikis")
def list_wikis(context: SignedIn) -> WikiList:
    """The wikis that the token reaches, with their counts of facts."""
    return wikis.list_wikis(context)


@router.delete("/wikis/{wiki}")
def delete_wiki(context: SignedIn, wiki: str) -> WikiList:
    """Erase a wiki with all its history, and list those that remain."""
    return wikis.delete_wiki(context, wiki)


@router.get("/wikis/{wiki}/stats")
def stats(context: SignedIn, wiki: str) -> Stats:
    """What the wiki has served, what it caught, and what goes unused."""
    return overview.stats(context, wiki)


@router.get("/wikis/{wiki}/options")
def get_options(context: SignedIn, wiki: str) -> Options:
    """The wiki's options. Of the deny-list, only its length is given."""
    return wikis.get_options(context, wiki)


@router.patch("/wikis/{wiki}/options")
def set_options(context: SignedIn, wiki: str, change: OptionsChange) -> Options:
    """Change the options that are given, and leave the rest."""
    return wikis.set_options(context, wiki, change)


@router.post("/wikis/{wiki}/rename")
def rename_wiki(context: SignedIn, wiki: str, asked: Rename) -> WikiView:
    """The old name keeps working, and so do the tokens that reach it."""
    return wikis.rename_wiki(context, wiki, asked)


@router.post("/checkouts")
def find_wiki(context: SignedIn, asked: CheckoutQuery) -> CheckoutWiki:
    """The wiki of a checkout. If the token may write, the wiki remembers the checkout."""
    return checkouts.find_wiki(context, asked)
