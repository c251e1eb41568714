"""A folder of pages, and its exchange with a wiki."""

import os
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ValidationError

from wikifact.client.pages import PageClient
from wikifact.domain.fields import storable
from wikifact.domain.pages import (
    LISTED_PAGES,
    PAGE_CHARS,
    STATE_FILE,
    Batch,
    PageListing,
    PageSource,
    Problem,
    PullRequest,
    ShownFact,
    SourceListing,
)
from wikifact.domain.slugs import blob_sha, checked_slug, is_note
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput

if TYPE_CHECKING:
    from wikifact.github.check import Contents

_LARGEST_BYTES = 5 * PAGE_CHARS
_TOO_LARGE = f"it is over the limit of {PAGE_CHARS:,} characters"

# A full deny-list takes 720 kB.
_LARGEST_INDEX_BYTES = 2 * 1024**2

Side = Literal["neither", "folder", "wiki", "both"]
Agreed = dict[str, tuple[str, str]]


class State(BaseModel):
    """By wiki and slug, the shas of the file and of the page when they last agreed.

    The two differ if the wiki masked a secret.
    """

    wikis: dict[str, dict[str, tuple[str, str]]] = {}


@dataclass(frozen=True)
class File:
    path: Path
    source: str
    sha: str


@dataclass
class Folder:
    root: Path
    files: dict[str, File] = field(default_factory=dict)
    # Markdown files that cannot be pages, by path, each with the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    # Empty files, which Obsidian makes on a click. They are no pages yet, and no fault.
    empty: dict[str, Path] = field(default_factory=dict)

    def write(self, slug: str, source: str) -> None:
        known = self.files[slug].path if slug in self.files else self.empty.get(slug)
        path = known or self.root / f"{checked_slug(slug)}.md"
        if path.resolve() != path:
            raise OSError(0, "its path goes through a link")
        if not known and path.exists():
            raise OSError(0, "another file is in its place")
        _replace(path, source)

    def state(self) -> State:
        path = self.root / STATE_FILE
        if path.is_symlink() or not path.is_file():
            return State()
        try:
            return State.model_validate_json(_utf8(path.read_bytes()))
        except (OSError, ValueError, ValidationError):
            raise InvalidInput(
                f"{path} is damaged; delete it, and files that differ from their pages will show"
                " as conflicts"
            ) from None

    def remember(self, state: State) -> None:
        try:
            _replace(self.root / STATE_FILE, state.model_dump_json(indent=1) + "\n")
        except OSError as error:
            raise InvalidInput(
                f"cannot write {STATE_FILE} in {self.root}: {error.strerror}"
            ) from None


