"""`wikifact plugin`: installs the plugin for Claude Code from this installation, or removes it."""

import json
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from wikifact.errors import InvalidInput, Unavailable
from wikifact.settings import Settings
from wikifact.text.markers import inert
from wikifact_cli import installation
from wikifact_cli.commands.connect import Program
from wikifact_cli.commands.init_agents import disconnect, set_up_by_hand
from wikifact_cli.commands.init_steps import Steps, open_records

# Claude Code uninstalls a marketplace's plugins with it.
REMOVAL = ("claude", "plugin", "marketplace", "remove", "wikifact")
_PLUGIN = "wikifact@wikifact"


def plugin(
    remove: Annotated[bool, typer.Option("--remove", help="Take it out of Claude Code.")] = False,
) -> None:
    """Install or update the plugin for Claude Code: tools, hooks and skills. Runs `claude`.

    Both `claude` and `wikifact` must be on PATH. It takes out the entries that
    `init` gave Claude Code, so run `init` again after --remove. The plugin finds
    the gateway by Claude Code's own environment. Where that lacks `wikifact`, the
    hooks do nothing, and /mcp shows the server as failed.
    """
    settings = Settings()
    if settings.in_container:
        raise InvalidInput("install WikiFact where Claude Code runs, and run this there")
    if not remove:
        _install(settings)
    elif is_installed():
        run_claude(*REMOVAL)
        typer.echo("The plugin is removed. `wikifact init` connects Claude Code without it.")
    else:
        typer.echo("Claude Code has no WikiFact plugin.")


def is_installed() -> bool:
    with suppress(OSError, ValueError, TypeError):
        known = Program.CLAUDE.folder / "plugins" / "known_marketplaces.json"
        return "wikifact" in json.loads(known.read_bytes())
    return False


def run_claude(*command: str) -> None:
    if not shutil.which("claude"):
        raise Unavailable(f"`claude` is not on PATH; where it is, run: {shlex.join(command)}")
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())
        raise Unavailable(inert(f"`{shlex.join(command)}` failed: {said}"))


def _install(settings: Settings) -> None:
    if not shutil.which("wikifact"):
        raise Unavailable(
            "the plugin calls `wikifact`, which is not on PATH; add its folder, as"
            " `uv tool update-shell` and `pipx ensurepath` do, and run this in a new shell"
        )
    if not shutil.which("claude"):
        raise Unavailable("`claude` is not on PATH; `wikifact init` connects it without the plugin")
    with open_records(settings.home, only_shows=False) as records:
        run_claude("claude", "plugin", "marketplace", "add", str(installation.marketplace()))
        run_claude("claude", "plugin", "install", _PLUGIN)
        run_claude("claude", "plugin", "update", _PLUGIN)
        # The plugin brings the same server and hooks as init did.
        steps = Steps(settings, Path.cwd(), None, records, asks=False, only_shows=False)
        disconnect(steps, Program.CLAUDE, "Take out what init added, which the plugin replaces")
    for problem in [*steps.problems, *set_up_by_hand(Program.CLAUDE, steps)]:
        typer.echo(f"wikifact: {inert(problem)}", err=True)
    if chosen := sorted(settings.model_fields_set & {"home", "url", "port", "token"}):
        names = ", ".join(f"WIKIFACT_{name.upper()}" for name in chosen)
        typer.echo(f"The plugin reads Claude Code's environment, so set {names} there too.")
    typer.echo(
        "The plugin is installed. Restart Claude Code, and run /wikifact:setup in a project."
    )
    if steps.problems:
        raise typer.Exit(1)
