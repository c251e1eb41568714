"""The routes for pages. A slug may hold slashes, so a page is named in the query or the body."""

from collections.abc import Callable
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Query

from wikifact.domain import pages
from wikifact.domain.github import Binding, IndexFiles, Synced, Syncing
from wikifact.domain.limits import WAIT_SECONDS
from wikifact.domain.options import Options, OptionsChange
from wikifact.domain.pages import EditResult
from wikifact.domain.views import RequestView
from wikifact.usecases import github
from wikifact.usecases.pages import Pages
from wikifact_gateway.auth import App
from wikifact_gateway.routes.facts import Wait, waited
from wikifact_gateway.waiting import committed

router = APIRouter(prefix="/api/v1/wikis/{wiki}")


async def _pages(app: App) -> Pages:
    return Pages(app)


Book = Annotated[Pages, Depends(_pages)]


async def _edited(
    book: Pages, wait: float, call: Callable[..., EditResult], wiki: str, *arguments: object
) -> EditResult:
    return await committed(book, wiki, await run_sync(call, wiki, *arguments), wait)


@router.get("/pages")
def list_pages(
    book: Book, wiki: str, asked: Annotated[pages.PageListing, Query()]
) -> pages.PageList:
    return book.listing(wiki, asked)


@router.get("/pages/search")
def search_pages(
    book: Book, wiki: str, asked: Annotated[pages.PageSearch, Query()]
) -> pages.PageHits:
    return book.search(wiki, asked)


@router.get("/pages/read")
def read_page(book: Book, wiki: str, asked: Annotated[pages.Reading, Query()]) -> pages.PageView:
    return book.read(wiki, asked)


@router.get("/pages/backlinks")
def page_backlinks(
    book: Book, wiki: str, asked: Annotated[pages.Named, Query()]
) -> pages.Backlinks:
    return book.backlinks(wiki, asked)


@router.get("/pages/history")
def page_history(book: Book, wiki: str, asked: Annotated[pages.Named, Query()]) -> pages.History:
    return book.history(wiki, asked)


@router.get("/pages/sources")
def page_sources(
    book: Book, wiki: str, asked: Annotated[pages.SourceListing, Query()]
) -> pages.PageSources:
    """Every page's source, working notes included, a hundred at a time."""
    return book.sources(wiki, asked)


@router.get("/pages/guide")
def editing_guide(book: Book, wiki: str) -> pages.Guide:
    return book.guide(wiki)


@router.get("/pages/lint")
def lint_pages(book: Book, wiki: str) -> pages.Lint:
    """Contradictions are those that the last check of the prose found."""
    return book.lint(wiki)


@router.post("/pages/check-prose")
async def check_prose(book: Book, wiki: str, wait: Wait = 0) -> RequestView:
    """Have the judge compare the pages' prose with the active facts."""
    return await waited(book.core, wait, book.check_prose, wiki)


@router.post("/pages/edits")
async def propose_edit(
    book: Book, wiki: str, proposal: pages.Proposal, wait: Wait = WAIT_SECONDS
) -> EditResult:
    """Up to ten changes, which land together or not at all."""
    return await _edited(book, wait, book.propose, wiki, proposal)


@router.post("/pages/reindex")
async def reindex_pages(
    book: Book, wiki: str, batch: pages.Batch, wait: Wait = WAIT_SECONDS
) -> EditResult:
    """Many changes and pending conflicts in one commit. The caller reads the files."""
    return await _edited(book, wait, book.edit, wiki, batch)


@router.post("/pages/revert")
async def revert_page(
    book: Book, wiki: str, asked: pages.Reverting, wait: Wait = WAIT_SECONDS
) -> EditResult:
    return await _edited(book, wait, book.revert, wiki, asked)


@router.post("/pages/accept")
async def accept_pending(
    book: Book, wiki: str, asked: pages.Named, wait: Wait = WAIT_SECONDS
) -> EditResult:
    """Move the drafts that wait for a page into it."""
    return await _edited(book, wait, book.accept, wiki, asked)


@router.get("/pages/conflicts")
def list_conflicts(
    book: Book, wiki: str, asked: Annotated[pages.ConflictListing, Query()]
) -> pages.ConflictList:
    return book.conflicts(wiki, asked)


@router.post("/pages/conflicts/{conflict_id}/settle")
async def settle_conflict(
    book: Book, wiki: str, conflict_id: str, asked: pages.Settling, wait: Wait = WAIT_SECONDS
) -> EditResult:
    return await _edited(book, wait, book.settle, wiki, conflict_id, asked)


@router.post("/pages/bind")
def bind_repository(app: App, wiki: str, asked: Binding) -> Synced:
    """Bind the wiki to a GitHub repository. It needs an admin of the whole installation."""
    return github.bind(app, wiki, asked)


@router.post("/pages/sync")
def sync_repository(app: App, wiki: str, asked: Syncing | None = None) -> Synced:
    """Take in what was merged, and offer the repository what it lacks."""
    return github.sync(app, wiki, asked or Syncing())


@router.get("/pages/index")
def page_index(app: App, wiki: str) -> IndexFiles:
    """The facts that pages show, and the rules, as the files that `pages check` reads."""
    return github.index_files(app, wiki)


@router.get("/options")
def get_options(book: Book, wiki: str) -> Options:
    return book.options(wiki)


@router.patch("/options")
def set_options(book: Book, wiki: str, change: OptionsChange) -> Options:
    return book.set_options(wiki, change)
