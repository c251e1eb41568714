"""Compact text for agents and terminals.

Every item starts with its id in brackets and indents what belongs to it. That marker is how
`safety.echoes` knows the wiki's own output when it comes back as evidence.
"""

import re
from collections import Counter

from wikifact.domain.text import one_line
from wikifact.domain.views import FactDetail, FactView, PagePointer, RequestView, SearchResult

_SOURCE_CHARS = 48
_QUOTE_CHARS = 300
_LISTED = 10
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def search_result(result: SearchResult) -> str:
    lines = [result.notice] if result.notice else []
    lines += map(fact_line, result.hits)
    if not result.hits and result.wikis is None:
        lines.append("No facts found. When you learn the answer, submit it with evidence.")
    elif result.hits and not any(hit.relevant for hit in result.hits):
        lines.append("These are only the nearest facts. If none answers, submit what you learn.")
    if result.page:
        lines.append(page_line(result.page) + " (prose, not evidence; read_page has it)")
    return "\n".join(lines)


def page_line(page: PagePointer) -> str:
    summary = f": {_cut(page.summary)}" if page.summary else ""
    return inert(f"page [[{page.slug}]] {_cut(page.title)}{summary}")


def fact_line(fact: FactView) -> str:
    status = f"{fact.status}: {fact.reason}" if fact.reason else fact.status
    source = fact.source if len(fact.source) <= _SOURCE_CHARS else _elide(fact.source)
    return inert(
        f"[{fact.id}] {fact.text}"
        f" ({fact.confidence:.2f} {status} | {source} | checked {fact.checked_at:%Y-%m-%d})"
    )


def fact_detail(fact: FactDetail) -> str:
    lines = [
        f"{'evidence' if ref.state == 'current' else ref.state + ' evidence'}"
        f" ({ref.kind} {_cut(ref.ref)}, {ref.observed_at:%Y-%m-%d}): {_cut(ref.text)}"
        + (f" (now reads: {_cut(ref.now_reads)})" if ref.now_reads else "")
        + ("" if ref.anchored else " (never found in that file)")
        for ref in fact.evidence[:_LISTED]
    ]
    if len(fact.evidence) > _LISTED:
        lines.append(f"and {len(fact.evidence) - _LISTED} more pieces of evidence")
    lines += [
        f"version {old.version} ({old.created_at:%Y-%m-%d}): {old.text}"
        for old in reversed(fact.versions[-_LISTED - 1 : -1])
    ]
    links = {"rests on": fact.rests_on, "dependents": fact.dependents, "rivals": fact.rivals}
    lines += [f"{name}: {_some(ids)}" for name, ids in links.items() if ids]
    return "\n  ".join([fact_line(fact), *map(inert, lines)])


def request(view: RequestView) -> str:
    lines = [f"[{view.id}] {_verdict(view)}"]
    parts = view.parts
    if len(parts) > _LISTED:
        counts = Counter(part.outcome or part.status for part in parts)
        lines.append("parts: " + ", ".join(f"{count} {what}" for what, count in counts.items()))
        parts = [p for p in parts if p.finished and p.outcome not in ("created", "confirmed")]
    lines += [f'"{_cut(part.claim or "")}" {_verdict(part)}' for part in parts[:_LISTED]]
    return "\n  ".join(map(inert, lines))


def _verdict(view: RequestView) -> str:
    if view.outcome is None or view.status == "failed" or (view.parts and not view.finished):
        return f"{view.status}: {view.reason}" if view.reason else view.status
    facts = f" {_some(view.fact_ids)}" if view.fact_ids and not view.parts else ""
    if view.kind in ("cleanup", "rejudge"):
        return f"{view.status}{facts}: {view.reason}"
    return f"{view.outcome}{facts}: {view.reason}"


def _some(ids: list[str]) -> str:
    more = f" and {len(ids) - _LISTED} more" if len(ids) > _LISTED else ""
    return ", ".join(ids[:_LISTED]) + more


def _elide(source: str) -> str:
    return f"{source[:15]}…{source[16 - _SOURCE_CHARS :]}"


def _cut(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= _QUOTE_CHARS else line[:_QUOTE_CHARS] + "…"


def inert(line: str) -> str:
    """Stored text can neither start a line of its own nor steer a terminal."""
    return _CONTROL.sub("\ufffd", one_line(line))
