"""`wikifact pages`: reads, changes and exports pages. An edit returns after it commits."""

import dataclasses
import json
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.client.pages import PageClient
from wikifact.domain.pages import (
    ConflictListing,
    EditResult,
    Named,
    PageListing,
    PageSearch,
    Proposal,
    Reading,
    Reverting,
    Settling,
)
from wikifact.domain.validation import build
from wikifact.errors import Forbidden, InvalidInput
from wikifact.pages import render
from wikifact.text.markers import inert
from wikifact_cli import page_folder
from wikifact_cli.checkout.identity import Project
from wikifact_cli.commands import github
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki, check_wiki, show
from wikifact_cli.streams import text_of

app = typer.Typer(no_args_is_help=True, help="Read, edit, lint and export Markdown pages.")

PageName = Annotated[str, typer.Argument(help="Its slug, title or alias.")]
Collection = Annotated[str | None, typer.Option(help="Only this collection.")]
Directory = Annotated[Path, typer.Argument(metavar="DIR", help="A folder of .md files.")]
FolderWiki = Annotated[
    str | None,
    typer.Option("--wiki", "-w", help="Default: the folder's last, or else this repository's."),
]
Overwrite = Annotated[
    list[str] | None,
    typer.Option(metavar="SLUG", help="Settle this page's conflict by overwriting; repeatable."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Validate, and change nothing.")]


@app.command("list")
def listing(
    wiki: Wiki = DEFAULT_WIKI,
    collection: Collection = None,
    notes: Annotated[bool, typer.Option("--notes", help="Include working notes.")] = False,
    limit: Annotated[int, typer.Option(help="How many pages.")] = 100,
    cursor: Annotated[str | None, typer.Option(help="Where the last list ended.")] = None,
    as_json: Json = False,
) -> None:
    """List the pages, in the order of their numbers."""
    given = {"collection": collection, "notes": notes, "limit": limit, "cursor": cursor}
    with Client() as client:
        found = client.pages.listing(wiki, build(PageListing, given))
        if not found.pages:
            check_wiki(client, wiki)
    show(found, as_json, render.listing)


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="What to look for.")],
    wiki: Wiki = DEFAULT_WIKI,
    collection: Collection = None,
    limit: Annotated[int, typer.Option(help="How many hits.")] = 5,
    as_json: Json = False,
) -> None:
    """Search the pages.

    It goes by keywords, and weighs titles and aliases most. A page is also found
    through the facts that it shows. `wikifact search` points to a page that
    clearly answers its query.
    """
    asked = build(PageSearch, {"q": " ".join(query), "collection": collection, "limit": limit})
    with Client() as client:
        found = client.pages.search(wiki, asked)
        if not found.hits:
            check_wiki(client, wiki)
    show(found, as_json, render.hits)


