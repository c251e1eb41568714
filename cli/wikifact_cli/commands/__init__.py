"""The list of commands."""

from pkgutil import resolve_name
from typing import Annotated

import typer

# Each is a function or a group. Importing all of them would slow the one that is run.
_NAMED = {
    "demo": "wikifact_cli.demo:command",
    "up": "wikifact_cli.stack:up",
    "down": "wikifact_cli.stack:down",
    "status": "wikifact_cli.stack:status",
    "console": "wikifact_cli.commands.console:console",
    "connect": "wikifact_cli.connect:command",
    "mcp": "wikifact_cli.mcp:command",
    "search": "wikifact_cli.reading:search",
    "show": "wikifact_cli.reading:show",
    "facts": "wikifact_cli.reading:facts",
    "wikis": "wikifact_cli.reading:wikis",
    "submit": "wikifact_cli.writing:submit",
    "review": "wikifact_cli.commands.questions:review",
    "undo": "wikifact_cli.commands.requests:undo",
    "keep": "wikifact_cli.writing:keep",
    "cleanup": "wikifact_cli.writing:cleanup",
    "rejudge": "wikifact_cli.writing:rejudge",
    "ingest": "wikifact_cli.ingest:command",
    "verify": "wikifact_cli.verify.cli:command",
    "scan": "wikifact_cli.transcripts.cli:command",
    "learn": "wikifact_cli.learn:command",
    "options": "wikifact_cli.pages.editing:wiki_options",
    "gaps": "wikifact_cli.gaps:app",
    "drafts": "wikifact_cli.learn:drafts_app",
    "pages": "wikifact_cli.pages:app",
    "kirograph": "wikifact_cli.kirograph:app",
    "token": "wikifact_cli.tokens:app",
    "eval": "wikifact_cli.evaluate:app",
    "bench": "wikifact_evals.speed.cli:app",
}
# Groups whose commands stand at the top level.
_UNNAMED = ("wikifact_cli.oversight:app", "wikifact_cli.upkeep:app")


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
