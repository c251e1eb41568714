"""Commands on a wiki's facts."""

from typing import Annotated

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.inputs import Listing, Search
from wikifact.domain.validation import build
from wikifact.domain.views import FactList, WikiList
from wikifact_cli.commands import options
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki


def search(
    query: Annotated[list[str], typer.Argument(help="Words, a path or a question.")],
    wiki: Wiki = DEFAULT_WIKI,
    limit: Annotated[int, typer.Option(help="How many hits.")] = 5,
    history: Annotated[
        bool, typer.Option("--history", help="Include old versions and retired facts.")
    ] = False,
    as_of: Annotated[str | None, typer.Option(help="A past date or time, in ISO form.")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Rerank: slower and more exact.")] = False,
    as_json: Json = False,
) -> None:
    """Search a wiki's facts."""
    given = {"q": " ".join(query), "limit": limit, "history": history, "as_of": as_of, "deep": deep}
    with Client() as client:
        options.show(client.search(wiki, build(Search, given)), as_json, render.search_result)


def show(
    item: Annotated[str, typer.Argument(metavar="ID", help="A fact's or a request's id.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Show a fact with its evidence and history, or a request with its verdict."""
    with Client() as client:
        if item.lstrip("[").lower().startswith("r_"):
            options.show(client.request(wiki, item), as_json, render.request)
        else:
            options.show(client.fact(wiki, item), as_json, render.fact_detail)


def facts(
    wiki: Wiki = DEFAULT_WIKI,
    status: Annotated[str, typer.Option(help="active, doubted, retired or all.")] = "all",
    as_json: Json = False,
) -> None:
    """List a wiki's facts, oldest first."""
    with Client() as client:
        found = FactList(facts=list(client.all_facts(wiki, build(Listing, {"status": status}))))
        if not found.facts:
            options.check_wiki(client, wiki)
    options.show(
        found, as_json, lambda page: "\n".join(map(render.fact_line, page.facts)) or "No facts."
    )


def wikis(as_json: Json = False) -> None:
    """List the wikis."""

    def as_text(found: WikiList) -> str:
        lines = [
            f"{wiki.name}: {wiki.active} active, {wiki.doubted} doubted, {wiki.retired} retired,"
            f" {wiki.open_requests} open requests"
            for wiki in found.wikis
        ]
        return "\n".join(lines) or "No wikis yet; the first submit creates one."

    with Client() as client:
        options.show(client.wikis(), as_json, as_text)
