"""The tools' replies and prompt, with the labels that prompts written for KiroGraph look for."""

import json
import re
from datetime import datetime
from importlib import resources
from string import Template

from wikifact.domain import kirograph
from wikifact.domain.fields import now
from wikifact.domain.kirograph import Entry
from wikifact.domain.pages import EditResult, Lint, PageHit, PageView
from wikifact.kirograph.sources import fence_for
from wikifact.pages import render as page_render
from wikifact.pages.parsing import parse_page
from wikifact.text import markers
from wikifact.text.markers import inert

_PROBLEMS = 200
_CLAIM_CHARS = 200

SCHEMA, MANIFEST = OWN_PAGES = ("SCHEMA", "MANIFEST")
LISTED = 2_000


def initialized(done: kirograph.Edited) -> str:
    if done.edit is None:
        return "Wiki already initialized: SCHEMA and MANIFEST exist."
    return "\n".join(_edit(done.edit, "Wiki initialized."))


def ingested(done: kirograph.Ingested) -> str:
    return done.prompt or inert(
        f'Source "{done.name}" queued for local synthesis ({done.queued} in queue).'
        " Call kirograph_wiki_synthesize to write its page."
    )


def applied(done: kirograph.Applied) -> str:
    lines = _edit(done.edit, "Wiki diff applied.") if done.edit else ["Nothing to apply."]
    if done.resolved:
        lines.append(f"  Conflicts auto-resolved ({len(done.resolved)}):")
        lines += [f"    {_conflict(settled)}" for settled in done.resolved]
    if done.pending:
        ids = dict(enumerate(done.edit.conflicts if done.edit else []))
        lines.append(f"  Conflicts pending ({len(done.pending)}):")
        for n, settled in enumerate(done.pending):
            lines.append(f"    {f'[{ids[n]}] ' if n in ids else ''}{_conflict(settled)}")
        lines.append("  A person settles them in the console, or with `wikifact pages settle`.")
    return "\n".join([*lines, *(f"  Note: {inert(note)}" for note in done.notes)])


def synthesized(done: kirograph.Synthesized) -> str:
    if not (done.processed or done.waiting):
        advice = " The wiki is in agent mode; `wikifact options --synthesis local` changes that."
        return "Wiki queue is empty: nothing to synthesize." + advice * (done.synthesis == "agent")
    head = f"Wiki synthesis processed {len(done.processed)} source(s)."
    lines = _edit(done.edit, head) if done.edit else [head]
    if done.errors:
        lines += ["  Errors:", *(f"    {inert(f'{n}: {why}')}" for n, why in done.errors.items())]
    if done.waiting:
        lines.append(f"  Still queued, so call again: {inert(', '.join(done.waiting[:_PROBLEMS]))}")
    return "\n".join(lines)


def hits(found: list[PageHit]) -> str:
    items = [
        inert(f"[{hit.slug}] {_bare(hit.title)}")
        + f" (score: {hit.score:.3f})\n  {_bare(page_render.snippet(hit))}"
        for hit in found
    ]
    return "\n".join(items) or "No wiki pages found."


def page(view: PageView) -> str:
    """The last line marks it as the wiki's prose, should it come back as evidence."""
    parsed = parse_page(view.slug, view.source)
    matter = "\n".join(parsed.lines[: parsed.front_matter_lines])
    mark = f"page [[{view.slug}]], version {view.version}, {_day(view.updated_at)}"
    return "\n\n".join(filter(None, [markers.prose(matter), view.text, mark]))


def listing(found: kirograph.Overview) -> str:
    if not found.pages:
        return "Wiki is empty. kirograph_wiki_ingest adds pages."
    lines = [f"Wiki: {len(found.pages)} page(s), {found.sources} source(s)"]
    lines += [
        f"  {inert(p.slug)}  {inert(p.title)}  ({len(p.sources)} src, {_day(p.updated_at)})"
        for p in found.pages[:LISTED]
    ]
    more = [f"and {len(found.pages) - LISTED:,} more"] if len(found.pages) > LISTED else []
    return "\n".join(lines + more)


