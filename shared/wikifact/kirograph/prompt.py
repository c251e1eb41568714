"""The SCHEMA and MANIFEST pages, and the prompt that holds them with a source."""

import json
from importlib import resources
from string import Template

from wikifact.domain.fields import now
from wikifact.domain.kirograph import Entry
from wikifact.kirograph.sources import fence_for
from wikifact.text.markers import inert

SCHEMA, MANIFEST = OWN_PAGES = ("SCHEMA", "MANIFEST")
LISTED = 2_000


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
