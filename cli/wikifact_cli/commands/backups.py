"""`wikifact backup` and `wikifact restore`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wikifact.errors import InvalidInput
from wikifact.settings import Settings
from wikifact.text.plurals import counted
from wikifact_cli.commands.options import Json
from wikifact_cli.streams import STREAM, Force, reading, writing


def backup(
    file: Annotated[Path, typer.Argument(help="Where to write it; - is stdout.")],
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write every wiki and token to one file, whether or not the stack runs.

    It needs no token and no pg_dump, works on your own PostgreSQL too, and never
    migrates the database. It includes the vectors, but not the owner's token.
    """
    from wikifact.backup import back_up
    from wikifact_cli.database import database

    if file == STREAM and sys.stdout.isatty():
        raise InvalidInput(
            "a backup is binary, and stdout is a terminal; redirect it, and give `docker compose"
            " exec` the option -T"
        )
    with database(Settings()) as db, writing(file, force) as output:
        made = back_up(db, output)
    said = made.model_dump_json(indent=2) if as_json else f"Backed up {_contents(made.rows)}."
    typer.echo(said, err=file == STREAM)


def restore(
    file: Annotated[Path, typer.Argument(help="What `wikifact backup` wrote; - reads stdin.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Destroy the wikis and tokens that are here now.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Make this installation what a backup holds, whole or not at all.

    An older schema is migrated, and a newer one refused. Running services wait,
    and then serve the restored data. A new Compose installation needs --replace,
    since it has the demo wiki.
    """
    from wikifact.backup import restore as load
    from wikifact.store import tokens
    from wikifact_cli.database import database

    settings = Settings()
    with reading(file) as source, database(settings, create=True) as db:
        done = load(db, source, replace=replace, revoked=tokens.noted_revoked(settings.home))
        live = [token.name for token in tokens.listing(db).tokens if not token.revoked_at]
    said = f"Restored {_contents(done.rows)}, as of {done.made_at:%Y-%m-%d %H:%M} UTC."
    if live:
        said += f" These tokens work: {', '.join(live)}."
    typer.echo(done.model_dump_json(indent=2) if as_json else said)


def _contents(rows: dict[str, int]) -> str:
    return ", ".join(counted(rows.get(f"{noun}s", 0), noun) for noun in ("wiki", "fact", "token"))