def status(found: kirograph.Overview) -> str:
    values = {
        "Pages": len(found.pages),
        "Total sources": found.sources,
        "Oldest page": _day(found.oldest),
        "Newest page": _day(found.newest),
        "Queued sources": found.queued,
        "Pending conflicts": found.conflicts,
        "Synthesis mode": found.synthesis,
        "Auto-resolve": "on" if found.auto_resolve else "off",
    }
    return "\n".join([f"Wiki status: {found.wiki}", *(f"  {n}: {v}" for n, v in values.items())])


def lint(found: Lint) -> str:
    count = len(found.problems)
    lines = [f"Wiki lint: {count} issue(s)" if count else "Wiki lint passed: no issues found."]
    for problem in found.problems[:_PROBLEMS]:
        line = f" (line {problem.line})" if problem.line else ""
        lines.append(inert(f"[{problem.kind}] {problem.page}{line}: {problem.message}"))
    if count > _PROBLEMS:
        lines.append(f"and {count - _PROBLEMS} more")
    if found.unchecked:
        lines.append(f"Not yet compared with the facts: {found.unchecked} page(s).")
    return "\n".join(lines)


def _edit(edit: EditResult, head: str) -> list[str]:
    if edit.status != "committed":
        # It still waits for the worker, or became a pull request.
        return [page_render.result(edit)]
    lines = [head]
    for action in ("created", "updated", "unchanged"):
        if slugs := [change.slug for change in edit.changes if change.action == action]:
            lines.append(f"  {action.title()}: {', '.join(slugs)}")
    lines += ["  Note: a secret was replaced by [secret]"] if edit.masked else []
    return lines + [f"  Warning: {inert(str(problem))}" for problem in edit.warnings[:_PROBLEMS]]


def _conflict(settled: kirograph.Settled) -> str:
    c = settled.conflict
    old, new = (t[:_CLAIM_CHARS] + "…" * (len(t) > _CLAIM_CHARS) for t in (c.existing, c.incoming))
    section = f" §{c.section}" if c.section else ""
    about = "; ".join(filter(None, [c.source and f"source: {c.source}", settled.why]))
    return inert(f'{c.page}{section}: "{old}" vs "{new}"' + (f" ({about})" if about else ""))


def _bare(text: str) -> str:
    """Here any word in brackets opens an item. A link's double brackets do not."""
    return re.sub(r"(?<!\S)\[([^\s\[\]]++)\](?!\S)", r"\\[\1\\]", text)


def _day(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d}" if moment else "n/a"


def first_text(slug: str) -> str:
    """What SCHEMA or MANIFEST starts as."""
    return _text(f"{slug.lower()}.txt")


def manifest(pages: list[Entry]) -> str:
    """Made when it is read. Stored, it would go stale, and its links would hide every orphan."""
    rows = [
        f"| {_cell(p.slug)} | {_cell(p.title)} | {len(p.sources)} | {p.updated_at:%Y-%m-%d} |"
        for p in pages[:LISTED]
    ]
    table = ["| Slug | Title | Sources | Updated |", "|---|---|---|---|", *rows]
    if len(pages) > LISTED:
        table.append(f"\nAnd {len(pages) - LISTED:,} more, which kirograph_wiki_search finds.")
    return "# Wiki Manifest\n\n" + ("\n".join(table) if pages else "No pages yet.")


def ingest_prompt(schema: str, pages: list[Entry], name: str, source: str) -> str:
    return Template(_text("prompt.txt")).substitute(
        schema=schema.strip(),
        manifest=manifest(pages),
        name=json.dumps(inert(name), ensure_ascii=False),
        today=f"{now():%Y-%m-%d}",
        fence=fence_for(source),
        source=source.rstrip(),
    )


def _cell(text: str) -> str:
    return inert(text).replace("|", "\\|")


def _text(name: str) -> str:
    return resources.files("wikifact.kirograph").joinpath(name).read_text("utf-8")
