"""How `wikifact init` finds agent programs, and adds and removes our entries in their settings."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from wikifact.text.markers import inert
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.commands import connect
from wikifact_cli.commands.connect import Program
from wikifact_cli.commands.init_steps import FileRecord, Steps
from wikifact_cli.hooks.events import plugin_is_on
from wikifact_cli.settings_files import Added, Entry, LeftAlone, SettingsFile

_OUR_HOOK = re.compile(r"wikifact\S* hook\b")


def programs_found() -> list[Program]:
    """By their commands and folders. None of them is started."""
    home = Path.home()
    vscode = (".vscode", ".vscode-server", ".config/Code", "Library/Application Support/Code")
    signs = {
        Program.CLAUDE: (["claude"], []),
        Program.CODEX: (["codex"], []),
        Program.CURSOR: (["cursor", "cursor-agent"], []),
        Program.VSCODE: (["code", "code-insiders"], [home / name for name in vscode]),
    }
    return [
        program
        for program, (commands, folders) in signs.items()
        if any(map(shutil.which, commands))
        or any(map(os.path.exists, [program.folder, program.server_file, *folders]))
    ]


def connect_program(steps: Steps, program: Program) -> None:
    if program is Program.CLAUDE and plugin_is_on(steps.root):
        typer.echo("Claude Code has the WikiFact plugin, which brings its own tools and hooks.")
        steps.here.programs = [one for one in steps.here.programs if one is not program]
        disconnect_unused(steps, [program])
        return
    wanted, problems = {}, len(steps.problems)
    for path in (program.server_file, program.hooks_file):
        with _leaving_alone(steps, path):
            wanted[path] = _entries(steps, program, path)
    changed = _change(steps, program, f"Connect {program.label}", wanted)
    if changed is not False and program not in steps.here.programs:
        steps.here.programs.append(program)
        steps.keep_records()
    if len(steps.problems) > problems:
        typer.echo(f"{program.label} is not fully connected.")
    elif changed is None:
        typer.echo(f"{program.label} needs no change.")
    elif changed:
        trust = ", and trust the new hooks with /hooks" * (program is Program.CODEX)
        typer.echo(f"Restart {program.label}{trust}.")


def _entries(steps: Steps, program: Program, path: Path) -> list[Entry]:
    portable = _may_be_committed(path)
    if portable and not shutil.which("wikifact"):
        raise LeftAlone(
            "it is in a git repository, so it gets no path of this machine; put `wikifact` on PATH"
        )
    if path == program.server_file:
        table, server = connect.own_server(steps.settings, program, portable)
        return [Entry(keys=(table, "wikifact"), value=server)]
    for other in program.other_hook_files(steps.root):
        with suppress(OSError):
            text = other.read_text("utf-8", "replace") if other.is_file() else ""
            if re.search(f"{_OUR_HOOK.pattern} {program}", text):
                typer.echo(inert(f"{_short(other)} has our hooks already, so none are added."))
                return []
    table_of_hooks = connect.hooks_of(program, None if portable else steps.settings)
    version = [Entry(keys=("version",), value=1)] * (program in (Program.CURSOR, Program.VSCODE))
    return version + [
        Entry(keys=("hooks", event), value=hook, in_list=True)
        for event, hooks in table_of_hooks.items()
        for hook in hooks
    ]


def _may_be_committed(path: Path) -> bool:
    """As in a repository of dotfiles, which the file or its folder may be a link into."""
    real = Path(os.path.realpath(path))
    checkout = Checkout.around(next(filter(Path.is_dir, real.parents)))
    return checkout is not None and not checkout.ignores(real)


@contextmanager
def _leaving_alone(steps: Steps, path: Path) -> Iterator[None]:
    try:
        yield
    except LeftAlone as why:
        steps.problems.append(f"left {_short(path)} alone: {why}")


def _change(
    steps: Steps, program: Program, title: str, wanted: dict[Path, list[Entry]]
) -> bool | None:
    """Whether the user agreed, or None if there was nothing to change."""
    details, changing = [], []
    for path, entries in wanted.items():
        with _leaving_alone(steps, path):
            _, lines, notes = _edited(steps, path, entries)
            for note in notes:
                typer.echo(inert(f"{_short(path)}: {note}"))
            if lines:
                details += [_short(path), *lines]
                changing.append(path)
            elif not entries and path in steps.records.files:
                del steps.records.files[path]
                steps.keep_records()
    if not changing:
        return None
    if not steps.agreed(title, details):
        return False
    for path in changing:
        with _leaving_alone(steps, path):
            # Read again, since the program may have written to it while the user was asked.
            _save(steps, program, _edited(steps, path, wanted[path])[0])
    return True


def _edited(
    steps: Steps, path: Path, wanted: list[Entry]
) -> tuple[SettingsFile, list[str], list[str]]:
    """The file, its changes, and what is left. Its own lines are never shown: they hold tokens."""
    file = SettingsFile(path, steps.records.files.get(path, Added()))
    removed: list[Entry] = []
    added, notes = [], []
    for entry in reversed([one for one in file.added.entries if one not in wanted]):
        # The user's own hooks, if there are any by now, need the file's version.
        needed = entry.keys == ("version",) and _has_hooks(file)
        if file.holds(entry) and not needed:
            file.remove(entry)
            removed.insert(0, entry)
        else:
            file.added.entries.remove(entry)
            if not wanted and not needed and _has_its_like(file, entry):
                notes.append(f"{'.'.join(entry.keys)} was changed since init, and stays.")
    for entry in wanted:
        if file.holds(entry):
            continue
        if _has_its_like(file, entry):
            notes.append(f"{'.'.join(entry.keys)} is set up in your own way, and stays.")
        else:
            file.add(entry)
            added.append(entry)
    return file, _listed("-", removed) + _listed("+", added), notes


def _listed(sign: str, entries: list[Entry]) -> list[str]:
    """Most events get the same hook, which is shown once."""
    places: dict[str, list[str]] = {}
    for entry in entries:
        value = json.dumps(entry.value, ensure_ascii=False)
        places.setdefault(value, []).append(".".join(entry.keys))
    return [f"  {sign} {', '.join(keys)}: {value}" for value, keys in places.items()]


def _has_hooks(file: SettingsFile) -> bool:
    return isinstance(hooks := file.find("hooks"), dict) and any(hooks.values())


def _has_its_like(file: SettingsFile, entry: Entry) -> bool:
    """One that the user wrote or changed."""
    held = file.find(*entry.keys)
    if not (entry.in_list and isinstance(held, list)):
        return held is not None and not entry.in_list
    ours = [one.value for one in file.added.entries if one.keys == entry.keys]
    return any(_OUR_HOOK.search(json.dumps(hook)) for hook in held if hook not in ours)


def _save(steps: Steps, program: Program, file: SettingsFile) -> None:
    """An entry is on record before it is in the file, and until it is out of it."""
    records, path = steps.records, file.path
    now = FileRecord.model_validate(dict(file.added) | {"program": program})
    earlier = records.files[path].entries if path in records.files else []
    leaving = [entry for entry in earlier if entry not in now.entries]
    records.files[path] = now.model_copy(update={"entries": leaving + now.entries})
    records.folders += [folder for folder in path.parents if not folder.exists()]
    steps.keep_records()
    file.save()
    records.files[path] = now
    if not now.entries:
        del records.files[path]
        for folder in (one for one in path.parents if one in records.folders):
            with suppress(OSError):
                folder.rmdir()
                records.folders.remove(folder)
    steps.keep_records()


def _short(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def _files_of(steps: Steps, program: Program) -> list[Path]:
    return [path for path, added in steps.records.files.items() if added.program is program]


def disconnect(steps: Steps, program: Program, title: str) -> None:
    """For every checkout."""
    if paths := _files_of(steps, program):
        for checkout in steps.records.checkouts.values():
            checkout.programs = [one for one in checkout.programs if one is not program]
        _change(steps, program, title, {path: [] for path in paths})


def set_up_by_hand(program: Program, steps: Steps) -> Iterator[str]:
    """Names our entries in the user's own settings that init did not write, or that were edited."""
    others = program.other_hook_files(steps.root)
    for path in dict.fromkeys([program.server_file, program.hooks_file, *others]):
        with suppress(LeftAlone):
            file = SettingsFile(path, steps.records.files.get(path, Added()))
            for entry in filter(file.holds, list(file.added.entries)):
                file.remove(entry)
            for table in ("mcpServers", "mcp_servers"):
                if file.find(table, "wikifact") is not None:
                    yield f"{_short(path)} has {table}.wikifact, not from init: delete that entry."
            if _OUR_HOOK.search(json.dumps(file.find("hooks"), default=str)):
                yield f"{_short(path)} has hooks that run wikifact, not from init: delete them."


def disconnect_unused(steps: Steps, programs: list[Program]) -> None:
    checkouts = steps.records.checkouts.items()
    for program in programs:
        paths = _files_of(steps, program)
        users = [root for root, one in checkouts if program in one.programs and root.is_dir()]
        if paths and users:
            typer.echo(inert(f"{program.label} stays connected, for {_short(users[0])}."))
        elif paths:
            _change(steps, program, f"Disconnect {program.label}", {path: [] for path in paths})
