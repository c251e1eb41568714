"""`wikifact pages export`, `reindex` and `check`, which work on a folder of pages."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.errors import InvalidInput
from wikifact.pages import render
from wikifact.text.markers import inert
from wikifact_cli.checkout.identity import Project
from wikifact_cli.commands import options
from wikifact_cli.commands.options import Json
from wikifact_cli.commands.pages import DryRun, text_of
from wikifact_cli.pages import sync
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


def check(
    folder: Directory,
    base: Annotated[
        Path | None,
        typer.Option(help="The folder before a change. Its rules hold, and its errors pass."),
    ] = None,
    description: Annotated[
        Path | None,
        typer.Option(help="A change's title and description to screen, or - for standard input."),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Apply the public-safety rules in any case.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Validate a folder by the index beside its pages. Exits with 1 on an error."""
    # The Markdown parser and the secret scanner would slow the start of every command.
    from wikifact.github import check as github_check
    from wikifact.github.check import DESCRIPTION
    from wikifact_cli.pages.folder import read_contents

    if base and folder.resolve() == base.resolve():
        raise InvalidInput(f"{folder} is its own base, so nothing would be checked")
    contents = read_contents(folder)
    contents.rules = replace(contents.rules, public=contents.rules.public or public)
    # A first pull request has no folder in its base.
    before = read_contents(base) if base and base.exists() else None
    done = github_check.check(contents, before, text_of(description) if description else "")
    lines = [
        f"{r.path if r.path == DESCRIPTION else folder / r.path}:{r.line}:"
        f" {'error' if r.error else 'warning'}: {r.kind.replace('_', ' ')}: {r.message}"
        for r in done.remarks
    ]
    errors = sum(remark.error for remark in done.remarks)
    lines.append(
        f"Pages: {done.pages}. Errors: {errors}. Warnings: {len(done.remarks) - errors}."
        f" Public-safety rules: {'on' if done.public else 'off'}."
    )
    options.show(done, as_json, lambda _: "\n".join(map(inert, lines)))
    if errors:
        raise typer.Exit(1)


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
        book = client.pages
        done = sync.export(book, wiki, folder, notes, overwrite or ())
        if index:
            # It brings the Markdown parser, which would slow the start of every command.
            from wikifact_cli.pages.folder import write_index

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
        done = sync.reindex(client.pages, wiki, folder, delete, overwrite or (), dry_run)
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
