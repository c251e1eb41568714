"""Commands that submit a claim, and list, trace, retry or undo requests."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from wikifact import render
from wikifact.client import Client
from wikifact.domain.requests import RequestList, RequestListing, RequestSummary
from wikifact.domain.trace import TraceEntry
from wikifact.domain.validation import build
from wikifact.domain.views import RequestView
from wikifact.text.markers import inert, item
from wikifact_cli.commands.options import DEFAULT_WIKI, Cursor, Json, Wait, Wiki, show, show_request
from wikifact_cli.conversation import current as current_conversation

_Request = Annotated[str, typer.Argument(metavar="ID", help="A request.")]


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
    wait: Wait = 60,
    as_json: Json = False,
) -> None:
    """Submit a claim with its evidence, and print the verdict."""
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
        "conversation": conversation or current_conversation(),
    }
    with Client() as client:
        show_request(submission.submit(client, wiki, Path.cwd(), given, wait), as_json)


def requests(
    wiki: Wiki = DEFAULT_WIKI,
    status: Annotated[
        str | None, typer.Option(help="open, queued, judging, done or failed.")
    ] = None,
    outcome: Annotated[str | None, typer.Option(help="Such as corrected or rejected.")] = None,
    kind: Annotated[str | None, typer.Option(help="Such as claim, ingest or cleanup.")] = None,
    limit: int = 20,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """List a wiki's requests, newest first."""
    given = {"status": status, "outcome": outcome, "kind": kind, "limit": limit, "cursor": cursor}
    with Client() as client:
        show(client.requests(wiki, build(RequestListing, given)), as_json, _list_text)


def trace(request: _Request, wiki: Wiki = DEFAULT_WIKI, as_json: Json = False) -> None:
    """Show how a request was judged: each question, its answer, the judge, time and cost."""
    with Client() as client:
        show(client.request(wiki, request), as_json, _trace_text)


def retry(
    request: _Request,
    wiki: Wiki = DEFAULT_WIKI,
    wait: Wait = 60,
    as_json: Json = False,
) -> None:
    """Put a failed request, or its failed parts, back in line."""
    with Client() as client:
        show_request(client.retry(wiki, request, wait), as_json)


def undo(
    request: Annotated[
        str, typer.Argument(metavar="REQUEST", help="A request, or one of its parts.")
    ],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Take back what a request changed. The history keeps both, and an undo can be undone."""
    with Client() as client:
        done = client.undo(wiki, request, math.inf)
    show_request(done, as_json)
    if done.outcome == "rejected":
        raise typer.Exit(1)


def _list_text(found: RequestList) -> str:
    lines = [_summary(request) for request in found.requests] or ["No requests."]
    return "\n".join([*lines, f"More: --cursor {found.next}"] if found.next else lines)


def _summary(request: RequestSummary) -> str:
    state = request.outcome if request.status == "done" else request.status
    failed = f", {request.failed_parts} of {request.parts} failed" if request.failed_parts else ""
    return item(
        request.id,
        f"{state}{failed}: {request.subject or request.reason or ''}"
        f" ({request.kind} by {request.actor} | {request.created_at:%Y-%m-%d %H:%M}Z)",
    )


def _trace_text(request: RequestView) -> str:
    lines = [render.request(request.model_copy(update={"parts": []}))]
    lines += [f"  claim: {inert(request.claim)}"] if request.claim else []
    lines += [f"  {inert(_entry(entry))}" for entry in request.trace]
    lines += [f"  cost: ${request.cost_usd:.4f}"] if request.cost_usd else []
    return "\n".join([*lines, *map(_trace_text, request.parts)])


def _entry(entry: TraceEntry) -> str:
    answer = json.dumps({k: v for k, v in entry.answer.items() if v != ""}, ensure_ascii=False)
    if entry.question is None:
        return f"{entry.step}: {answer}"
    shown = json.dumps(entry.shown, ensure_ascii=False)
    return f"{entry.question}: {shown} -> {answer} ({entry.judge}, {entry.seconds:.2f} s)"
