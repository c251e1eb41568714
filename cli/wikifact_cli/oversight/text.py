"""Requests and traces for a terminal, marked like all the wiki's output."""

import json

from wikifact import render
from wikifact.domain.trace import TraceEntry
from wikifact.domain.views import RequestView
from wikifact.markers import item
from wikifact.oversight.models import RequestPage, RequestSummary


def page(found: RequestPage) -> str:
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


def trace(request: RequestView) -> str:
    lines = [render.request(request.model_copy(update={"parts": []}))]
    lines += [f"  claim: {render.inert(request.claim)}"] if request.claim else []
    lines += [f"  {render.inert(_entry(entry))}" for entry in request.trace]
    lines += [f"  cost: ${request.cost_usd:.4f}"] if request.cost_usd else []
    return "\n".join([*lines, *map(trace, request.parts)])


def _entry(entry: TraceEntry) -> str:
    answer = json.dumps({k: v for k, v in entry.answer.items() if v != ""}, ensure_ascii=False)
    if entry.question is None:
        return f"{entry.step}: {answer}"
    shown = json.dumps(entry.shown, ensure_ascii=False)
    return f"{entry.question}: {shown} -> {answer} ({entry.judge}, {entry.seconds:.2f} s)"
