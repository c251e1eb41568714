"""`wikifact init`: sets a checkout up step by step, or takes those steps back."""

import hashlib
import math
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.documents.statements import RULE_FILES
from wikifact.domain.documents import Document
from wikifact.domain.fields import storable
from wikifact.domain.ids import wiki_name
from wikifact.domain.repos import as_wiki_name
from wikifact.domain.views import RequestView
from wikifact.errors import Conflict, InvalidInput, NotFound, Unavailable, WikiFactError
from wikifact.settings import Settings
from wikifact.text.markers import inert
from wikifact_cli.checkout.branches import is_merged
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.checkout.identity import Project
from wikifact_cli.checkout.remotes import Config, describe
from wikifact_cli.commands.connect import Program
from wikifact_cli.commands.init_agents import connect_program, disconnect_unused, programs_found
from wikifact_cli.commands.init_steps import CheckoutRecord, Ingested, Naming, Steps, open_records
from wikifact_cli.commands.options import Yes
from wikifact_cli.ingest import files, run

_WIKI_KEY = "wikifact.wiki"
_FOR_AGENTS_OR_DECIDED = re.compile(
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI)\.md|copilot-instructions\.md|[^/]+\.instructions\.md)$"
    r"|(?:^|/)\.(?:(?:claude|cursor|windsurf)/rules|clinerules)/"
    r"|(?i:(?:^|/)(?:(?:adrs?|(?:architecture[_-])?(?:decisions|decision[_-]records))[/.]|adr[_-]?\d))"
)
_NOT_THE_PROJECTS = re.compile(
    r"(?:^|/)(?:vendor|third[_-]party|node_modules|testdata|(?:__)?fixtures(?:__)?)/"
    r"|(?i:(?:^|/|[_-])template\.\w+$)|\.local\.md$"
)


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
    """Set this checkout up: start the stack, name the wiki, connect agents, ingest their rules.

    Run it again after an upgrade: it adds what is missing, and renews its entries
    if WikiFact has moved. It finds a program by its command on PATH or its folder
    in your home. An entry that you wrote or changed stays, and is not doubled.
    With no terminal and no --yes, it only shows the changes and exits with 1. It
    also exits with 1 if it had to leave a file alone.

    It ingests AGENTS.md, CLAUDE.md, GEMINI.md, Copilot's instructions, the rules
    of Claude Code, Cursor, Windsurf and Cline, and decision records. It leaves
    out what git ignores, `*.local.md`, templates, and vendored or fixture
    folders.

    --undo keeps an entry that you changed or that another checkout was set up
    with, and an ingest that a later change rests on. The stack keeps running.
    """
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
    with open_records(settings.home, only_shows) as records:
        steps = Steps(settings, root, checkout, records, not yes, only_shows)
        if undo:
            _take_back(steps)
        else:
            _set_up(steps, wiki, agent or programs_found())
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


def _set_up(steps: Steps, wiki: str | None, programs: list[Program]) -> None:
    if not _start(steps) and not steps.only_shows:
        raise Unavailable("init needs WikiFact running; nothing was changed")
    wiki = _name(steps, wiki)
    if not programs:
        typer.echo("No agent program was found. Name one with --agent, or see `wikifact connect`.")
    for program in dict.fromkeys(programs):
        connect_program(steps, program)
    _ingest(steps, wiki)
    if not steps.only_shows:
        with Client() as client:
            held = (one for one in client.wikis().wikis if wiki in (one.name, *one.former_names))
            count = sum(one.active + one.doubted for one in held)
        typer.echo(f"Facts in the wiki {wiki}: {count:,}. `wikifact init --undo` takes init back.")
        if not count:
            typer.echo("To fill it from your documents, run `wikifact ingest PATH`.")


def _start(steps: Steps) -> bool:
    from wikifact_infra import first_start, stack

    if steps.settings.url is None:
        try:
            _reach()
            return True
        except Unavailable:
            # The start itself says them too.
            decides = steps.asks or steps.only_shows
            needs = first_start.lines(steps.settings, os.environ) if decides else []
            if not steps.agreed(f"Start WikiFact in {steps.settings.home}", needs):
                return False
            typer.echo(stack.ready_line(stack.start_detached(steps.settings)))
    if not steps.only_shows:
        _reach()
    return True


def _reach() -> None:
    """A wrong address or token stops init before its first change."""
    with Client(patience=0) as client:
        client.wikis()