def read_folder(root: Path) -> Folder:
    """Every .md file, but for hidden ones such as those under .obsidian and .git."""
    if not root.is_dir():
        raise InvalidInput(f"{root} is not a folder")
    folder = Folder(root.resolve())

    def unreadable(error: OSError) -> None:
        raise InvalidInput(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder.root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(".md") and not name.startswith("."):
                path = Path(parent, name)
                relative = path.relative_to(folder.root).as_posix()
                try:
                    _read_file(folder, path, relative)
                except (OSError, ValueError) as error:
                    folder.skipped[relative] = str(getattr(error, "strerror", error))
    return folder


def _read_file(folder: Folder, path: Path, relative: str) -> None:
    if path.is_symlink() or not path.is_file():
        raise ValueError("it is a link, or not a plain file")
    try:
        slug = checked_slug(relative)
    except ValueError as error:
        raise ValueError(f"its name {error}") from None
    if slug in folder.files:
        raise ValueError("another file has the same slug")
    if path.stat().st_size > _LARGEST_BYTES or len(source := _utf8(path.read_bytes())) > PAGE_CHARS:
        raise ValueError(_TOO_LARGE)
    if source.strip():
        folder.files[slug] = File(path, source, blob_sha(source))
    else:
        folder.empty[slug] = path


def _utf8(data: bytes) -> str:
    """Only UTF-8, as for a file that comes from GitHub."""
    try:
        return storable(data.decode())
    except ValueError:
        raise ValueError("it is not UTF-8 text, or holds a NUL byte; save it as UTF-8") from None


def write_file(root: Path, name: str, text: str) -> None:
    """`root` has been resolved."""
    path = root / name
    try:
        if path.resolve() != path:
            raise OSError(0, "its path goes through a link")
        _replace(path, text)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None


def _replace(path: Path, text: str) -> None:
    """Whole or not at all, and never through a link at that path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".wikifact-") as scratch:
        draft = Path(scratch, "new")
        draft.write_bytes(text.encode())
        draft.replace(path)


def read_contents(root: Path) -> "Contents":
    # Here and below, since it brings the Markdown parser and the secret scanner.
    from wikifact.github import check

    folder = read_folder(root)
    contents = check.Contents(unread=folder.skipped)
    for slug, file in folder.files.items():
        contents.pages[slug] = (file.path.relative_to(folder.root).as_posix(), file.source)
    if (path := folder.root / check.RULES).exists() or path.is_symlink():
        try:
            contents.rules = check.RulesFile.model_validate_json(_text(path)).rules()
        except (OSError, ValueError) as error:
            # Going on would check by no rules at all.
            raise InvalidInput(f"{root / check.RULES}: {_why(error)}") from None
    for path in sorted((folder.root / check.FACTS).glob("*.json")):
        name = f"{check.FACTS}/{path.name}"
        try:
            fact = ShownFact.model_validate_json(_text(path), extra="forbid")
            if fact.id != check.fact_at(name):
                raise ValueError("its name is not its fact's id")
        except (OSError, ValueError) as error:
            contents.unread[name] = _why(error)
        else:
            contents.facts[fact.id] = fact
            contents.entries[name] = f"{fact.text or ''}\n{fact.replaced_by or ''}"
    return contents


def write_index(root: Path, files: dict[str, str]) -> None:
    from wikifact.github import check

    root = root.resolve()
    for name, text in files.items():
        if name == check.RULES or check.fact_at(name):
            write_file(root, name, text)
    for path in (root / check.FACTS).glob("*.json"):
        name = f"{check.FACTS}/{path.name}"
        if check.fact_at(name) and name not in files and path.resolve() == path:
            path.unlink()


def _text(path: Path) -> str:
    if path.resolve() != path or not path.is_file():
        raise ValueError("it is a link, or not a plain file")
    if path.stat().st_size > _LARGEST_INDEX_BYTES:
        raise ValueError(f"it is over the limit of {_LARGEST_INDEX_BYTES:,} bytes")
    return _utf8(path.read_bytes())


def _why(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return f"it is damaged: {error.errors()[0]['msg']}"
    return str(getattr(error, "strerror", error))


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
    client: PageClient, wiki: str, root: Path, notes: bool = False, overwrite: Collection[str] = ()
) -> Synced:
    pages = {page.slug: page for page in _sources(client, wiki)}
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
    client: PageClient,
    wiki: str,
    root: Path,
    delete: bool = False,
    overwrite: Collection[str] = (),
    dry_run: bool = False,
) -> Synced:
    """One edit. A fault such as a broken link comes back as a warning, so any vault imports."""
    folder, shas = read_folder(root), dict(_shas(client, wiki))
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
        result = client.committed(
            wiki, client.edit(wiki, build(Batch, {**batch, "changes": changes}))
        )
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


def _sources(client: PageClient, wiki: str) -> Iterator[PageSource]:
    asked = SourceListing()
    while True:
        batch = client.sources(wiki, asked)
        yield from batch.pages
        if batch.next is None:
            return
        asked.after = batch.next


def _shas(client: PageClient, wiki: str) -> Iterator[tuple[str, str]]:
    asked = PageListing(notes=True, limit=LISTED_PAGES)
    while True:
        batch = client.listing(wiki, asked)
        yield from ((page.slug, page.sha) for page in batch.pages)
        if batch.next is None:
            return
        asked.cursor = batch.next
