"""`wikifact token`. It works on the database and the home, with no token or running gateway."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wikifact.domain.access import NewToken, Role, Token, TokenList
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.settings import Settings
from wikifact_cli.commands.options import Json, show

if TYPE_CHECKING:
    from wikifact.store.database import Connection

app = typer.Typer(
    no_args_is_help=True, help="Manage bearer tokens, on the machine that runs WikiFact."
)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Who holds it. Changes are recorded under this.")],
    role: Annotated[Role, typer.Option(help="Each role includes the one before.")] = "write",
    wikis: Annotated[
        list[str] | None,
        typer.Option("--wiki", "-w", help="A wiki that it reaches. Repeatable. Default: all."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a token, and print it this once.

    Only its SHA-256 is stored. It reaches all wikis unless you name some with
    --wiki, which is repeatable and may name one that does not exist yet.
    """
    from wikifact.store import tokens

    new = build(NewToken, {"name": name, "role": role, "wikis": wikis or None})
    with _database() as db:
        issued = tokens.create(db, new)
    typer.echo(f"Made {_line(issued)}. It is not shown again.", err=True)
    show(issued, as_json, lambda made: made.token)


@app.command("list")
def listing(as_json: Json = False) -> None:
    """List the tokens, without their secrets."""
    from wikifact.store import tokens

    with _database() as db:
        show(tokens.listing(db), as_json, _lines)


@app.command()
def revoke(
    name: Annotated[str, typer.Argument(help="The token's name or id.")], as_json: Json = False
) -> None:
    """Stop a token from working, at once."""
    from wikifact.store import tokens

    with _database() as db:
        revoked = tokens.revoke(db, name)
    tokens.note_revoked(Settings().home, revoked.id)
    show(revoked, as_json, _line)


@app.command("show")
def show_own() -> None:
    """Print the owner's token, which is an admin's and has no rate limit."""
    from wikifact import owner_token

    typer.echo(owner_token.token(_home()))


@app.command()
def rotate() -> None:
    """Replace the owner's token. The old one, and its console sessions, stop at once."""
    from wikifact import owner_token

    owner_token.rotate(_home())
    typer.echo("The owner has a new token. `wikifact token show` prints it.")


def _home() -> Path:
    from wikifact_infra import home

    folder = _settings_here().home
    home.prepare(folder)
    return folder


def _settings_here() -> Settings:
    from wikifact_infra.backing import runs_elsewhere

    settings = Settings()
    if runs_elsewhere(settings):
        raise InvalidInput(
            "tokens are managed where the gateway runs, and WIKIFACT_URL names one that this home"
            " does not run. Run the command there (in Compose: `docker compose exec gateway ...`),"
            " or unset WIKIFACT_URL"
        )
    return settings


@contextmanager
def _database() -> Iterator["Connection"]:
    from wikifact.store.database import Database
    from wikifact.store.schema import migrate
    from wikifact_infra.backing import database_url

    with database_url(_settings_here()) as url:
        migrate(url)
        with Database(url, 1) as database, database.connect() as db:
            yield db


def _lines(found: TokenList) -> str:
    return "\n".join(map(_line, found.tokens)) or "There is no token but the owner's."


def _line(token: Token) -> str:
    scope = ", ".join(token.wikis or ["every wiki"])
    revoked = f", revoked {token.revoked_at:%Y-%m-%d}" if token.revoked_at else ""
    return f"[{token.id}] {token.name}: {token.role} in {scope}{revoked}"
