"""The list of commands."""

import os
from importlib.metadata import version
from typing import Annotated

import typer

from wikifact_cli import reading, stack, writing

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(version("wikifact"))
        raise typer.Exit


@app.callback()
def wikifact(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A wiki of facts with evidence that corrects itself, served to agents over MCP."""


def mcp() -> None:
    """Serve the MCP tools over stdio, as a client of the running gateway."""
    from wikifact_cli.stdio import serve

    serve(os.dup(1))


for command in (
    stack.up,
    stack.down,
    stack.status,
    reading.search,
    reading.show,
    reading.facts,
    reading.wikis,
    writing.submit,
    writing.keep,
    writing.cleanup,
    writing.rejudge,
    mcp,
):
    app.command()(command)