@app.command()
def read(
    page: PageName,
    wiki: Wiki = DEFAULT_WIKI,
    section: Annotated[str | None, typer.Option(help="Only the text under this heading.")] = None,
    version: Annotated[int | None, typer.Option(help="An earlier version.")] = None,
    text: Annotated[
        bool, typer.Option("--text", help="Only the body, with its facts filled in.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print a page with its sha, links, backlinks and facts."""
    asked = build(Reading, {"page": page, "section": section, "version": version})
    with Client() as client:
        found = client.pages.read(wiki, asked)
    show(found, as_json, lambda v: render.for_terminal(v.text if text else render.page(v)))


@app.command()
def backlinks(page: PageName, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """List the pages that link to a page."""
    with Client() as client:
        found = client.pages.backlinks(wiki, build(Named, {"page": page}))
    show(found, as_json, render.backlinks)


@app.command()
def history(page: PageName, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """List a page's versions, newest first."""
    with Client() as client:
        found = client.pages.history(wiki, build(Named, {"page": page}))
    show(found, as_json, render.history)


@app.command()
def guide(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Print the page template, the rules, and the next free number."""
    with Client() as client:
        found = client.pages.guide(wiki)
    show(found, as_json, lambda given: render.for_terminal(given.text))


@app.command()
def lint(
    wiki: Wiki = DEFAULT_WIKI,
    judge: Annotated[
        bool, typer.Option(help="First have the judge compare changed prose with the facts.")
    ] = True,
    as_json: Json = False,
) -> None:
    """List what is wrong with the pages. Exits with 1 if any of it is an error.

    The errors are broken links, duplicate numbers or slugs, bad front matter,
    unknown or retired facts, and what a public wiki may not hold. The warnings
    are orphans, ambiguous links, broken anchors, pending conflicts, and prose
    that the judge is sure contradicts a fact.

    Pages named index, home, readme, SCHEMA or MANIFEST are never orphans. The
    judge compares each statement with its three nearest facts. One run reads 500
    pages or about 2,000 statements, and the next goes on.
    """
    with Client() as client:
        found = client.pages.lint(wiki)
        if judge and found.unchecked:
            # A reader may not set the judge to work, and the report counts what is unchecked.
            with suppress(Forbidden):
                client.request(wiki, client.pages.check_prose(wiki).id, math.inf)
                found = client.pages.lint(wiki)
    show(found, as_json, render.lint, failed=any(problem.error for problem in found.problems))


@app.command()
def conflicts(
    wiki: Wiki = DEFAULT_WIKI,
    everything: Annotated[bool, typer.Option("--all", help="Include settled ones.")] = False,
    as_json: Json = False,
) -> None:
    """List the conflicts that wait for a person."""
    with Client() as client:
        found = client.pages.conflicts(wiki, ConflictListing(all=everything))
        if not found.conflicts:
            check_wiki(client, wiki)
    show(found, as_json, render.conflicts)


@app.command()
def propose(
    file: Annotated[Path, typer.Argument(help="The proposal as JSON, or - for standard input.")],
    wiki: Wiki = DEFAULT_WIKI,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Make up to ten changes, as propose_edit does."""
    try:
        given = json.loads(text_of(file))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{file} is not valid JSON: {error}") from None
    proposal = build(Proposal, given)
    proposal.dry_run |= dry_run
    _edit(wiki, as_json, lambda pages: pages.propose(wiki, proposal))


@app.command()
def write(
    slug: Annotated[str, typer.Argument(help="The page's slug.")],
    summary: Annotated[str, typer.Option("--summary", "-m", help="What changes, and why.")],
    wiki: Wiki = DEFAULT_WIKI,
    file: Annotated[
        Path | None, typer.Option(help="The whole page, or - for standard input.")
    ] = None,
    find: Annotated[str | None, typer.Option(help="Text that occurs exactly once.")] = None,
    replace: Annotated[str | None, typer.Option(help="What to put in its place.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the page.")] = False,
    sha: Annotated[str | None, typer.Option(help="Needed to overwrite or delete.")] = None,
    title: Annotated[str | None, typer.Option(help="A Conventional Commits title.")] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Create, edit or delete one page.

    A slug may hold / and spaces, but no part may start with a dot. A part that
    starts with _ makes a working note, which is neither searched nor linked to. A
    link finds a page by slug, file name, title or alias, in that order and in any
    letter case.

    The sha of a page that was read only in part starts with twelve zeros. It
    serves to edit or delete the page, but not to overwrite it. Only errors that
    an edit adds refuse it.

    A slug may not hold a backslash or any of `: * ? " < > | # ^ [ ]`. Links and
    facts inside code or comments are plain text. A retired fact shows only its
    id, and a merged one shows the fact that took it in.
    """
    ways = [file is not None, bool(find), delete]
    if (find is None) != (replace is None) or sum(ways) != 1:
        raise typer.BadParameter("give one of --file, --find with --replace, and --delete")
    edits = [{"find": find, "replace": replace}] if find else []
    content = text_of(file) if file else None
    change = {"slug": slug, "sha": sha, "content": content, "edits": edits, "delete": delete}
    given = {"summary": summary, "title": title, "changes": [change], "dry_run": dry_run}
    _edit(wiki, as_json, lambda pages: pages.propose(wiki, build(Proposal, given)))


@app.command()
def revert(
    page: PageName,
    wiki: Wiki = DEFAULT_WIKI,
    version: Annotated[int | None, typer.Option(help="Default: the one before the last.")] = None,
    as_json: Json = False,
) -> None:
    """Bring back an earlier version of a page, as a new one."""
    asked = build(Reverting, {"page": page, "version": version})
    _edit(wiki, as_json, lambda pages: pages.revert(wiki, asked))


@app.command()
def accept(
    slug: Annotated[str, typer.Argument(help="The page that the drafts wait for.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Move the drafts in _pending-SLUG into their page."""
    _edit(wiki, as_json, lambda pages: pages.accept(wiki, build(Named, {"page": slug})))


@app.command()
def settle(
    conflict: Annotated[str, typer.Argument(metavar="ID", help="A pending conflict.")],
    keep: Annotated[str, typer.Option(help="existing, incoming or both.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Settle a conflict.

    A conflict holds two claims about one section. Keeping the incoming one
    replaces the existing one, and leaves a note that it was superseded.
    """
    asked = build(Settling, {"keep": keep})
    _edit(wiki, as_json, lambda pages: pages.settle(wiki, conflict, asked))


@app.command()
def export(
    folder: Directory,
    wiki: FolderWiki = None,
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
        done = page_folder.export(client.pages, wiki, folder, notes, overwrite or ())
        if index:
            page_folder.write_index(folder, client.pages.index_files(wiki).files)
    _report(done, as_json, "changed in the folder; reindex takes it in")


@app.command()
def reindex(
    folder: Directory,
    wiki: FolderWiki = None,
    delete: Annotated[
        bool, typer.Option("--delete", help="Delete the pages whose files were deleted.")
    ] = False,
    overwrite: Overwrite = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Take in a folder's new and changed files. A page that was changed too is left alone.

    The folder's .wikifact-pages.json records how each file and page stood when
    they last agreed. Files must be UTF-8. Hidden files are ignored, and links are
    not followed. A page with errors is taken in, unless it is unsafe or its slug
    is a duplicate.
    """
    wiki = wiki or wiki_of(folder)
    with Client() as client:
        done = page_folder.reindex(client.pages, wiki, folder, delete, overwrite or (), dry_run)
    _report(done, as_json, "changed in the wiki; export brings it here")


@app.command()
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
    """Validate a folder by the index beside its pages. Exits with 1 on an error.

    It needs no database, model or network. The index is the folder's .wikifact/,
    which `pages export --index` or a binding writes. It has the facts that pages
    show, and the deny-list's hashes, against which anyone who reads it can test a
    guess.
    """
    # It brings the secret scanner, which would slow the start of every command.
    from wikifact.github import check as github_check

    if base and folder.resolve() == base.resolve():
        raise InvalidInput(f"{folder} is its own base, so nothing would be checked")
    contents = page_folder.read_contents(folder)
    contents.rules = dataclasses.replace(contents.rules, public=contents.rules.public or public)
    # A first pull request has no folder in its base.
    before = page_folder.read_contents(base) if base and base.exists() else None
    done = github_check.check(contents, before, text_of(description) if description else "")
    lines = [
        f"{r.path if r.path == github_check.DESCRIPTION else folder / r.path}:{r.line}:"
        f" {'error' if r.error else 'warning'}: {r.kind.replace('_', ' ')}: {r.message}"
        for r in done.remarks
    ]
    errors = sum(remark.error for remark in done.remarks)
    lines.append(
        f"Pages: {done.pages}. Errors: {errors}. Warnings: {len(done.remarks) - errors}."
        f" Public-safety rules: {'on' if done.public else 'off'}."
    )
    show(done, as_json, lambda _: "\n".join(map(inert, lines)), failed=bool(errors))


for command in (github.bind, github.unbind, github.sync, github.workflows):
    app.command()(command)


def _edit(wiki: str, as_json: bool, make: Callable[[PageClient], EditResult]) -> None:
    with Client() as client:
        show(client.pages.committed(wiki, make(client.pages)), as_json, render.result)


def wiki_of(folder: Path) -> str:
    """Inside an exported folder, the repository's wiki would be a new one named after it."""
    here, known = Project.at(Path.cwd()).wiki, sorted(page_folder.Folder(folder).state().wikis)
    if not known or here in known:
        return here
    if len(known) > 1:
        raise InvalidInput(f"{folder} belongs to the wikis {', '.join(known)}; give --wiki")
    typer.echo(f"{folder} belongs to the wiki {known[0]}.", err=True)
    return known[0]


def _report(done: page_folder.Synced, as_json: bool, ahead: str) -> None:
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
    text = "\n".join(map(inert, lines))
    show(done, as_json, lambda _: text, failed=bool(done.conflicts or done.skipped))
