"""`wikifact pages`: reads and changes pages. An edit returns after it commits."""

import json
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.client.pages import PageClient
from wikifact.domain.options import OptionsChange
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
from wikifact_cli.commands import options
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki
from wikifact_cli.pages.folder import read_text

PageName = Annotated[str, typer.Argument(help="Its slug, title or alias.")]
Collection = Annotated[str | None, typer.Option(help="Only this collection.")]

DryRun = Annotated[bool, typer.Option("--dry-run", help="Validate, and change nothing.")]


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
            options.check_wiki(client, wiki)
    options.show(found, as_json, render.listing)


def search(
    query: Annotated[list[str], typer.Argument(help="What to look for.")],
    wiki: Wiki = DEFAULT_WIKI,
    collection: Collection = None,
    limit: Annotated[int, typer.Option(help="How many hits.")] = 5,
    as_json: Json = False,
) -> None:
    """Search the pages."""
    asked = build(PageSearch, {"q": " ".join(query), "collection": collection, "limit": limit})
    with Client() as client:
        found = client.pages.search(wiki, asked)
        if not found.hits:
            options.check_wiki(client, wiki)
    options.show(found, as_json, render.hits)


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
    options.show(found, as_json, lambda v: render.for_terminal(v.text if text else render.page(v)))


def backlinks(page: PageName, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """List the pages that link to a page."""
    with Client() as client:
        found = client.pages.backlinks(wiki, build(Named, {"page": page}))
    options.show(found, as_json, render.backlinks)


def history(page: PageName, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """List a page's versions, newest first."""
    with Client() as client:
        found = client.pages.history(wiki, build(Named, {"page": page}))
    options.show(found, as_json, render.history)


def guide(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Print the page template, the rules, and the next free number."""
    with Client() as client:
        found = client.pages.guide(wiki)
    options.show(found, as_json, lambda given: render.for_terminal(given.text))


def lint(
    wiki: Wiki = DEFAULT_WIKI,
    judge: Annotated[
        bool, typer.Option(help="First have the judge compare changed prose with the facts.")
    ] = True,
    as_json: Json = False,
) -> None:
    """List what is wrong with the pages. Exits with 1 if any of it is an error."""
    with Client() as client:
        book = client.pages
        found = book.lint(wiki)
        if judge and found.unchecked:
            # A reader may not set the judge to work, and the report counts what is unchecked.
            with suppress(Forbidden):
                client.request(wiki, book.check_prose(wiki).id, math.inf)
                found = book.lint(wiki)
    options.show(found, as_json, render.lint)
    if any(problem.error for problem in found.problems):
        raise typer.Exit(1)


def conflicts(
    wiki: Wiki = DEFAULT_WIKI,
    everything: Annotated[bool, typer.Option("--all", help="Include settled ones.")] = False,
    as_json: Json = False,
) -> None:
    """List the conflicts that wait for a person."""
    with Client() as client:
        found = client.pages.conflicts(wiki, ConflictListing(all=everything))
        if not found.conflicts:
            options.check_wiki(client, wiki)
    options.show(found, as_json, render.conflicts)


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
    _edit(wiki, as_json, lambda book: book.propose(wiki, proposal))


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
    """Create, edit or delete one page."""
    if (find is None) != (replace is None) or [file is not None, bool(find), delete].count(
        True
    ) != 1:
        raise typer.BadParameter("give one of --file, --find with --replace, and --delete")
    edits = [{"find": find, "replace": replace}] if find else []
    content = text_of(file) if file else None
    change = {"slug": slug, "sha": sha, "content": content, "edits": edits, "delete": delete}
    given = {"summary": summary, "title": title, "changes": [change], "dry_run": dry_run}
    _edit(wiki, as_json, lambda book: book.propose(wiki, build(Proposal, given)))


def revert(
    page: PageName,
    wiki: Wiki = DEFAULT_WIKI,
    version: Annotated[int | None, typer.Option(help="Default: the one before the last.")] = None,
    as_json: Json = False,
) -> None:
    """Bring back an earlier version of a page, as a new one."""
    asked = build(Reverting, {"page": page, "version": version})
    _edit(wiki, as_json, lambda book: book.revert(wiki, asked))


def accept(
    slug: Annotated[str, typer.Argument(help="The page that the drafts wait for.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Move the drafts in _pending-SLUG into their page."""
    _edit(wiki, as_json, lambda book: book.accept(wiki, build(Named, {"page": slug})))


def settle(
    conflict: Annotated[str, typer.Argument(metavar="ID", help="A pending conflict.")],
    keep: Annotated[str, typer.Option(help="existing, incoming or both.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Settle a conflict."""
    _edit(wiki, as_json, lambda book: book.settle(wiki, conflict, build(Settling, {"keep": keep})))


def wiki_options(
    wiki: Wiki = DEFAULT_WIKI,
    public: Annotated[
        bool | None, typer.Option("--public/--private", help="Apply the public-safety rules.")
    ] = None,
    deny: Annotated[
        list[str] | None, typer.Option(help="A phrase for the deny-list; repeatable.")
    ] = None,
    deny_file: Annotated[
        Path | None, typer.Option(help="Phrases, one a line, or - for standard input.")
    ] = None,
    allow: Annotated[list[str] | None, typer.Option(help="A phrase to take off the list.")] = None,
    clear_denied: Annotated[bool, typer.Option("--clear-denied", help="Empty it first.")] = False,
    synthesis: Annotated[str | None, typer.Option(help="agent or local.")] = None,
    auto_resolve: Annotated[
        bool | None, typer.Option(help="Let the newer claim of a conflict win.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a wiki's options, or change them."""
    listed = [line for line in text_of(deny_file).splitlines() if line.strip()] if deny_file else []
    given = {
        "public": public,
        "deny": [*(deny or []), *listed],
        "allow": allow or [],
        "clear_denied": clear_denied,
        "synthesis": synthesis,
        "auto_resolve": auto_resolve,
    }
    change = build(OptionsChange, given)
    with Client() as client:
        if not change.model_dump(exclude_defaults=True):
            options.check_wiki(client, wiki)
            found = client.pages.options(wiki)
        else:
            found = client.pages.set_options(wiki, change)
    options.show(found, as_json, render.options)
    if found.denied and not found.public:
        typer.echo("The deny-list applies only once the wiki is --public.", err=True)


def _edit(wiki: str, as_json: bool, make: Callable[[PageClient], EditResult]) -> None:
    with Client() as client:
        book = client.pages
        options.show(book.committed(wiki, make(book)), as_json, render.result)


def text_of(file: Path) -> str:
    try:
        return read_text(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{file}: {getattr(error, 'strerror', error)}") from None
