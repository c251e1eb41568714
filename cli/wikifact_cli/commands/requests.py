"""Commands that list, trace, retry or undo requests."""

import json
import math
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

_Request = Annotated[str, typer.Argument(metavar="ID", help="A request.")]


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
    """Put a failed request, or its failed parts, back in line.

    It needs an admin's token. The evidence keeps its age, so it cannot replace
    what the wiki has learned since.
    """
    with Client() as client:
        show_request(client.retry(wiki, request, wait), as_json)


def undo(
    request: Annotated[
        str, typer.Argument(metavar="REQUEST", help="A request, or one of its parts.")
    ],
    wiki: Wiki = DEFAULT_WIKI,
    as_json: Json = False,
) -> None:
    """Take back what a request changed. The history keeps both, and an undo can be undone.

    It is refused if a later change rests on the request. An admin may undo any
    request, and a writer its own claims, answers and ingests. Answered questions
    open again, but gaps, drafts and pages' conflicts stay closed. A purge cannot
    be undone, and a change that release 0.1.0 stored takes `revert` or `retract`.
    """
    with Client() as client:
        done = client.undo(wiki, request, math.inf)
    show_request(done, as_json)
    if done.outcome == "rejected":
        raise typer.Exit(1)


def _list_text(found: RequestList) -> str:
    lines = [_summary(request) for request in found.requests] or ["No requests."]
    return "\n".join([*lines, f"More: --cursor {found.next}"] if found.next else lines)


def _summary(request: RequestSummary) -> str:
    # What an undo did differs from fact to fact, and its reason tells.
    is_an_undo = request.kind == "undo" and request.outcome in ("corrected", "retired")
    state = request.outcome if request.status == "done" and not is_an_undo else request.status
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
