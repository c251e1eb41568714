"""Commands for whoever oversees a wiki: its requests, and the decisions that need no judge."""

import math
from typing import Annotated

import typer

from wikifact.client import Client
from wikifact.domain.validation import build
from wikifact.oversight import calls
from wikifact.oversight.models import RequestListing, Retraction, Reversion
from wikifact_cli.options import DEFAULT_WIKI, Json, Wiki, show, show_request
from wikifact_cli.oversight import text

app = typer.Typer()

_Fact = Annotated[str, typer.Argument(metavar="ID", help="A fact.")]
_Request = Annotated[str, typer.Argument(metavar="ID", help="A request.")]


@app.command()
def retract(
    fact: _Fact,
    reason: Annotated[str, typer.Option(help="Why it no longer holds; kept in its history.")],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Retire a fact without the judge, and re-check what rests on it."""
    with Client() as client:
        filed = calls.retract(client, wiki, fact, build(Retraction, {"reason": reason}))
        show_request(client.request(wiki, filed.id, math.inf), as_json)


@app.command()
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
        filed = calls.revert(client, wiki, fact, asked)
        show_request(client.request(wiki, filed.id, math.inf), as_json)


@app.command()
def requests(
    wiki: Wiki = DEFAULT_WIKI,
    status: Annotated[
        str | None, typer.Option(help="open, queued, judging, done or failed.")
    ] = None,
    outcome: Annotated[str | None, typer.Option(help="Such as corrected or rejected.")] = None,
    kind: Annotated[str | None, typer.Option(help="Such as claim, ingest or cleanup.")] = None,
    limit: int = 20,
    cursor: Annotated[str | None, typer.Option(help="Where the last page ended.")] = None,
    as_json: Json = False,
) -> None:
    """List a wiki's requests, newest first."""
    given = {"status": status, "outcome": outcome, "kind": kind, "limit": limit, "cursor": cursor}
    with Client() as client:
        show(calls.list_requests(client, wiki, build(RequestListing, given)), as_json, text.page)


@app.command()
def trace(request: _Request, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Show how a request was judged: each question, its answer, the judge, time and cost."""
    with Client() as client:
        show(client.request(wiki, request), as_json, text.trace)


@app.command()
def retry(
    request: _Request,
    wiki: Wiki = DEFAULT_WIKI,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the verdict.")] = 60,
    as_json: Json = False,
) -> None:
    """Put a failed request, or its failed parts, back in line."""
    with Client() as client:
        show_request(client.request(wiki, calls.retry(client, wiki, request).id, wait), as_json)
