"""Commands on a wiki's facts."""

import math
from pathlib import Path
from typing import Annotated

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.inputs import Keep, Listing, Retraction, Reversion
from wikifact.domain.validation import build
from wikifact.domain.views import FactList
from wikifact_cli.commands.options import (
    DEFAULT_WIKI,
    Json,
    PathOption,
    Wait,
    Wiki,
    check_wiki,
    from_the_root,
    show,
    show_request,
)
from wikifact_cli.conversation import current as current_conversation

_Fact = Annotated[str, typer.Argument(metavar="ID", help="A fact.")]


def show_item(
    item: Annotated[str, typer.Argument(metavar="ID", help="A fact's or a request's id.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Show a fact with its evidence and history, or a request with its verdict.

    A fact's history has its last 100 changes of wording or status, each with the
    request that `undo` takes.
    """
    with Client() as client:
        if item.lstrip("[").lower().startswith("r_"):
            show(client.request(wiki, item), as_json, render.request)
        else:
            show(client.fact(wiki, item), as_json, render.fact_with_history)


def facts(
    wiki: Wiki = DEFAULT_WIKI,
    status: Annotated[str, typer.Option(help="active, doubted, retired or all.")] = "all",
    path: PathOption = None,
    as_json: Json = False,
) -> None:
    """List a wiki's facts, oldest first."""
    listing = build(Listing, {"status": status, "path": from_the_root(path)})
    with Client() as client:
        found = FactList(facts=list(client.all_facts(wiki, listing)))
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
    """Retire a fact without the judge, and re-check what rests on it.

    The retraction is kept as a user's evidence, so nothing that was seen earlier
    can undo it.
    """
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
    """Restore an earlier version of a fact, or a retired fact, without the judge.

    That version's evidence counts again, but its premises do not come back. A
    fact that had replaced this one is marked as disputed. Restoring a merged fact
    undoes the merge.
    """
    asked = build(Reversion, {"version": to, "reason": reason})
    with Client() as client:
        show_request(client.revert(wiki, fact, asked, math.inf), as_json)


def submit(
    claim: Annotated[str, typer.Argument(help="One lasting fact that names its subject.")],
    wiki: Wiki = DEFAULT_WIKI,
    quote: Annotated[str | None, typer.Option(help="The exact words that show it.")] = None,
    ref: Annotated[
        list[str] | None,
        typer.Option(
            help="Lines to read, as path:40-52; repeatable. With --quote: its file, the command,"
            " the URL, or where it was said."
        ),
    ] = None,
    kind: Annotated[str, typer.Option(help="file, command, url, user or document.")] = "file",
    observed_at: Annotated[str | None, typer.Option(help="When the quote was seen.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit at which it was seen.")] = None,
    evidence: Annotated[
        str | None, typer.Option(help="Evidence as a JSON list, in place of --quote and --ref.")
    ] = None,
    corrects: Annotated[str | None, typer.Option(help="The id of the wrong fact.")] = None,
    retracts: Annotated[
        str | None, typer.Option(help="The id of a fact to withdraw; the claim says why.")
    ] = None,
    rests_on: Annotated[
        list[str] | None, typer.Option(help="The id of a fact it follows from; repeatable.")
    ] = None,
    scope: Annotated[
        list[str] | None,
        typer.Option(help="A folder or glob, from the root, if it holds only there; repeatable."),
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Never split the claim.")] = False,
    conversation: Annotated[
        str | None, typer.Option(help="Who is asking. Default: the agent that runs this command.")
    ] = None,
    query: Annotated[str | None, typer.Option(help="The search that should have found it.")] = None,
    key: Annotated[str | None, typer.Option(help="Makes a retry safe.")] = None,
    wait: Wait = 60,
    as_json: Json = False,
) -> None:
    """Submit a claim with its evidence, and print the verdict.

    A ref is path, path:12, path:12-20 or path#L12. It may start at the current
    folder or the repository's root, or be absolute. A file that is missing,
    binary, ignored by git or outside the checkout is not read. It then needs
    --quote, and the quote is sent unchecked.

    --corrects with another scope makes a second fact, unless the claim has the
    fact's own words; then the fact takes the new scope. To lift a scope, submit
    the claim with none and retract the old fact. --retracts needs evidence,
    unless the fact's own quotes have changed or are gone.

    A command that an agent runs counts as every agent of that session, so none of
    them can approve its claim. A rejected claim is a verdict, and exits with 0.

    --observed-at defaults to now and may not lie in the future; a time with no
    zone is UTC. A --scope with no wildcard starts at the root, so src does not
    take in vendor/src.
    """
    from wikifact_cli import submission

    if ref and evidence is not None:
        raise typer.BadParameter("give --ref, or else --evidence")
    if quote is not None and len(ref or ()) != 1:
        raise typer.BadParameter("give --quote together with one --ref, or else --evidence")
    if ref and quote is None and (kind.strip().lower() != "file" or commit):
        raise typer.BadParameter("only a file in the working tree is read by --ref; add --quote")
    piece = {"kind": kind, "text": quote, "observed_at": observed_at, "commit": commit}
    given = {
        "claim": claim,
        "evidence": [piece | {"ref": each} for each in ref] if ref else evidence,
        "corrects": corrects,
        "retracts": retracts,
        "rests_on": rests_on,
        "query": query,
        "key": key,
        "whole": whole,
        "scope": scope,
        "conversation": conversation or current_conversation(),
    }
    with Client() as client:
        show_request(submission.submit(client, wiki, Path.cwd(), given, wait), as_json)


def cleanup(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Look through the whole wiki for duplicates and contradictions, now.

    Of two facts that repeat each other, one remains, with the evidence and
    dependents of both. Of two that conflict, the newer evidence wins. A standing
    quote, a tie, two packages or two documents open a question instead. Doubted
    facts are left alone.

    The idle cleanup does the same for new facts, ten seconds after a wiki's last
    request. A pair that is found distinct is not compared again until one of them
    changes. `requests --kind cleanup` lists the passes, and `undo` takes one
    back.
    """
    with Client() as client:
        show_request(client.cleanup(wiki, math.inf), as_json)


def rejudge(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Put every doubted fact before the judge that the stack now runs with."""
    with Client() as client:
        show_request(client.rejudge(wiki, math.inf), as_json)
