"""`wikifact pages check`, which needs no running WikiFact."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wikifact.errors import InvalidInput
from wikifact.render import inert
from wikifact_cli import options
from wikifact_cli.options import Json
from wikifact_cli.pages.editing import text_of
from wikifact_cli.pages.syncing import Directory


def check(
    folder: Directory,
    base: Annotated[
        Path | None,
        typer.Option(help="The folder before a change. Its rules hold, and its errors pass."),
    ] = None,
    description: Annotated[
        Path | None,
        typer.Option(help="A change's title and description to screen, or - for standard input."),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Apply the public-safety rules in any case.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Validate a folder by the index beside its pages. Exits with 1 on an error."""
    # The Markdown parser and the secret scanner would slow the start of every command.
    from wikifact.github import checking
    from wikifact_cli.pages.index_files import read_contents

    if base and folder.resolve() == base.resolve():
        raise InvalidInput(f"{folder} is its own base, so nothing would be checked")
    contents = read_contents(folder)
    contents.rules = replace(contents.rules, public=contents.rules.public or public)
    # A first pull request has no folder in its base.
    before = read_contents(base) if base and base.exists() else None
    done = checking.check(contents, before, text_of(description) if description else "")
    lines = [
        f"{r.path if r.path == checking.DESCRIPTION else folder / r.path}:{r.line}:"
        f" {'error' if r.error else 'warning'}: {r.kind.replace('_', ' ')}: {r.message}"
        for r in done.remarks
    ]
    errors = sum(remark.error for remark in done.remarks)
    lines.append(
        f"Pages: {done.pages}. Errors: {errors}. Warnings: {len(done.remarks) - errors}."
        f" Public-safety rules: {'on' if done.public else 'off'}."
    )
    options.show(done, as_json, lambda _: "\n".join(map(inert, lines)))
    if errors:
        raise typer.Exit(1)
