"""The list of commands."""

from pkgutil import resolve_name
from typing import Annotated

import typer

# Each is a function or a group. Importing all of them would slow the one that is run.
_NAMED = {
    "demo": "wikifact_cli.commands.demo:command",
    "up": "wikifact_cli.commands.stack:up",
    "down": "wikifact_cli.commands.stack:down",
    "status": "wikifact_cli.commands.stack:status",
    "console": "wikifact_cli.commands.stack:console",
    "connect": "wikifact_cli.commands.connect:connect",
    "mcp": "wikifact_cli.commands.connect:mcp",
    "search": "wikifact_cli.commands.facts:search",
    "show": "wikifact_cli.commands.facts:show",
    "facts": "wikifact_cli.commands.facts:facts",
    "wikis": "wikifact_cli.commands.facts:wikis",
    "submit": "wikifact_cli.commands.requests:submit",
    "review": "wikifact_cli.commands.questions:review",
    "undo": "wikifact_cli.commands.requests:undo",
    "keep": "wikifact_cli.commands.requests:keep",
    "cleanup": "wikifact_cli.commands.requests:cleanup",
    "rejudge": "wikifact_cli.commands.requests:rejudge",
    "ingest": "wikifact_cli.commands.ingest:command",
    "verify": "wikifact_cli.commands.verify:command",
    "scan": "wikifact_cli.commands.learn:scan",
    "learn": "wikifact_cli.commands.learn:learn",
    "options": "wikifact_cli.commands.pages:wiki_options",
    "gaps": "wikifact_cli.commands.gaps:app",
    "drafts": "wikifact_cli.commands.drafts:drafts_app",
    "pages": "wikifact_cli.commands.page_group:app",
    "kirograph": "wikifact_cli.commands.kirograph:app",
    "token": "wikifact_cli.commands.tokens:app",
    "eval": "wikifact_evals.cli:app",
    "bench": "wikifact_evals.bench.cli:app",
}
# Groups whose commands stand at the top level.
_UNNAMED = ("wikifact_cli.commands.requests:app", "wikifact_cli.upkeep:app")


def build_app(wanted: str = "") -> typer.Typer:
    """With only the wanted command, if it is a named one, and otherwise with all."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_wikifact)
    for name in [wanted] if wanted in _NAMED else _NAMED:
        if isinstance(command := resolve_name(_NAMED[name]), typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    for group in () if wanted in _NAMED else _UNNAMED:
        app.add_typer(resolve_name(group))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("wikifact"))
        raise typer.Exit


def _wikifact(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A wiki of facts with evidence that corrects itself, served to agents over MCP."""
