"""What the commands on a wiki share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from pydantic import BaseModel

from wikifact import render
from wikifact.client import Client
from wikifact.domain.views import RequestView
from wikifact_cli.checkout.identity import Project


def _this_projects(given: str) -> str:
    """Commands and hooks agree on a folder's wiki."""
    return given or Project.at(Path.cwd()).wiki


Wiki = Annotated[
    str,
    typer.Option(
        "--wiki",
        "-w",
        callback=_this_projects,
        show_default=False,
        help="The wiki. Default: WIKIFACT_WIKI, or else this repository's.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DEFAULT_WIKI = ""
M = TypeVar("M", bound=BaseModel)


def show(value: M, as_json: bool, as_text: Callable[[M], str]) -> None:
    typer.echo(value.model_dump_json(indent=2) if as_json else as_text(value))


def check_wiki(client: Client, wiki: str) -> None:
    """An empty list must not hide a mistyped name."""
    names = [found.name for found in client.wikis().wikis]
    if wiki.strip().lower() not in names:
        typer.echo(f"There is no wiki named {wiki}. Wikis: {', '.join(names) or 'none'}.", err=True)


def show_request(request: RequestView, as_json: bool) -> None:
    show(request, as_json, render.request)
    if request.status == "failed":
        raise typer.Exit(1)
