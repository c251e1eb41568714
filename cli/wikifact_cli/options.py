"""What the commands on a wiki share."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer
from pydantic import BaseModel

from wikifact import render
from wikifact.domain.views import RequestView

Wiki = Annotated[str, typer.Option("--wiki", "-w", envvar="WIKIFACT_WIKI", help="The wiki.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DEFAULT_WIKI = "default"
M = TypeVar("M", bound=BaseModel)


def show(value: M, as_json: bool, as_text: Callable[[M], str]) -> None:
    typer.echo(value.model_dump_json(indent=2) if as_json else as_text(value))


def show_request(request: RequestView, as_json: bool) -> None:
    show(request, as_json, render.request)
    if request.status == "failed":
        raise typer.Exit(1)
