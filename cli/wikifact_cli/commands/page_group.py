"""`wikifact pages`."""

from collections.abc import Callable

import typer

from wikifact_cli.commands import github, page_folders, pages

app = typer.Typer(no_args_is_help=True, help="Read, edit, lint and export Markdown pages.")

COMMANDS: dict[str, Callable[..., None]] = {
    "list": pages.listing,
    "search": pages.search,
    "read": pages.read,
    "backlinks": pages.backlinks,
    "history": pages.history,
    "guide": pages.guide,
    "lint": pages.lint,
    "conflicts": pages.conflicts,
    "propose": pages.propose,
    "write": pages.write,
    "revert": pages.revert,
    "accept": pages.accept,
    "settle": pages.settle,
    "export": page_folders.export,
    "reindex": page_folders.reindex,
    "check": page_folders.check,
    "bind": github.bind,
    "unbind": github.unbind,
    "sync": github.sync,
    "workflows": github.workflows,
}
for name, command in COMMANDS.items():
    app.command(name)(command)