def _name(steps: Steps, given: str | None) -> str:
    """Saved in git's configuration, so that it outlives a change of remote."""
    saved = _saved_name(steps.checkout)
    notes = []
    if steps.only_shows:
        # To ask the gateway would register the checkout.
        chosen = given or os.environ.get("WIKIFACT_WIKI") or saved
        config = Config(steps.checkout) if steps.checkout else None
        wiki = as_wiki_name(chosen) if chosen else describe(steps.root, config, []).proposed[0]
        notes = [] if chosen else ["(unless that name is taken, or the repository has a wiki)"]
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
    if not steps.agreed("Name the wiki", [f"git config {_WIKI_KEY} {wiki}", *notes]):
        return wiki if steps.only_shows else project.wiki
    named = steps.here.naming
    earlier = named.earlier if named and named.wiki == saved else saved
    steps.here.naming = Naming(wiki=wiki, earlier=earlier)
    steps.keep_records()
    steps.checkout.run("config", "--local", _WIKI_KEY, wiki)
    return Project.at(steps.root).wiki


def _saved_name(checkout: Checkout | None) -> str | None:
    return checkout.ask("config", "--local", _WIKI_KEY) if checkout else None


def _documents(root: Path) -> list[Path]:
    """Instructions for agents, and decision records. What git ignores is someone's own."""
    listed = {path: path.relative_to(root).as_posix() for path in files.documents_in(root)}
    ignores = Checkout(root).ignores
    rules = (root / name for name in RULE_FILES)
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

    def __init__(self, steps: Steps) -> None:
        super().__init__()
        self._steps = steps
        self.sent: dict[str, Document] = {}

    def ingest(self, wiki: str, document: Document, wait: float = 0) -> RequestView:
        request = super().ingest(wiki, document, wait)
        self.sent[request.id] = document
        self._steps.here.ingests.append((wiki, request.id))
        self._steps.keep_records()
        return request


def _ingest(steps: Steps, wiki: str) -> None:
    if not (paths := _documents(steps.root)):
        typer.echo("There are no instruction files or decision records to ingest.")
        return
    # Only the wiki knows what else has changed its documents, so a real run sends them all.
    if steps.only_shows and not (paths := _not_yet_ingested(steps, wiki, paths)):
        typer.echo("The instruction files and decision records are as init ingested them.")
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
    for request in filter(None, (one.request for one in report.documents)):
        document = client.sent[request.id]
        has_failed = any(one.status == "failed" for one in (request, *request.parts))
        done = Ingested(wiki=wiki, request=request.id, digest=_digest(document.text))
        last = steps.here.documents.pop(document.name, None)
        if is_merged(vars(document)) and not has_failed and request.outcome != "rejected":
            # An undo names the request that made the facts, and not a later, idle one.
            if last and request.id in idle and (last.wiki, last.digest) == (wiki, done.digest):
                done = last
            steps.here.documents[document.name] = done
    steps.keep_records()


def _digest(text: str) -> str:
    return hashlib.sha256(storable(text).encode()).hexdigest()


def _not_yet_ingested(steps: Steps, wiki: str, paths: list[Path]) -> list[Path]:
    """In doubt, as when the stack is down, a file counts as new."""

    def is_held(path: Path) -> bool:
        name = path.relative_to(steps.root).as_posix() if steps.checkout else path.name
        last = steps.here.documents.get(name)
        with suppress(WikiFactError, OSError, ValueError):
            if last and (last.wiki, last.digest) == (wiki, _digest(files.read(path))):
                return not client.request(wiki, last.request).undone_by
        return False

    if not steps.here.documents:
        return paths
    with Client(patience=0) as client:
        return [path for path in paths if not is_held(path)]


def _take_back(steps: Steps) -> None:
    here = steps.here
    _undo_ingests(steps)
    here.programs, here.documents = [], {}
    disconnect_unused(steps, list(Program))
    if (naming := here.naming) and steps.checkout:
        change = [_WIKI_KEY, naming.earlier] if naming.earlier else ["--unset", _WIKI_KEY]
        if _saved_name(steps.checkout) != naming.wiki:
            typer.echo(f"{_WIKI_KEY} was changed since init, and stays.")
            here.naming = None
        elif steps.agreed("Take back the wiki's name", [f"git config {' '.join(change)}"]):
            steps.checkout.run("config", "--local", *change)
            here.naming = None
    if here == CheckoutRecord():
        del steps.records.checkouts[steps.root]
    steps.keep_records()
    if not steps.shown:
        typer.echo("There is nothing to undo here.")
    elif not steps.only_shows:
        typer.echo("The wiki keeps its history. `wikifact down` stops the stack.")


def _undo_ingests(steps: Steps) -> None:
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
    if client.request(wiki, request_id, math.inf).undone_by:
        return None
    try:
        done = client.undo(wiki, request_id, math.inf)
    except Conflict as refusal:
        return str(refusal)
    if done.status == "failed":
        raise WikiFactError(f"{done.id} failed: {done.reason}")
    return done.reason if done.outcome in ("rejected", "doubted") else None
