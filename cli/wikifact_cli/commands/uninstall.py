"""`wikifact uninstall`: says what it will delete, asks, and takes WikiFact off this machine."""

import shlex
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal

from wikifact.errors import InvalidInput, WikiFactError
from wikifact.settings import Settings
from wikifact.text.markers import inert
from wikifact.text.plurals import counted
from wikifact_cli import footprint, installation
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.commands import plugin
from wikifact_cli.commands.connect import Program
from wikifact_cli.commands.init_agents import disconnect, set_up_by_hand
from wikifact_cli.commands.init_steps import Steps, open_records
from wikifact_cli.commands.options import Yes
from wikifact_cli.footprint import Part
from wikifact_infra import pids

_NAMED_STRANGERS = 10
_EMPTYING = {"uv": "uv cache clean", "pip": "pip cache purge"}


@dataclass
class _Plan:
    deleted: list[Part]
    kept: list[Part]
    # Another home, which runs with this cache.
    sharer: Path | None

    @property
    def database(self) -> Part | None:
        """The part that holds the wikis, if it is to be deleted."""
        return next((part for part in self.deleted if part.path.name == "postgres"), None)


def uninstall(
    delete_wikis: Annotated[
        bool, typer.Option("--delete-wikis", help="Delete the wikis and their token too, for good.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: Yes = False,
) -> None:
    """Stop the stack, disconnect agents, and delete servers, models and logs. The wikis stay.

    It deletes only what it knows as WikiFact's, and names what it leaves: entries
    that you wrote yourself, a systemd unit, `git config wikifact.wiki` in checkouts,
    the installer's cache, and models in Hugging Face's shared cache.

    WikiFact's own cache stays while another stack runs with it. Wikis behind
    WIKIFACT_URL or WIKIFACT_DATABASE_URL are never touched.
    """
    settings = Settings()
    if settings.in_container:
        raise InvalidInput("run `docker compose down` instead; with --volumes it deletes the wikis")
    plan = _plan(settings, delete_wikis)
    changes = _show(settings, plan)
    if dry_run:
        typer.echo("Nothing was changed.")
        return
    if changes and not yes:
        if not sys.stdin.isatty():
            raise WikiFactError(
                "nothing was deleted, as there is no terminal to ask on; pass --yes"
            )
        typer.confirm(
            "Go ahead, and delete the wikis?" if delete_wikis else "Go ahead?", abort=True
        )
    problems = _carry_out(settings, plan, delete_wikis) if changes else []
    for problem in problems:
        typer.echo(f"wikifact: {inert(problem)}", err=True)
    if problems:
        raise WikiFactError("not everything was removed; mend the above, and run this again")
    if changes:
        typer.echo("Finished. The wikis are deleted." if plan.database else "Finished.")
    typer.echo(f"To remove the program itself, run:\n  {installation.removal()}")


def _plan(settings: Settings, delete_wikis: bool) -> _Plan:
    plan = _Plan(list(footprint.replaceable(settings.home)), [], footprint.other_user_of(settings))
    (plan.kept if plan.sharer else plan.deleted).extend(footprint.cached(settings.cache))
    (plan.deleted if delete_wikis else plan.kept).extend(footprint.wikis(settings.home))
    return plan


def _show(settings: Settings, plan: _Plan) -> bool:
    """Returns whether there is anything to do."""
    with open_records(settings.home, only_shows=True) as records:
        steps = Steps(settings, Path.cwd(), None, records, asks=False, only_shows=True)
    if footprint.is_running(settings.home):
        steps.agreed("Stop the stack")
    for program in Program:
        disconnect(steps, program, f"Disconnect {program.label}")
    if plugin.is_installed():
        steps.agreed("Remove the plugin from Claude Code", [shlex.join(plugin.REMOVAL)])
    if others := [part for part in plan.deleted if part != plan.database]:
        total = footprint.size(path for part in others for path in part.own)
        steps.agreed(f"Delete {decimal(total)}", _lines(others))
    if plan.database:
        steps.agreed("Delete the wikis, for good", [*_lines([plan.database]), *_wikis(settings)])
    if not steps.shown:
        typer.echo("There is nothing to delete.")
    _section("Keep", _lines(plan.kept))
    _section("Leave to you", [*steps.problems, *_left(settings, plan, steps)])
    return bool(steps.shown)


def _wikis(settings: Settings) -> list[str]:
    """Those of this home's own database, whatever gateway the variables name."""
    from wikifact.client import Client

    if pids.find(settings.home, "postgres"):
        own = settings.model_copy(update={"url": None, "token": None})
        with suppress(WikiFactError), Client(own, patience=0) as client:
            return [
                f"{wiki.name}: {counted(wiki.active + wiki.doubted + wiki.retired, 'fact')}"
                for wiki in client.wikis().wikis
            ] or ["There are none."]
    return ["Only a running stack can name them: `wikifact up --detach`, then `wikifact wikis`."]


def _lines(parts: list[Part]) -> list[str]:
    return [f"{decimal(footprint.size(p.own)):>9}  {p.path} ({p.what})" for p in parts]


def _section(title: str, lines: list[str]) -> None:
    if lines:
        typer.secho(title, bold=True)
        typer.echo("\n".join(f"  {line if line.isprintable() else ascii(line)}" for line in lines))


def _left(settings: Settings, plan: _Plan, steps: Steps) -> Iterable[str]:
    if plan.sharer:
        yield f"The cache stays, since the stack in {plan.sharer} is running with it."
    if settings.database_url or settings.url:
        name = "WIKIFACT_DATABASE_URL" if settings.database_url else "WIKIFACT_URL"
        yield f"The wikis behind {name} are not touched."
    for model in footprint.in_the_hub_cache(settings):
        size, removal = decimal(footprint.size([model])), shlex.join(["rm", "-r", str(model)])
        yield f"Other programs may use this model ({size}). If none does: {removal}"
    strangers = footprint.strangers({settings.home, settings.cache}, [*plan.deleted, *plan.kept])
    for path in strangers[:_NAMED_STRANGERS]:
        yield f"{path} is {'a link' if path.is_symlink() else 'not known as a file of WikiFact'}."
    if strangers[_NAMED_STRANGERS:]:
        yield f"The same goes for {len(strangers) - _NAMED_STRANGERS:,} more beside these."
    for program in Program:
        yield from set_up_by_hand(program, steps)
    if plan.database:
        for root, record in steps.records.checkouts.items():
            if record.naming and Checkout(root).ask("config", "--local", "wikifact.wiki"):
                removal = shlex.join(["git", "-C", str(root), "config", "--unset", "wikifact.wiki"])
                yield f"A checkout still names its wiki: {removal}"
    if emptying := _EMPTYING.get(installation.installer()):
        yield f"The installer's cache may keep the packages, with other programs': {emptying}"
    unit = Path.home() / ".config" / "systemd" / "user" / "wikifact.service"
    if unit.exists():
        removal = shlex.join(["rm", str(unit)])
        yield f"systemd may start WikiFact again: systemctl --user disable wikifact && {removal}"


def _carry_out(settings: Settings, shown: _Plan, delete_wikis: bool) -> list[str]:
    """Returns what failed."""
    from wikifact_infra import stack

    # It would make a home of any folder. It also refuses if a stack runs that it cannot see.
    if (settings.home / "run" / "supervisor.lock").is_file() or footprint.is_running(settings.home):
        stack.stop(settings)
    problems = _disconnect_agents(settings)
    # Made anew, since stopping has changed the files. What the user saw as kept stays kept.
    kept = {part.path for part in shown.kept}
    for part in (one for one in _plan(settings, delete_wikis).deleted if one.path not in kept):
        # The next run needs init's records, to take the rest of its entries out.
        if not (problems and part.path.stem == "init"):
            problems += _delete(part)
    for folder in (settings.cache / "conda", settings.cache, settings.home):
        with suppress(OSError):
            folder.rmdir()
    if not delete_wikis and any(
        part.path.name == "postgres" for part in footprint.wikis(settings.home)
    ):
        typer.echo(f"The wikis stay in {settings.home}, where a later install opens them.")
    return problems


def _disconnect_agents(settings: Settings) -> list[str]:
    problems = []
    if (settings.home / "init.json").exists():
        with open_records(settings.home, only_shows=False) as records:
            steps = Steps(settings, Path.cwd(), None, records, False, False, is_shown=True)
            for program in Program:
                disconnect(steps, program, "")
            problems = steps.problems
    if plugin.is_installed():
        try:
            plugin.run_claude(*plugin.REMOVAL)
        except WikiFactError as error:
            problems.append(f"the plugin stays: {error}")
    return problems


def _delete(part: Part) -> list[str]:
    try:
        for path in part.own:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        return [f"cannot delete {error.filename} in {part.path}: {error.strerror}"]
    with suppress(OSError):
        part.path.rmdir()
    return []
