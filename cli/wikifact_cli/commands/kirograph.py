"""The tools that `wikifact pages` has no command for."""

from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.domain.documents import Document
from wikifact.domain.kirograph import UNNAMED
from wikifact.domain.validation import build
from wikifact.kirograph import render
from wikifact.pages.render import for_terminal
from wikifact_cli import kirograph
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki, show
from wikifact_cli.kirograph import read_source
from wikifact_cli.streams import STREAM, text_of

app = typer.Typer(no_args_is_help=True, help="Work with pages as KiroGraph's wiki tools do.")
File = Annotated[Path, typer.Argument(help="A file, or - for standard input.")]


@app.command()
def init(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Create the SCHEMA and MANIFEST pages."""
    with Client() as client:
        show(client.kirograph.init(wiki), as_json, render.initialized)


@app.command()
def ingest(
    file: File,
    name: Annotated[str | None, typer.Option(help="The source's name. Default: its path.")] = None,
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Print the ingest prompt for a source, or in local synthesis mode queue it."""
    if file == STREAM:
        document = build(Document, {"name": name or UNNAMED, "text": text_of(file)})
    else:
        document = read_source(file.resolve(), file.resolve().parent, name)
    with Client() as client:
        done = client.kirograph.ingest(wiki, document)
    show(done, as_json, lambda _: for_terminal(render.ingested(done)))


@app.command()
def apply_diff(file: File, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Apply a WIKI_DIFF, whole or not at all.

    A block stands between the lines WIKI_DIFF_START and WIKI_DIFF_END. Its first
    line is JSON with `action` and `page`, and optionally `title`, `section`,
    `mode` and `source`. The rest is Markdown. `create` refuses an existing page.
    `upsert` adds to the section, or rewrites it with "mode": "replace". `append`
    adds to the end of the page. Every action creates a missing page.

    Conflicts stand between WIKI_DIFF_CONFLICTS and WIKI_DIFF_CONFLICTS_END, as
    JSON with `page`, `section`, `existing`, `incoming`, `source`, `existingDate`
    and `incomingDate`. With the option --auto-resolve, the incoming words replace
    the existing ones if their date is later. Any other conflict waits in `pages
    conflicts`.

    A date may be a month or a year, and no day within it counts as later. A
    broken link is only a warning, since a later diff may bring its page.
    """
    with Client() as client:
        show(client.kirograph.apply_diff(wiki, text_of(file)), as_json, render.applied)


@app.command()
def synthesize(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Write pages from the queued sources' facts. Exits with 1 if one failed or still waits.

    Each source gets a page that shows its facts, with a link from `index`. No
    model writes the page, so it repeats no value that a correction could leave
    behind.

    One run takes 100 sources. A source that is ingested again gains its new facts
    and loses its retired ones, and the page's prose stays.
    """
    with Client() as client:
        done = client.kirograph.synthesize(wiki)
    show(done, as_json, render.synthesized, failed=bool(done.errors or done.waiting))


@app.command("list")
def listing(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """List each page's slug, title, source count and last update.

    It shows up to 2,000 pages, and leaves out SCHEMA and MANIFEST. A page's
    sources are the items under its heading "Sources".
    """
    with Client() as client:
        show(client.kirograph.overview(wiki), as_json, render.listing)


@app.command()
def status(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Count the pages and sources, and show the wiki's settings."""
    with Client() as client:
        show(client.kirograph.overview(wiki), as_json, render.status)


@app.command()
def reindex(
    folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path(kirograph.FOLDER),
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Import a folder that KiroGraph wrote. Exits with 1 on a conflict or a skipped file.

    It deletes nothing. Pages date from their import, and .kirograph/config.json
    is not read.
    """
    with Client() as client:
        done = kirograph.reindex(client, wiki, folder)
    show(done, as_json, kirograph.report, failed=bool(done.conflicts or done.skipped))
