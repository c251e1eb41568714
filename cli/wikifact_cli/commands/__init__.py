"""The table of commands, by the topic that `--help` shows them under."""

from importlib import import_module
from typing import Annotated

import typer

from wikifact_cli.commands.help import Commands

# Each is a function or a group. Importing all of them would slow the one that is run.
_TOPICS = {
    "Run WikiFact": {
        "demo": ".stack:demo",
        "init": ".init:init",
        "up": ".stack:up",
        "down": ".stack:down",
        "status": ".stack:status",
        "console": ".stack:console",
        "doctor": ".doctor:doctor",
        "connect": ".connect:connect",
        "plugin": ".plugin:plugin",
        "mcp": ".connect:mcp",
        "token": ".tokens:app",
        "uninstall": ".uninstall:uninstall",
    },
    "Facts": {
        "search": ".search:search",
        "show": ".facts:show_item",
        "facts": ".facts:facts",
        "keep": ".facts:keep",
        "retract": ".facts:retract",
        "revert": ".facts:revert",
    },
    "Requests and questions": {
        "submit": ".facts:submit",
        "review": ".questions:review",
        "requests": ".requests:requests",
        "trace": ".requests:trace",
        "retry": ".requests:retry",
        "undo": ".requests:undo",
    },
    "Documents and conversations": {
        "ingest": ".sources:ingest",
        "verify": ".sources:verify",
        "sync": ".sources:sync",
        "scan": ".transcripts:scan",
        "learn": ".drafts:learn",
        "drafts": ".drafts:app",
    },
    "Wikis and pages": {
        "wikis": ".wikis:wikis",
        "stats": ".wikis:stats",
        "repository": ".wikis:repository",
        "rename": ".wikis:rename",
        "options": ".wikis:options",
        "cleanup": ".facts:cleanup",
        "rejudge": ".facts:rejudge",
        "delete": ".wikis:delete",
        "gaps": ".gaps:app",
        "pages": ".pages:app",
        "kirograph": ".kirograph:app",
    },
    "Data": {
        "export": ".archives:export",
        "import": ".archives:import_file",
        "purge": ".archives:purge",
        "compact": ".archives:compact",
        "backup": ".backups:backup",
        "restore": ".backups:restore",
    },
    "Measure": {"eval": "wikifact_evals.cli:app", "bench": "wikifact_evals.bench.cli:app"},
}
_PLACES = {name: (topic, at) for topic, names in _TOPICS.items() for name, at in names.items()}


def build_app(wanted: str = "") -> typer.Typer:
    """With only the wanted command, if there is such a one, and otherwise with all."""
    app = typer.Typer(
        cls=Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(_wikifact)
    if wanted == "--version":
        return app
    for name in [wanted] if wanted in _PLACES else _PLACES:
        topic, place = _PLACES[name]
        module, attribute = place.split(":")
        command = getattr(import_module(module, __package__), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=topic)
        else:
            app.command(name, rich_help_panel=topic)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("wikifact"))
        raise typer.Exit


def _wikifact(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A wiki of facts with evidence that corrects itself, served to agents over MCP."""
    from wikifact_cli import installation

    stops_it = context.invoked_subcommand in ("down", "uninstall")
    if not stops_it and installation.is_newer_than_the_stack():
        typer.echo(
            "wikifact: the running stack is from before this install or upgrade."
            " Restart it: wikifact down && wikifact up --detach",
            err=True,
        )
