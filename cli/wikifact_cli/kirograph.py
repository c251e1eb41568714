"""The caller's side of KiroGraph's tools. Their paths are read here, inside the project."""

import os
from pathlib import Path

from wikifact.client import Client
from wikifact.client.pages import PageClient
from wikifact.domain.documents import Document
from wikifact.domain.pages import Batch, EditResult, Reading
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput, NotFound
from wikifact.kirograph import sources
from wikifact.kirograph.render import MANIFEST, SCHEMA, first_text
from wikifact.settings import Settings
from wikifact.text.markers import inert
from wikifact_cli import page_folder
from wikifact_cli.checkout.branches import UNCOMMITTED
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.identity import Project
from wikifact_cli.ingest import files
from wikifact_cli.ingest.files import Origins

FOLDER = ".kirograph/wiki"
_LISTED = 50


def read_source(path: Path, root: Path, name: str | None) -> Document:
    """Named as `wikifact ingest` names it, so that its quotes can be verified."""
    try:
        if not path.is_file():
            raise InvalidInput("does not exist, or is not a plain file")
        text = files.read(path)
    except (InvalidInput, OSError) as error:
        raise InvalidInput(f"the source file {getattr(error, 'strerror', error)}") from None
    origin = Origins(Settings().default_branches).in_git(path)
    fields = origin or {"name": path.relative_to(root).as_posix()}
    if name and name != fields["name"]:
        # Under another name it is no file of the repository, but is as old and as unmerged.
        if fields.get("branch") == UNCOMMITTED:
            del fields["branch"]
        fields = {f: fields[f] for f in ("observed_at", "branch") if f in fields} | {"name": name}
    return build(Document, fields | {"text": text})


class _Importer(PageClient):
    """The folder's MANIFEST is a table of its pages, which the wiki makes afresh on each read."""

    def edit(self, wiki: str, batch: Batch) -> EditResult:
        for step in batch.changes:
            if step.slug == MANIFEST and step.content:
                step.content = first_text(MANIFEST)
        return super().edit(wiki, batch)


def reindex(client: Client, wiki: str, folder: Path) -> page_folder.Synced:
    book = _Importer(client)
    # What init wrote, and nobody has changed, gives way to the folder's.
    untouched = [slug for slug in (SCHEMA, MANIFEST) if _is_as_created(book, wiki, slug)]
    return page_folder.reindex(book, wiki, folder, overwrite=untouched)


def _is_as_created(book: PageClient, wiki: str, slug: str) -> bool:
    try:
        return book.read(wiki, Reading(page=slug)).source == first_text(slug)
    except NotFound:
        return False


def report(done: page_folder.Synced) -> str:
    groups = {
        "Created": done.created,
        "Updated": done.updated,
        "Newer in the wiki, and kept": done.ahead,
        "Without a file, and kept": done.missing,
        "In conflict, and kept (`wikifact pages reindex DIR --overwrite SLUG` takes the file)": (
            done.conflicts
        ),
    }
    changed = {*done.created, *done.updated} - {SCHEMA, MANIFEST}
    lines = [f"{label}: {_some(slugs)}" for label, slugs in groups.items() if slugs]
    lines += [f"Skipped {path}: {why}" for path, why in list(done.skipped.items())[:_LISTED]]
    lines += [f"Warning: {problem}" for problem in done.warnings[:_LISTED]]
    head = f"Reindexed {len(changed)} wiki page(s); {done.unchanged} file(s) unchanged."
    return "\n  ".join([head, *map(inert, lines)])


def _some(slugs: list[str]) -> str:
    more = f" and {len(slugs) - _LISTED} more" if len(slugs) > _LISTED else ""
    return ", ".join(slugs[:_LISTED]) + more


class StdioCaller:
    def __init__(self, client: Client, wiki: str | None, project: Path | None) -> None:
        self.backend, self._given = client, wiki
        self._start = (project or Path.cwd()).resolve()
        self._checkout = Checkout.around(self._start)
        checkout = None if project else self._checkout
        self._root = checkout.root.resolve() if checkout else self._start

    def wiki(self, project: str | None) -> str:
        folder = self._folder(project)
        # A repository inside the project has a wiki of its own.
        nested = project and Checkout.around(folder) != self._checkout
        # Each time, since this server may have started before the gateway.
        return self._given or Project.at(folder if nested else self._start, fresh=False).wiki

    def file(self, project: str | None, source: str, name: str | None) -> Document | None:
        if not sources.could_be_path(source):
            return None
        folder = self._folder(project)
        try:
            path = self._inside(folder, source.strip(), "source")
        except InvalidInput:
            if sources.reads_as_path(source):
                raise
            return None
        if sources.reads_as_path(source) or os.path.isfile(path):  # noqa: PTH113
            return read_source(path, self._root, name)
        return None

    def reindex(self, project: str | None, folder: str | None) -> str:
        path = self._inside(self._folder(project), folder or FOLDER, "the folder")
        if not folder and not os.path.exists(path):  # noqa: PTH110
            return f"There is no {FOLDER} to import. The wiki's index is always current."
        if not os.path.isdir(path):  # noqa: PTH112
            raise InvalidInput("the folder does not exist, or is a file")
        return report(reindex(self.backend, self.wiki(project), path))

    def _folder(self, project: str | None) -> Path:
        if not project:
            return self._start
        folder = self._inside(self._start, project, "projectPath")
        if not os.path.isdir(folder):  # noqa: PTH112
            raise InvalidInput("projectPath is not a folder")
        return folder

    def _inside(self, base: Path, given: str, what: str) -> Path:
        """With every link followed. Whether something outside exists is never told."""
        if Path.home().resolve().is_relative_to(self._root):
            # Some clients start their servers there.
            raise InvalidInput(
                f"{what} is not read, because the server runs in {self._root}, which is no project;"
                " start it with `wikifact mcp --tools kirograph --project DIR`"
            )
        try:
            path = (base / Path(given.removeprefix("file://")).expanduser()).resolve()
        except (OSError, RuntimeError):
            raise InvalidInput(f"{what} is not a usable path") from None
        if not path.is_relative_to(self._root):
            raise InvalidInput(f"{what} leads outside the project, {self._root}")
        return path
