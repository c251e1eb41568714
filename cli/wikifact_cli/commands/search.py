"""`wikifact search`."""

from pathlib import Path
from typing import Annotated

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.inputs import Search
from wikifact.domain.overview import Delivery
from wikifact.domain.validation import build
from wikifact_cli.checkout.working_tree import search_from
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, PathOption, Wiki, from_the_root, show


def search(
    query: Annotated[list[str], typer.Argument(help="Words, a path or a question.")],
    wiki: Wiki = DEFAULT_WIKI,
    limit: Annotated[int, typer.Option(help="How many hits.")] = 5,
    path: PathOption = None,
    history: Annotated[
        bool, typer.Option("--history", help="Include old versions and retired facts.")
    ] = False,
    as_of: Annotated[str | None, typer.Option(help="A past date or time, in ISO form.")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Rerank: slower and more exact.")] = False,
    as_json: Json = False,
) -> None:
    """Search a wiki's facts.

    It shows only the hits that are relevant, and marks those whose quotes differ
    in your working tree. --path starts at the current folder, and matches whole
    names: src does not find src_old.
    """
    given = {"q": " ".join(query), "limit": limit, "history": history, "as_of": as_of, "deep": deep}
    given["path"] = from_the_root(path)
    with Client() as client:
        found = search_from(Path.cwd(), client.search, wiki, build(Search, given))
        show(found, as_json, render.search_result)
        client.count_served(wiki, Delivery.of("cli", found.hits, render.search_result(found)))
