"""What commands share: their common options, and how they print a result."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from pydantic import BaseModel

from wikifact_cli.checkout.identity import Project

# Every command imports this, and some need no client.
if TYPE_CHECKING:
    from wikifact.client import Client
    from wikifact.domain.views import RequestView


def _this_projects(given: str) -> str:
    """Commands and hooks agree on a folder's wiki."""
    if given:
        return given
    project = Project.at(Path.cwd())
    for line in project.new_advice():
        typer.echo(line, err=True)
    return project.wiki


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
DEFAULT_WIKI = ""
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Wait = Annotated[float, typer.Option(min=0, help="Seconds to wait for the verdict.")]
Cursor = Annotated[str | None, typer.Option(help="Where the last page ended.")]
PathOption = Annotated[
    str | None, typer.Option(help="Only facts that cite this file or folder, or have it in scope.")
]
M = TypeVar("M", bound=BaseModel)


def from_the_root(path: str | None) -> str | None:
    from wikifact_cli.checkout.files import Files

    return Files(Path.cwd()).from_the_root(path) if path else None


def pass_down(context: typer.Context, wiki: str, as_json: bool) -> bool:
    """Whether a subcommand runs. It gets these, or `gaps -w W add` would write to another wiki."""
    if command := context.invoked_subcommand:
        context.default_map = {command: {"wiki": wiki, "as_json": as_json}}
    return bool(command)


def show(value: M, as_json: bool, as_text: Callable[[M], str], *, failed: bool = False) -> None:
    typer.echo(value.model_dump_json(indent=2) if as_json else as_text(value))
    if failed:
        raise typer.Exit(1)


def show_request(request: "RequestView", as_json: bool) -> None:
    from wikifact import render

    show(request, as_json, render.request, failed=request.status == "failed")


def check_wiki(client: "Client", wiki: str) -> None:
    """An empty list must not hide a mistyped name."""
    wikis = client.wikis().wikis
    names = [found.name for found in wikis]
    if not any(wiki.strip().lower() in (found.name, *found.former_names) for found in wikis):
        typer.echo(f"There is no wiki named {wiki}. Wikis: {', '.join(names) or 'none'}.", err=True)
