"""Commands on a wiki as a whole."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.ids import wiki_name
from wikifact.domain.options import OptionsChange
from wikifact.domain.validation import build
from wikifact.domain.views import WikiList
from wikifact.domain.wikis import CheckoutWiki
from wikifact.errors import InvalidInput, NotFound, Unavailable
from wikifact.text import markers
from wikifact.text.plurals import counted
from wikifact_cli.checkout.identity import Project
from wikifact_cli.commands.options import (
    DEFAULT_WIKI,
    Json,
    Wiki,
    Yes,
    check_wiki,
    show,
)
from wikifact_cli.streams import text_of

WHAT_STAYS = (
    "PostgreSQL's files keep old copies of rows until `wikifact compact`. Earlier backups and"
    " exports keep them for good."
)


def wikis(as_json: Json = False) -> None:
    """List the wikis."""

    def as_text(found: WikiList) -> str:
        lines = [
            f"{wiki.name}: {wiki.active} active, {wiki.doubted} doubted, {wiki.retired} retired,"
            f" {counted(wiki.open_requests, 'open request')}"
            for wiki in found.wikis
        ]
        return "\n".join(lines) or "No wikis yet; the first submit creates one."

    with Client() as client:
        show(client.wikis(), as_json, as_text)


def stats(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Show what a wiki has served and by which route, what it caught, and what goes unused.

    A fact is served when a search or a hook hands it over as relevant. Lists,
    reads by id and the console do not count. A token is taken as four characters.
    """
    with Client() as client:
        show(client.stats(wiki), as_json, render.stats)


def repository(
    same_as: Annotated[
        str | None,
        typer.Option(metavar="WIKI", help="Say that this is the repository which that wiki knows."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show this folder's wiki, and the names that its repository goes by.

    Two checkouts are one repository if they share a remote, or share a first
    commit and a name. `origin` and `upstream` always count, so do not call a
    template's remote `upstream`. A shared first commit alone only prompts the
    offer of --same-as, which moves no facts. A clone of a template that was used
    before its origin changed looks like a rename; give it a wiki of its own with
    `git config wikifact.wiki NAME`.

    The wiki stores repositories' names and first commits, and digests of their
    remotes and paths. Only for GitHub, GitLab, Bitbucket and Azure DevOps does it
    store the address, so that the console can link to files.

    If another repository has a new wiki's name, it gets a longer one, such as
    team-b-api beside api. A fork takes its upstream's name. A shallow clone goes
    by its remotes, and a folder outside git by its machine and path. Aliases in
    git's and ssh's configuration are read, and no connection is made. `wikifact
    hook wiki` prints only the name.
    """
    project = Project.at(Path.cwd())
    if same_as is not None:
        project.join(wiki_name(same_as))
    if not project.confirmed:
        raise Unavailable("the gateway has not said which wiki it is; see `wikifact wikis`")
    found = project.repository._replace(wiki=project.wiki)
    lines = [f"Wiki: {found.wiki}", f"Repository: {found.repo}"]
    lines += (f"Also named: {name}" for name in found.names if name != found.repo)
    lines += project.repository.advice()
    answer = CheckoutWiki.model_validate(found._asdict())
    show(answer, as_json, lambda _: "\n".join(map(markers.inert, lines)))


def rename(
    old: Annotated[str, typer.Argument(help="The wiki.")],
    new: Annotated[str, typer.Argument(help="Its new name.")],
    as_json: Json = False,
) -> None:
    """Rename a wiki. Its tokens, binding and checkouts keep working, and so does the old name.

    It needs an admin's token that reaches both names. `delete` takes only the new
    name, and no other wiki can have the old one until this one is deleted. A
    backup keeps the old name, and an archive does not.
    """
    with Client() as client:
        renamed = client.rename(old, new)
    show(renamed, as_json, lambda wiki: f"Renamed {old} to {wiki.name}. The old name still works.")


def options(
    wiki: Wiki = DEFAULT_WIKI,
    public: Annotated[
        bool | None, typer.Option("--public/--private", help="Apply the public-safety rules.")
    ] = None,
    deny: Annotated[
        list[str] | None, typer.Option(help="A phrase for the deny-list; repeatable.")
    ] = None,
    deny_file: Annotated[
        Path | None, typer.Option(help="Phrases, one a line, or - for standard input.")
    ] = None,
    allow: Annotated[list[str] | None, typer.Option(help="A phrase to take off the list.")] = None,
    clear_denied: Annotated[bool, typer.Option("--clear-denied", help="Empty it first.")] = False,
    synthesis: Annotated[str | None, typer.Option(help="agent or local.")] = None,
    auto_resolve: Annotated[
        bool | None, typer.Option(help="Let the newer claim of a conflict win.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a wiki's options, or change them.

    A public wiki also screens slugs, edits' summaries, imports, documents, gaps
    and reasons. It redacts a learned draft, and `verify` counts a quote that
    changed into something private as vanished. A denied phrase has up to eight
    words, and matches whole words in any letter case, joined or apart.
    """
    from wikifact.pages import render as page_render

    listed = [line for line in text_of(deny_file).splitlines() if line.strip()] if deny_file else []
    given = {
        "public": public,
        "deny": [*(deny or []), *listed],
        "allow": allow or [],
        "clear_denied": clear_denied,
        "synthesis": synthesis,
        "auto_resolve": auto_resolve,
    }
    change = build(OptionsChange, given)
    with Client() as client:
        if not change.model_dump(exclude_defaults=True):
            check_wiki(client, wiki)
            found = client.pages.options(wiki)
        else:
            found = client.pages.set_options(wiki, change)
    show(found, as_json, page_render.options)
    if found.denied and not found.public:
        typer.echo("The deny-list applies only once the wiki is --public.", err=True)


def delete(
    wiki: Annotated[str | None, typer.Argument(help="The wiki. There is no default.")] = None,
    named: Annotated[str | None, typer.Option("--wiki", "-w", help="The same.")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Delete a wiki with all its history.

    The cost of its model calls, and tokens that name it, remain. So do its rows
    in the database's files, until `compact`.
    """
    if len(names := {name.strip().lower() for name in (wiki, named) if name}) != 1:
        raise InvalidInput("name the one wiki to delete; `wikifact wikis` lists them")
    [name] = names
    with Client() as client:
        if not yes:
            _confirm_deletion(client, name)
        show(client.delete(name), as_json, lambda _: f"Deleted {name}. {WHAT_STAYS}")


def _confirm_deletion(client: Client, name: str) -> None:
    wikis = {found.name: found for found in client.wikis().wikis}
    if (found := wikis.get(name)) is None:
        raise NotFound(f"there is no wiki named {name}. Wikis: {', '.join(wikis) or 'none'}.")
    facts = found.active + found.doubted + found.retired
    warning = f"This deletes {name} and its {counted(facts, 'fact')} for good. Type its name: "
    typer.echo(warning, nl=False, err=True)
    if sys.stdin.readline().strip().lower() != name:
        raise InvalidInput("nothing was deleted; type the wiki's name, or pass --yes")
