"""How `wikifact init` shows each step, and records it so as to undo it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import typer
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from wikifact.errors import Conflict, InvalidInput
from wikifact.settings import Settings
from wikifact.text.markers import inert
from wikifact_cli.checkout.git import Checkout
from wikifact_cli.commands.connect import Program
from wikifact_cli.settings_files import Added
from wikifact_cli.streams import writing


class Naming(BaseModel):
    wiki: str
    earlier: str | None


class Ingested(BaseModel):
    wiki: str
    request: str
    # Of the document's text.
    digest: str


class CheckoutRecord(BaseModel):
    naming: Naming | None = None
    programs: list[Program] = []
    # Each wiki and request, oldest first.
    ingests: list[tuple[str, str]] = []
    # By name, the last ingest of each document, if it left nothing to do.
    documents: dict[str, Ingested] = {}


class FileRecord(Added):
    program: Program


class _Records(BaseModel):
    """Agents' settings are the user's, so all the checkouts of a home share them."""

    version: int = 1
    checkouts: dict[Path, CheckoutRecord] = {}
    files: dict[Path, FileRecord] = {}
    folders: list[Path] = []


@dataclass
class Steps:
    """Shows each step, and says whether to take it."""

    settings: Settings
    root: Path
    checkout: Checkout | None
    records: _Records
    asks: bool
    only_shows: bool
    # The user has seen all the steps beforehand, and agreed.
    is_shown: bool = False
    shown: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def here(self) -> CheckoutRecord:
        return self.records.checkouts.setdefault(self.root, CheckoutRecord())

    def agreed(self, title: str, details: list[str] | None = None) -> bool:
        if self.is_shown:
            return True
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


@contextmanager
def open_records(home: Path, only_shows: bool) -> Iterator[_Records]:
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
