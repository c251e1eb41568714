"""Commands that file a request."""

import math
from pathlib import Path
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.domain.inputs import Keep
from wikifact_cli.checkout import submitting
from wikifact_cli.conversation import current as current_conversation
from wikifact_cli.options import DEFAULT_WIKI, Json, Wiki, show_request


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
    whole: Annotated[bool, typer.Option("--whole", help="Never split the claim.")] = False,
    conversation: Annotated[
        str | None, typer.Option(help="Who is asking. Default: the agent that runs this command.")
    ] = None,
    query: Annotated[str | None, typer.Option(help="The search that should have found it.")] = None,
    key: Annotated[str | None, typer.Option(help="Makes a retry safe.")] = None,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the verdict.")] = 60,
    as_json: Json = False,
) -> None:
    """Submit a claim with its evidence, and print the verdict."""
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
        "conversation": conversation or current_conversation(),
    }
    with Client() as client:
        show_request(submitting.submit(client, wiki, Path.cwd(), given, wait), as_json)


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


def cleanup(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Look through the whole wiki for duplicates and contradictions, now."""
    with Client() as client:
        show_request(client.cleanup(wiki, math.inf), as_json)


def rejudge(wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Put every doubted fact before the judge that the stack now runs with."""
    with Client() as client:
        show_request(client.rejudge(wiki, math.inf), as_json)
