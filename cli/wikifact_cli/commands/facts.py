"""Commands on a wiki's facts."""

import math
from typing import Annotated

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.inputs import Keep, Listing, Retraction, Reversion
from wikifact.domain.validation import build
from wikifact.domain.views import FactList
from wikifact_cli.commands.options import DEFAULT_WIKI, Json, Wiki, check_wiki, show, show_request

_Fact = Annotated[str, typer.Argument(metavar="ID", help="A fact.")]


def show_item(
    item: Annotated[str, typer.Argument(metavar="ID", help="A fact's or a request's id.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Show a fact with its evidence and history, or a request with its verdict."""
    with Client() as client:
        if item.lstrip("[").lower().startswith("r_"):
            show(client.request(wiki, item), as_json, render.request)
        else:
            show(client.fact(wiki, item), as_json, render.fact_detail)


def facts(
    wiki: Wiki = DEFAULT_WIKI,
    status: Annotated[str, typer.Option(help="active, doubted, retired or all.")] = "all",
    as_json: Json = False,
) -> None:
    """List a wiki's facts, oldest first."""
    with Client() as client:
        found = FactList(facts=list(client.all_facts(wiki, build(Listing, {"status": status}))))
        if not found.facts:
            check_wiki(client, wiki)
    show(found, as_json, lambda page: "\n".join(map(render.fact_line, page.facts)) or "No facts.")


def keep(
    fact: Annotated[str, typer.Argument(metavar="ID", help="A doubted fact.")],
    wiki: Wiki = DEFAULT_WIKI,
    both: Annotated[bool, typer.Option("--both", help="Keep its rivals too.")] = False,
    as_json: Json = False,
) -> None:
    """Make a doubted fact active without the judge, and retire the facts that dispute it."""
    with Client() as client:
        choice = Keep(keep="both" if both else "this")
        show_request(client.keep(wiki, fact, choice, math.inf), as_json)


def retract(
    fact: _Fact,
    reason: Annotated[str, typer.Option(help="Why it no longer holds; kept in its history.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Retire a fact without the judge, and re-check what rests on it."""
    with Client() as client:
        asked = build(Retraction, {"reason": reason})
        show_request(client.retract(wiki, fact, asked, math.inf), as_json)


def revert(
    fact: _Fact,
    to: Annotated[
        int | None,
        typer.Option(help="The version. Default: a retired fact's last, else the one before."),
    ] = None,
    reason: Annotated[str | None, typer.Option(help="Why; kept with the request.")] = None,
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Restore an earlier version of a fact, or a retired fact, without the judge."""
    asked = build(Reversion, {"version": to, "reason": reason})
    with Client() as client:
        show_request(client.revert(wiki, fact, asked, math.inf), as_json)
