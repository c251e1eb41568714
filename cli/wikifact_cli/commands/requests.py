"""The command that undoes a request."""

import math
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact_cli.options import DEFAULT_WIKI, Json, Wiki, show_request


def undo(
    request: Annotated[
        str, typer.Argument(metavar="REQUEST", help="A request, or one of its parts.")
    ],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Take back what a request changed. The history keeps both, and an undo can be undone."""
    with Client() as client:
        done = client.undo(wiki, request, math.inf)
    show_request(done, as_json)
    if done.outcome == "rejected":
        raise typer.Exit(1)
