"""`wikifact purge`, `delete` and `compact`."""

import sys
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.domain import limits
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput, NotFound
from wikifact.settings import Settings
from wikifact.upkeep import calls
from wikifact.upkeep.models import Purge, Purged
from wikifact_cli.options import DEFAULT_WIKI, Json, Wiki, show

_Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
_VECTOR_SECONDS = 10
_FACTS_SHOWN = 10
_WHAT_STAYS = (
    "PostgreSQL's files keep old copies of rows until `wikifact compact`. Earlier backups and"
    " exports keep them for good."
)


def purge(
    text: Annotated[
        str | None,
        typer.Argument(help="Leave it out to type or pipe it in, away from the shell's history."),
    ] = None,
    wiki: Wiki = DEFAULT_WIKI,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count where it occurs.")] = False,
    yes: _Yes = False,
    as_json: Json = False,
) -> None:
    """Erase a leaked secret or personal detail from a wiki and all its history."""
    asked = build(Purge, {"text": _from_stdin() if text in (None, "-") else text, "dry_run": True})
    with Client() as client:
        if dry_run or (sys.stdin.isatty() and not yes):
            found = calls.purge(client.settings, wiki, asked)
            if dry_run:
                show(found, as_json, lambda _: _where("It is in", found))
                return
            if found.rows:
                typer.confirm(f"{_where('It is in', found)}\nErase it?", abort=True, err=True)
        done = calls.purge(client.settings, wiki, asked.model_copy(update={"dry_run": False}))
        if done.request:
            done.request = client.request(wiki, done.request.id, _VECTOR_SECONDS)
    show(done, as_json, _erased)


def delete(
    wiki: Annotated[str | None, typer.Argument(help="The wiki. There is no default.")] = None,
    named: Annotated[str | None, typer.Option("--wiki", "-w", help="The same.")] = None,
    yes: _Yes = False,
    as_json: Json = False,
) -> None:
    """Delete a wiki with all its history."""
    if len(names := {name.strip().lower() for name in (wiki, named) if name}) != 1:
        raise InvalidInput("name the one wiki to delete; `wikifact wikis` lists them")
    [name] = names
    with Client() as client:
        if not yes:
            _confirm_deletion(client, name)
        show(client.delete(name), as_json, lambda _: f"Deleted {name}. {_WHAT_STAYS}")


def compact() -> None:
    """Rewrite the database's files without erased rows. Every wiki waits until it is done."""
    from wikifact.upkeep import vacuum
    from wikifact_cli.upkeep.direct import database

    with database(Settings()) as db:
        left = vacuum.compact(db)
    typer.echo("The tables and indexes were rewritten.")
    for place in left:
        typer.echo(f"Old rows may remain in {place}.")


def _from_stdin() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Text to erase", hide_input=True, err=True))
    try:
        return sys.stdin.buffer.read(8 * limits.QUOTE_CHARS).decode()
    except UnicodeDecodeError:
        raise InvalidInput("the text on stdin is not UTF-8") from None


def _confirm_deletion(client: Client, name: str) -> None:
    wikis = {found.name: found for found in client.wikis().wikis}
    if (found := wikis.get(name)) is None:
        raise NotFound(f"there is no wiki named {name}. Wikis: {', '.join(wikis) or 'none'}.")
    facts = found.active + found.doubted + found.retired
    warning = f"This deletes {name} and its {facts:,} facts for good. Type its name: "
    typer.echo(warning, nl=False, err=True)
    if sys.stdin.readline().strip().lower() != name:
        raise InvalidInput("nothing was deleted; type the wiki's name, or pass --yes")


def _where(verb: str, found: Purged) -> str:
    if not found.rows:
        return "It is not in this wiki."
    lines = [f"{verb} {', '.join(f'{table} ({rows:,})' for table, rows in found.rows.items())}."]
    if found.fact_ids:
        more = ", ..." if len(found.fact_ids) > _FACTS_SHOWN else ""
        lines.append(f"Facts: {', '.join(found.fact_ids[:_FACTS_SHOWN])}{more}")
    return "\n".join(lines)


def _erased(done: Purged) -> str:
    logs = (
        "The services' logs were out of reach, and are unchanged."
        if done.log_hits is None
        else f"Overwritten in the services' logs: {done.log_hits:,}."
    )
    lines = [_where("Erased from", done), logs]
    if done.unbound:
        lines.append("The wiki is no longer bound to GitHub. Clean the repository, then bind it.")
    return "\n".join([*lines, _WHAT_STAYS] if done.rows else lines)
