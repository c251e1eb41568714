"""`wikifact mcp`."""

import os
from pathlib import Path
from typing import Annotated

import typer


def command(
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
