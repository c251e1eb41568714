"""Commands that read pages."""

import math
from contextlib import suppress
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.domain.validation import build
from wikifact.errors import Forbidden
from wikifact.pages import render
from wikifact.pages.client import PageClient
from wikifact.pages.inputs import ConflictListing, Named, PageListing, PageSearch, Reading
from wikifact_cli import options
from wikifact_cli.options import DEFAULT_WIKI, Json, Wiki

PageName = Annotated[str, typer.Argument(help="Its slug, title or alias.")]
Collection = Annotated[str | None, typer.Option(help="Only this collection.")]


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
        found = PageClient(client).listing(wiki, build(PageListing, given))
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
        found = PageClient(client).search(wiki, asked)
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
        found = PageClient(client).read(wiki, asked)
    options.show(found, as_json, lambda v: render.for_terminal(v.text if text else render.page(v)))


def backlinks(page: PageName, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """List the pages that link to a page."""
    with Client() as client:
        found = PageClient(client).backlinks(wiki, build(Named, {"page": page}))
    options.show(found, as_json, render.backlinks)


def history(page: PageName, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """List a page's versions, newest first."""
    with Client() as client:
        found = PageClient(client).history(wiki, build(Named, {"page": page}))
    options.show(found, as_json, render.history)


def guide(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Print the page template, the rules, and the next free number."""
    with Client() as client:
        found = PageClient(client).guide(wiki)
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
        book = PageClient(client)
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
        found = PageClient(client).conflicts(wiki, ConflictListing(all=everything))
        if not found.conflicts:
            options.check_wiki(client, wiki)
    options.show(found, as_json, render.conflicts)
