"""`wikifact pages export` and `reindex`."""

from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.errors import InvalidInput
from wikifact.pages import render
from wikifact.pages.client import PageClient
from wikifact.render import inert
from wikifact_cli import options
from wikifact_cli.hooks.project import Project
from wikifact_cli.options import Json
from wikifact_cli.pages import sync
from wikifact_cli.pages.editing import DryRun
from wikifact_cli.pages.folder import Folder

Directory = Annotated[Path, typer.Argument(metavar="DIR", help="A folder of .md files.")]
Wiki = Annotated[
    str | None,
    typer.Option("--wiki", "-w", help="Default: the folder's last, or else this repository's."),
]
Overwrite = Annotated[
    list[str] | None,
    typer.Option(metavar="SLUG", help="Settle this page's conflict by overwriting; repeatable."),
]


def export(
    folder: Directory,
    wiki: Wiki = None,
    notes: Annotated[bool, typer.Option("--notes", help="Include working notes.")] = False,
    index: Annotated[
        bool, typer.Option("--index", help="Also write the facts and rules for `pages check`.")
    ] = False,
    overwrite: Overwrite = None,
    as_json: Json = False,
) -> None:
    """Write the pages to a folder. A file that was changed there is left alone."""
    wiki = wiki or wiki_of(folder)
    with Client() as client:
        book = PageClient(client)
        done = sync.export(book, wiki, folder, notes, overwrite or ())
        if index:
            # It brings the Markdown parser, which would slow the start of every command.
            from wikifact_cli.pages.index_files import write_index

            write_index(folder, book.index_files(wiki).files)
    _report(done, as_json, "changed in the folder; reindex takes it in")


def reindex(
    folder: Directory,
    wiki: Wiki = None,
    delete: Annotated[
        bool, typer.Option("--delete", help="Delete the pages whose files were deleted.")
    ] = False,
    overwrite: Overwrite = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Take in a folder's new and changed files. A page that was changed too is left alone."""
    wiki = wiki or wiki_of(folder)
    with Client() as client:
        done = sync.reindex(PageClient(client), wiki, folder, delete, overwrite or (), dry_run)
    _report(done, as_json, "changed in the wiki; export brings it here")


def wiki_of(folder: Path) -> str:
    """Inside an exported folder, the repository's wiki would be a new one named after it."""
    here, known = Project.at(Path.cwd()).wiki, sorted(Folder(folder).state().wikis)
    if not known or here in known:
        return here
    if len(known) > 1:
        raise InvalidInput(f"{folder} belongs to the wikis {', '.join(known)}; give --wiki")
    typer.echo(f"{folder} belongs to the wiki {known[0]}.", err=True)
    return known[0]


def _report(done: sync.Synced, as_json: bool, ahead: str) -> None:
    conflict = (
        "conflict: both sides changed; `export --overwrite` keeps the wiki's page,"
        " `reindex --overwrite` the file"
    )
    lines = [
        *(f"{slug}: {ahead}" for slug in done.ahead),
        *(f"{slug}: its file is gone; --delete deletes the page" for slug in done.missing),
        *(f"{slug}: {conflict}" for slug in done.conflicts),
        *(f"{path}: skipped: {why}" for path, why in done.skipped.items()),
        *(f"warning: {problem}" for problem in done.warnings),
        f"Created {len(done.created)}, updated {len(done.updated)}, deleted {len(done.deleted)},"
        f" unchanged {done.unchanged}, in conflict {len(done.conflicts)}.",
    ]
    if done.pull_request:
        lines.append(f"The pages wait for the {render.pull_request(done.pull_request)}")
    options.show(done, as_json, lambda _: "\n".join(map(inert, lines)))
    if done.conflicts or done.skipped:
        raise typer.Exit(1)
