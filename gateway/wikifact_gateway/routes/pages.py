"""The routes for pages. A slug may hold slashes, so a page is named in the query or the body."""

from collections.abc import Callable

from anyio.to_thread import run_sync
from fastapi import APIRouter

from wikifact.context import Context
from wikifact.domain.github import Binding, IndexFiles, Synced, Syncing
from wikifact.domain.limits import WAIT_SECONDS
from wikifact.domain.pages import (
    Backlinks,
    Batch,
    ConflictList,
    ConflictListing,
    EditResult,
    Guide,
    History,
    Lint,
    Named,
    PageList,
    PageListing,
    PageSources,
    PageView,
    Proposal,
    Reading,
    Reverting,
    Settling,
    SourceListing,
)
from wikifact.domain.views import RequestView
from wikifact.usecases import github, pages
from wikifact_gateway.backend import Direct
from wikifact_gateway.routes import InQuery, SignedIn, Wait, waited
from wikifact_gateway.waiting import committed

router = APIRouter(prefix="/api/v1/wikis/{wiki}")


async def _committed(
    context: Context, wait: float, call: Callable[..., EditResult], wiki: str, *arguments: object
) -> EditResult:
    result = await run_sync(call, context, wiki, *arguments)
    return await committed(Direct(context), wiki, result, wait)


@router.get("/pages")
def list_pages(context: SignedIn, wiki: str, asked: InQuery[PageListing]) -> PageList:
    """The wiki's pages, without their text."""
    return pages.listing(context, wiki, asked)


@router.get("/pages/read")
def read_page(context: SignedIn, wiki: str, asked: InQuery[Reading]) -> PageView:
    """Read a page."""
    return pages.read(context, wiki, asked)


@router.get("/pages/backlinks")
def page_backlinks(context: SignedIn, wiki: str, asked: InQuery[Named]) -> Backlinks:
    """The pages that link to a page."""
    return pages.backlinks(context, wiki, asked)


@router.get("/pages/history")
def page_history(context: SignedIn, wiki: str, asked: InQuery[Named]) -> History:
    """A page's versions, newest first."""
    return pages.history(context, wiki, asked)


@router.get("/pages/sources")
def page_sources(context: SignedIn, wiki: str, asked: InQuery[SourceListing]) -> PageSources:
    """Every page's source, working notes included, a hundred at a time."""
    return pages.sources(context, wiki, asked)


@router.get("/pages/guide")
def editing_guide(context: SignedIn, wiki: str) -> Guide:
    """The rules for writing this wiki's pages."""
    return pages.guide(context, wiki)


@router.get("/pages/lint")
def lint_pages(context: SignedIn, wiki: str) -> Lint:
    """Contradictions are those that the last check of the prose found."""
    return pages.lint(context, wiki)


@router.post("/pages/check-prose")
async def check_prose(context: SignedIn, wiki: str, wait: Wait = 0) -> RequestView:
    """Have the judge compare the pages' prose with the active facts."""
    return await waited(context, wait, pages.check_prose, wiki)


@router.post("/pages/edits")
async def propose_edit(
    context: SignedIn, wiki: str, proposal: Proposal, wait: Wait = WAIT_SECONDS
) -> EditResult:
    """Up to ten changes, which land together or not at all."""
    return await _committed(context, wait, pages.propose, wiki, proposal)


@router.post("/pages/reindex")
async def reindex_pages(
    context: SignedIn, wiki: str, batch: Batch, wait: Wait = WAIT_SECONDS
) -> EditResult:
    """Many changes and pending conflicts in one commit. The caller reads the files."""
    return await _committed(context, wait, pages.edit, wiki, batch)


@router.post("/pages/revert")
async def revert_page(
    context: SignedIn, wiki: str, asked: Reverting, wait: Wait = WAIT_SECONDS
) -> EditResult:
    """Give a page a new version with the text of an old one."""
    return await _committed(context, wait, pages.revert, wiki, asked)


@router.post("/pages/accept")
async def accept_pending(
    context: SignedIn, wiki: str, asked: Named, wait: Wait = WAIT_SECONDS
) -> EditResult:
    """Move the drafts that wait for a page into it."""
    return await _committed(context, wait, pages.accept, wiki, asked)


@router.get("/pages/conflicts")
def list_conflicts(context: SignedIn, wiki: str, asked: InQuery[ConflictListing]) -> ConflictList:
    """Rival claims about a section of a page."""
    return pages.conflicts(context, wiki, asked)


@router.post("/pages/conflicts/{conflict_id}/settle")
async def settle_conflict(
    context: SignedIn, wiki: str, conflict_id: str, asked: Settling, wait: Wait = WAIT_SECONDS
) -> EditResult:
    """Choose which claim of a conflict is kept."""
    return await _committed(context, wait, pages.settle, wiki, conflict_id, asked)


@router.post("/pages/bind")
def bind_repository(context: SignedIn, wiki: str, asked: Binding) -> Synced:
    """Bind the wiki to a GitHub repository. It needs an admin of the whole installation."""
    return github.bind(context, wiki, asked)


@router.post("/pages/sync")
def sync_repository(context: SignedIn, wiki: str, asked: Syncing | None = None) -> Synced:
    """Take in what was merged, and offer the repository what it lacks."""
    return github.sync(context, wiki, asked or Syncing())


@router.get("/pages/index")
def page_index(context: SignedIn, wiki: str) -> IndexFiles:
    """The facts that pages show, and the rules, as the files that `pages check` reads."""
    return github.index_files(context, wiki)
