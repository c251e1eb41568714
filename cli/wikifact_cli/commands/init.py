"""`wikifact init`: sets a checkout up step by step, and records each step so as to undo it."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from wikifact.client import Client
from wikifact.domain.documents import Document
from wikifact.domain.ids import wiki_name
from wikifact.domain.repos import as_wiki_name
from wikifact.domain.views import RequestView
from wikifact.errors import Conflict, InvalidInput, NotFound, Unavailable, WikiFactError
from wikifact.settings import Settings
from wikifact.text.markers import inert
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.identity import Project
from wikifact_cli.commands import connect
from wikifact_cli.commands.connect import Program
from wikifact_cli.commands.options import Yes
from wikifact_cli.hooks.events import plugin_is_on
from wikifact_cli.ingest import files, run
from wikifact_cli.settings_files import Added, Entry, LeftAlone, SettingsFile
from wikifact_cli.streams import writing

_WIKI_KEY = "wikifact.wiki"
_OUR_HOOK = re.compile(r"wikifact\S* hook\b")
_FOR_AGENTS_OR_DECIDED = re.compile(
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI)\.md|copilot-instructions\.md|[^/]+\.instructions\.md)$"
    r"|(?:^|/)\.(?:(?:claude|cursor|windsurf)/rules|clinerules)/"
    r"|(?i:(?:^|/)(?:(?:adrs?|(?:architecture[_-])?(?:decisions|decision[_-]records))[/.]|adr[_-]?\d))"
)
_RULE_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
_NOT_THE_PROJECTS = re.compile(
    r"(?:^|/)(?:vendor|third[_-]party|node_modules|testdata|(?:__)?fixtures(?:__)?)/"
    r"|(?i:(?:^|/|[_-])template\.\w+$)|\.local\.md$"
)


class _Naming(BaseModel):
    wiki: str
    earlier: str | None


class _CheckoutRecord(BaseModel):
    naming: _Naming | None = None
    programs: list[Program] = []
    # Each wiki and request, oldest first.
    ingests: list[tuple[str, str]] = []


class _FileRecord(Added):
    program: Program


class _Records(BaseModel):
    """Agents' settings are the user's, so all the checkouts of a home share them."""

    version: int = 1
    checkouts: dict[Path, _CheckoutRecord] = {}
    files: dict[Path, _FileRecord] = {}
    folders: list[Path] = []


@dataclass
class _Steps:
    """Shows each step, and says whether to take it."""

    settings: Settings
    root: Path
    checkout: Checkout | None
    records: _Records
    asks: bool
    only_shows: bool
    shown: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def here(self) -> _CheckoutRecord:
        return self.records.checkouts.setdefault(self.root, _CheckoutRecord())

    def agreed(self, title: str, details: list[str] | None = None) -> bool:
        self.shown += 1
        typer.secho(inert(title), bold=True)
        for line in details or ():
            # Not `inert`: the user must see a command exactly as it will be written.
            typer.echo(f"  {line if line.isprintable() else json.dumps(line)}")
        return not self.only_shows and (not self.asks or typer.confirm("Go ahead?", default=True))

    def keep_records(self) -> None:
        if not self.only_shows:
            with writing(self.settings.home / "init.json", force=True) as file:
                file.write(self.records.model_dump_json(indent=2).encode())


def init(
    wiki: Annotated[
        str | None, typer.Option("--wiki", "-w", help="The wiki. Default: this repository's.")
    ] = None,
    agent: Annotated[
        list[Program] | None,
        typer.Option(
            case_sensitive=False, help="Connect this one; repeatable. Default: all found."
        ),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back what init did here.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    yes: Yes = False,
) -> None:
    """Set this checkout up: start the stack, name the wiki, connect agents, ingest their rules."""
    if undo and (wiki or agent):
        raise typer.BadParameter("--undo takes back everything, and takes no --wiki or --agent")
    settings, checkout = Settings(), Checkout.around(Path.cwd())
    if settings.in_container:
        raise InvalidInput("run init where your agents run, with WIKIFACT_URL and WIKIFACT_TOKEN")
    root = (checkout.root if checkout else Path.cwd()).resolve()
    if Path.home().resolve().is_relative_to(root):
        raise InvalidInput(f"{root} is no project's folder; run init in a checkout")
    wiki = _checked_name(wiki, checkout)
    only_shows = dry_run or not (yes or sys.stdin.isatty())
    with _records(settings.home, only_shows) as records:
        steps = _Steps(settings, root, checkout, records, not yes, only_shows)
        if undo:
            _take_back(steps)
        else:
            _set_up(steps, wiki, agent or _programs_found())
    for problem in steps.problems:
        typer.echo(f"wikifact: {inert(problem)}", err=True)
    if only_shows and steps.shown and not dry_run:
        raise WikiFactError("nothing was changed, as there is no terminal to ask on; pass --yes")
    if steps.problems:
        raise typer.Exit(1)
    if dry_run:
        typer.echo("Nothing was changed.")


def _checked_name(wiki: str | None, checkout: Checkout | None) -> str | None:
    if wiki is None:
        return None
    wiki, variable = wiki_name(wiki), os.environ.get("WIKIFACT_WIKI")
    if variable and as_wiki_name(variable) != wiki:
        raise InvalidInput(f"WIKIFACT_WIKI names another wiki than {wiki}, and would win; unset it")
    if checkout is None and not variable:
        raise InvalidInput("a wiki's name is saved in git; outside a checkout, set WIKIFACT_WIKI")
    return wiki


@contextmanager
def _records(home: Path, only_shows: bool) -> Iterator[_Records]:
    if only_shows:
        yield _recorded(home / "init.json")
        return
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(home / "init.lock").acquire(timeout=0)
    except Timeout:
        raise Conflict("another `wikifact init` is running; wait for it to end") from None
    except OSError as error:
        raise InvalidInput(f"cannot write in {home}: {error.strerror}") from None
    with lock:
        yield _recorded(home / "init.json")


def _recorded(file: Path) -> _Records:
    try:
        return _Records.model_validate_json(file.read_bytes())
    except FileNotFoundError:
        return _Records()
    except (OSError, ValidationError):
        raise InvalidInput(f"{file} cannot be read; delete it to forget what init did") from None


def _set_up(steps: _Steps, wiki: str | None, programs: list[Program]) -> None:
    if not _start(steps) and not steps.only_shows:
        raise Unavailable("init needs WikiFact running; nothing was changed")
    wiki = _name(steps, wiki)
    if not programs:
        typer.echo("No agent program was found. Name one with --agent, or see `wikifact connect`.")
    for program in dict.fromkeys(programs):
        _connect(steps, program)
    _ingest(steps, wiki)
    if not steps.only_shows:
        with Client() as client:
            held = (one for one in client.wikis().wikis if wiki in (one.name, *one.former_names))
            count = sum(one.active + one.doubted for one in held)
        typer.echo(f"Facts in the wiki {wiki}: {count:,}. `wikifact init --undo` takes init back.")


def _start(steps: _Steps) -> bool:
    from wikifact_infra import stack

    if steps.settings.url is None:
        try:
            with Client(patience=0) as client:
                client.wikis()
        except Unavailable:
            note = "A first start downloads a database and models, which takes some minutes."
            if not steps.agreed(f"Start WikiFact in {steps.settings.home}", [note]):
                return False
            typer.echo(stack.ready_line(stack.start_detached(steps.settings)))
    if not steps.only_shows:
        # A wrong address or token stops init before its first change.
        with Client(patience=0) as client:
            client.wikis()
    return True


def _name(steps: _Steps, given: str | None) -> str:
    """Saved in git's configuration, so that it outlives a change of remote."""
    saved = _saved_name(steps.checkout)
    if steps.only_shows:
        # To ask the gateway would register the checkout.
        wiki = given or saved or "(this repository's wiki)"
    else:
        project = Project.at(steps.root)
        wiki = given or project.wiki
        if not given and project.repository.similar:
            # A saved name would stand in the way of this offer.
            typer.echo("\n".join(project.repository.advice()))
            return wiki
    if not steps.checkout or os.environ.get("WIKIFACT_WIKI"):
        return wiki
    if saved and (not given or as_wiki_name(saved) == given):
        return wiki
    if not steps.agreed("Name the wiki", [f"git config {_WIKI_KEY} {wiki}"]):
        return wiki if steps.only_shows else project.wiki
    named = steps.here.naming
    earlier = named.earlier if named and named.wiki == saved else saved
    steps.here.naming = _Naming(wiki=wiki, earlier=earlier)
    steps.keep_records()
    steps.checkout.run("config", "--local", _WIKI_KEY, wiki)
    return Project.at(steps.root).wiki


