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
    """Apply a WIKI_DIFF, whole or not at all."""
    with Client() as client:
        show(client.kirograph.apply_diff(wiki, text_of(file)), as_json, render.applied)


@app.command()
def synthesize(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Write pages from the queued sources' facts. Exits with 1 if one failed or still waits."""
    with Client() as client:
        done = client.kirograph.synthesize(wiki)
    show(done, as_json, render.synthesized, failed=bool(done.errors or done.waiting))


@app.command("list")
def listing(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """List each page's slug, title, source count and last update."""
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
    """Import a folder that KiroGraph wrote. Exits with 1 on a conflict or a skipped file."""
    with Client() as client:
        done = kirograph.reindex(client, wiki, folder)
    show(done, as_json, kirograph.report, failed=bool(done.conflicts or done.skipped))
