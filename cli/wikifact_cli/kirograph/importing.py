"""Imports a folder that KiroGraph wrote."""

from pathlib import Path

from wikifact.client import Client
from wikifact.errors import NotFound
from wikifact.kirograph.prompt import MANIFEST, SCHEMA, first_text
from wikifact.pages.client import PageClient
from wikifact.pages.inputs import Batch, Reading
from wikifact.pages.views import EditResult
from wikifact.render import inert
from wikifact_cli.pages import sync

FOLDER = ".kirograph/wiki"
_LISTED = 50


class _Importer(PageClient):
    """The folder's MANIFEST is a table of its pages, which the wiki makes afresh on each read."""

    def edit(self, wiki: str, batch: Batch) -> EditResult:
        for step in batch.changes:
            if step.slug == MANIFEST and step.content:
                step.content = first_text(MANIFEST)
        return super().edit(wiki, batch)


def reindex(client: Client, wiki: str, folder: Path) -> sync.Synced:
    book = _Importer(client)
    # What init wrote, and nobody has changed, gives way to the folder's.
    untouched = [slug for slug in (SCHEMA, MANIFEST) if _is_as_created(book, wiki, slug)]
    return sync.reindex(book, wiki, folder, overwrite=untouched)


def _is_as_created(book: PageClient, wiki: str, slug: str) -> bool:
    try:
        return book.read(wiki, Reading(page=slug)).source == first_text(slug)
    except NotFound:
        return False


def report(done: sync.Synced) -> str:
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
