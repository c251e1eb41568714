"""The list of commands."""

import os
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from wikifact_cli import (
    connect,
    demo,
    gaps,
    ingest,
    kirograph,
    learn,
    oversight,
    pages,
    reading,
    stack,
    tokens,
    upkeep,
    verify,
    writing,
)
from wikifact_cli.transcripts import cli as scan
from wikifact_evals import cli as evals
from wikifact_evals.speed import cli as bench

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


def mcp(
    tools: Annotated[
        str, typer.Option(help="The set of tools: default, pages or kirograph.")
    ] = "default",
    wiki: Annotated[
        str | None, typer.Option("--wiki", "-w", help="For kirograph. Default: the project's.")
    ] = None,
    project: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="For kirograph: the folder that paths must stay in. Default: this repository.",
        ),
    ] = None,
) -> None:
    """Serve the MCP tools over stdio, as a client of the running gateway."""
    # Before the imports: a native library can write to descriptor 1.
    wire = os.dup(1)
    os.dup2(2, 1)
    from wikifact_cli.stdio import serve

    serve(wire, tools, wiki, project)


COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo.command,
    "up": stack.up,
    "down": stack.down,
    "status": stack.status,
    "search": reading.search,
    "show": reading.show,
    "facts": reading.facts,
    "wikis": reading.wikis,
    "submit": writing.submit,
    "keep": writing.keep,
    "cleanup": writing.cleanup,
    "rejudge": writing.rejudge,
    "ingest": ingest.command,
    "verify": verify.command,
    "scan": scan.command,
    "learn": learn.command,
    "connect": connect.command,
    "options": pages.editing.wiki_options,
    "mcp": mcp,
    "bench": bench.command,
}
for name, command in COMMANDS.items():
    app.command(name)(command)
app.add_typer(oversight.app)
app.add_typer(upkeep.app)
app.add_typer(tokens.app, name="token")
app.add_typer(pages.app, name="pages")
app.add_typer(kirograph.app, name="kirograph")
app.add_typer(gaps.app, name="gaps")
app.add_typer(learn.drafts_app, name="drafts")
app.add_typer(evals.app, name="eval")
