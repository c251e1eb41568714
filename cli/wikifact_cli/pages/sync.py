"""Brings a folder and a wiki together, one way at a time. What both changed is a conflict."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from wikifact.client.pages import PageClient
from wikifact.domain.pages import (
    LISTED_PAGES,
    Batch,
    PageListing,
    PageSource,
    Problem,
    PullRequest,
    SourceListing,
)
from wikifact.domain.slugs import is_note
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact_cli.pages.folder import Folder, read_folder

Side = Literal["neither", "folder", "wiki", "both"]
Agreed = dict[str, tuple[str, str]]


class Synced(BaseModel):
    created: list[str] = []
    updated: list[str] = []
    deleted: list[str] = []
    unchanged: int = 0
    # Changed only on the side that this command does not read from.
    ahead: list[str] = []
    # Pages whose files were deleted, and that reindex was not asked to delete.
    missing: list[str] = []
    conflicts: list[str] = []
    skipped: dict[str, str] = {}
    warnings: list[Problem] = []
    # In a bound wiki, the changes to pages are only proposed.
    pull_request: PullRequest | None = None


def changed_side(file: str | None, page: str | None, agreed: tuple[str, str] | None) -> Side:
    """From the shas of the file and the page, now and when they last agreed."""
    was_file, was_page = agreed or (None, None)
    if file == page or (file, page) == (was_file, was_page):
        return "neither"
    if file == was_file:
        return "wiki"
    return "folder" if page == was_page else "both"


def export(
    book: PageClient, wiki: str, root: Path, notes: bool = False, overwrite: Collection[str] = ()
) -> Synced:
    pages = {page.slug: page for page in _sources(book, wiki)}
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInput(f"cannot make the folder {root}: {error.strerror}") from None
    folder = read_folder(root)
    state, done = folder.state(), Synced(skipped=folder.skipped)
    agreed = state.wikis.setdefault(wiki.strip().lower(), {})
    # Deletions first: where letter case does not count, a renamed page needs the old file gone.
    for slug in sorted({*pages, *folder.files, *agreed}, key=lambda slug: (slug in pages, slug)):
        if notes or not is_note(slug) or slug in folder.files:
            try:
                _export_one(folder, slug, pages.get(slug), agreed, done, slug in overwrite)
            except OSError as error:
                done.skipped.setdefault(f"{slug}.md", str(error.strerror))
    folder.remember(state)
    return done


def _export_one(
    folder: Folder, slug: str, page: PageSource | None, agreed: Agreed, done: Synced, forced: bool
) -> None:
    file = folder.files.get(slug)
    side = changed_side(file.sha if file else None, page.sha if page else None, agreed.get(slug))
    if side == "neither":
        _agree(agreed, slug, file.sha if file else None, page.sha if page else None)
        done.unchanged += bool(page)
    elif file and side != "wiki" and not forced:
        (done.conflicts if side == "both" else done.ahead).append(slug)
    elif page:
        folder.write(slug, page.source)
        agreed[slug] = (page.sha, page.sha)
        (done.updated if file else done.created).append(slug)
    elif file:
        file.path.unlink()
        agreed.pop(slug, None)
        done.deleted.append(slug)


def reindex(
    book: PageClient,
    wiki: str,
    root: Path,
    delete: bool = False,
    overwrite: Collection[str] = (),
    dry_run: bool = False,
) -> Synced:
    """One edit. A fault such as a broken link comes back as a warning, so any vault imports."""
    folder, shas = read_folder(root), dict(_shas(book, wiki))
    state, done = folder.state(), Synced(skipped=folder.skipped)
    agreed = state.wikis.setdefault(wiki.strip().lower(), {})
    if not shas:
        # The wiki was erased, or is another installation's: nothing in it was ever agreed on.
        agreed.clear()
    unread = {path[: -len(".md")] for path in folder.skipped}
    changes: list[dict[str, object]] = []
    for slug in sorted({*folder.files, *agreed} - unread):
        file, sha = folder.files.get(slug), shas.get(slug)
        side = changed_side(file.sha if file else None, sha, agreed.get(slug))
        if side == "neither":
            _agree(agreed, slug, file.sha if file else None, sha)
            done.unchanged += bool(file)
        elif side != "folder" and slug not in overwrite:
            (done.conflicts if side == "both" else done.ahead).append(slug)
        elif file:
            changes.append({"slug": slug, "sha": sha, "content": file.source})
        elif delete:
            changes.append({"slug": slug, "sha": sha, "delete": True})
        else:
            done.missing.append(slug)
    if changes:
        batch = {"summary": "Reindex a folder", "lenient": True, "dry_run": dry_run}
        result = book.committed(wiki, book.edit(wiki, build(Batch, {**batch, "changes": changes})))
        done.warnings, done.pull_request = result.warnings, result.pull_request
        for change in result.changes:
            file = folder.files.get(change.slug)
            # Until it is merged the file is still ahead, and an export must leave it alone.
            if not result.pull_request or is_note(change.slug):
                _agree(agreed, change.slug, file.sha if file else None, change.sha)
            if change.action == "unchanged":
                done.unchanged += 1
            else:
                getattr(done, change.action).append(change.slug)
    if not dry_run:
        folder.remember(state)
    return done


def _agree(agreed: Agreed, slug: str, file: str | None, page: str | None) -> None:
    if file and page:
        agreed[slug] = (file, page)
    else:
        agreed.pop(slug, None)


def _sources(book: PageClient, wiki: str) -> Iterator[PageSource]:
    asked = SourceListing()
    while True:
        batch = book.sources(wiki, asked)
        yield from batch.pages
        if batch.next is None:
            return
        asked.after = batch.next


def _shas(book: PageClient, wiki: str) -> Iterator[tuple[str, str]]:
    asked = PageListing(notes=True, limit=LISTED_PAGES)
    while True:
        batch = book.listing(wiki, asked)
        yield from ((page.slug, page.sha) for page in batch.pages)
        if batch.next is None:
            return
        asked.cursor = batch.next
