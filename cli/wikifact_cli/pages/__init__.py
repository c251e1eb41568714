"""`wikifact pages`."""

from collections.abc import Callable

import typer

from wikifact_cli.pages import checking, editing, reading, repository, syncing

app = typer.Typer(no_args_is_help=True, help="Read, edit, lint and export Markdown pages.")

COMMANDS: dict[str, Callable[..., None]] = {
    "list": reading.listing,
    "search": reading.search,
    "read": reading.read,
    "backlinks": reading.backlinks,
    "history": reading.history,
    "guide": reading.guide,
    "lint": reading.lint,
    "conflicts": reading.conflicts,
    "propose": editing.propose,
    "write": editing.write,
    "revert": editing.revert,
    "accept": editing.accept,
    "settle": editing.settle,
    "export": syncing.export,
    "reindex": syncing.reindex,
    "check": checking.check,
    "bind": repository.bind,
    "unbind": repository.unbind,
    "sync": repository.sync,
    "workflows": repository.workflows,
}
for name, command in COMMANDS.items():
    app.command(name)(command)