def _saved_name(checkout: Checkout | None) -> str | None:
    return checkout.ask("config", "--local", _WIKI_KEY) if checkout else None


def _programs_found() -> list[Program]:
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


def _connect(steps: _Steps, program: Program) -> None:
    if program is Program.CLAUDE and plugin_is_on(steps.root):
        typer.echo("Claude Code has the WikiFact plugin, which brings its own tools and hooks.")
        steps.here.programs = [one for one in steps.here.programs if one is not program]
        _disconnect_unused(steps, [program])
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


def _entries(steps: _Steps, program: Program, path: Path) -> list[Entry]:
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
def _leaving_alone(steps: _Steps, path: Path) -> Iterator[None]:
    try:
        yield
    except LeftAlone as why:
        steps.problems.append(f"left {_short(path)} alone: {why}")


def _change(
    steps: _Steps, program: Program, title: str, wanted: dict[Path, list[Entry]]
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
    steps: _Steps, path: Path, wanted: list[Entry]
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


def _save(steps: _Steps, program: Program, file: SettingsFile) -> None:
    """An entry is on record before it is in the file, and until it is out of it."""
    records, path = steps.records, file.path
    now = _FileRecord.model_validate(dict(file.added) | {"program": program})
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


def _documents(root: Path) -> list[Path]:
    """Instructions for agents, and decision records. What git ignores is someone's own."""
    listed = {path: path.relative_to(root).as_posix() for path in files.documents_in(root)}
    ignores = Checkout(root).ignores
    rules = (root / name for name in _RULE_FILES)
    found = [p for p in rules if p.is_file() and not p.is_symlink() and not ignores(p)]
    linked = {os.path.realpath(root / name) for name in ("AGENTS.md", "CLAUDE.md")}
    return found + [
        path
        for path, name in listed.items()
        if (_FOR_AGENTS_OR_DECIDED.search(name) or str(path) in linked)
        and not _NOT_THE_PROJECTS.search(name)
    ]


class _RecordingClient(Client):
    """Notes each ingest as it is filed, so that an interrupted run can be undone too."""

    def __init__(self, steps: _Steps) -> None:
        super().__init__()
        self._steps = steps

    def ingest(self, wiki: str, document: Document, wait: float = 0) -> RequestView:
        request = super().ingest(wiki, document, wait)
        self._steps.here.ingests.append((wiki, request.id))
        self._steps.keep_records()
        return request


def _ingest(steps: _Steps, wiki: str) -> None:
    if not (paths := _documents(steps.root)):
        typer.echo("There are no instruction files or decision records to ingest.")
        return
    names = [path.relative_to(steps.root).as_posix() for path in paths]
    if not steps.agreed(f"Ingest into {wiki}", names):
        return
    with _RecordingClient(steps) as client:
        report = run.ingest(client, wiki, paths, None, None)
    steps.problems += report.problems
    typer.echo(run.as_text(report))
    # One that judged no claim has added no fact.
    idle = {one.request.id for one in report.documents if one.request and not one.request.parts}
    steps.here.ingests = [filed for filed in steps.here.ingests if filed[1] not in idle]
    steps.keep_records()


def _take_back(steps: _Steps) -> None:
    here = steps.here
    _undo_ingests(steps)
    here.programs = []
    _disconnect_unused(steps, list(Program))
    if (naming := here.naming) and steps.checkout:
        change = [_WIKI_KEY, naming.earlier] if naming.earlier else ["--unset", _WIKI_KEY]
        if _saved_name(steps.checkout) != naming.wiki:
            typer.echo(f"{_WIKI_KEY} was changed since init, and stays.")
            here.naming = None
        elif steps.agreed("Take back the wiki's name", [f"git config {' '.join(change)}"]):
            steps.checkout.run("config", "--local", *change)
            here.naming = None
    if here == _CheckoutRecord():
        del steps.records.checkouts[steps.root]
    steps.keep_records()
    if not steps.shown:
        typer.echo("There is nothing to undo here.")
    elif not steps.only_shows:
        typer.echo("The wiki keeps its history. `wikifact down` stops the stack.")


def _disconnect_unused(steps: _Steps, programs: list[Program]) -> None:
    checkouts = steps.records.checkouts.items()
    for program in programs:
        paths = [path for path, added in steps.records.files.items() if added.program is program]
        users = [root for root, one in checkouts if program in one.programs and root.is_dir()]
        if paths and users:
            typer.echo(inert(f"{program.label} stays connected, for {_short(users[0])}."))
        elif paths:
            _change(steps, program, f"Disconnect {program.label}", {path: [] for path in paths})


def _undo_ingests(steps: _Steps) -> None:
    ingests = steps.here.ingests
    commands = [f"wikifact undo --wiki {wiki} {request}" for wiki, request in reversed(ingests)]
    if not ingests or not steps.agreed("Retire the facts that init ingested", commands):
        return
    try:
        with Client(patience=0) as client:
            while ingests:
                wiki, request = ingests[-1]
                # The wiki may have been deleted.
                with suppress(NotFound):
                    if kept := _undo(client, wiki, request):
                        typer.echo(inert(f"The ingest {request} stays: {kept}"))
                ingests.pop()
                steps.keep_records()
    except WikiFactError as error:
        steps.problems.append(f"the ingested facts stay for now: {error}; then run this again")


def _undo(client: Client, wiki: str, request_id: str) -> str | None:
    """Why it stays, if it does."""
    if _finished(client, wiki, request_id).undone_by:
        return None
    try:
        done = _finished(client, wiki, client.undo(wiki, request_id).id)
    except Conflict as refusal:
        return str(refusal)
    if done.status == "failed":
        raise WikiFactError(f"{done.id} failed: {done.reason}")
    return done.reason if done.outcome in ("rejected", "doubted") else None


def _finished(client: Client, wiki: str, request_id: str) -> RequestView:
    while not (request := client.request(wiki, request_id, run.POLL_SECONDS)).finished:
        continue
    return request
