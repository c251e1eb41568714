"""What KiroGraph's tools add to pages. An edit comes back queued, as from `pages.edit`."""

import hashlib
import re

from wikifact.context import Context
from wikifact.domain.documents import Document, check_format
from wikifact.domain.kirograph import (
    UNNAMED,
    Applied,
    Edited,
    Entry,
    Ingested,
    Overview,
    Synthesized,
)
from wikifact.domain.pages import LISTED_PAGES, Batch, ConflictListing, Edit, PageListing, Step
from wikifact.domain.slugs import key
from wikifact.domain.validation import build
from wikifact.errors import Conflict, InvalidInput
from wikifact.kirograph import render, synthesis
from wikifact.kirograph.diff import parse_diff, steps_for
from wikifact.kirograph.sources import source_names
from wikifact.pages.parsing import parse_page
from wikifact.pages.render import shown
from wikifact.safety.secrets import mask, masked
from wikifact.store import page_index, sources
from wikifact.store import pages as stored_pages
from wikifact.store.page_plans import plan
from wikifact.usecases import pages
from wikifact.usecases.sources import ingest as ingest_document
from wikifact.usecases.wikis import get_options

SOURCES_AT_ONCE = 100
# The queue's key is a B-tree entry.
_NAME_BYTES = 2_000


def init(context: Context, wiki: str) -> Edited:
    context.allow(wiki, "write")
    stored = _sources(context, wiki, list(render.OWN_PAGES))
    missing = [slug for slug in render.OWN_PAGES if slug not in stored]
    if not missing:
        return Edited()
    steps = [Step(slug=slug, if_missing=render.first_text(slug)) for slug in missing]
    return Edited(edit=pages.edit(context, wiki, Batch(summary="Start the wiki", changes=steps)))


def overview(context: Context, wiki: str) -> Overview:
    entries, options = _entries(context, wiki), get_options(context, wiki)
    dates = [entry.updated_at for entry in entries]
    return Overview(
        wiki=context.allow(wiki, "read"),
        pages=entries,
        sources=len({name for entry in entries for name in entry.sources}),
        oldest=min(dates, default=None),
        newest=max(dates, default=None),
        queued=len(queue(context, wiki)),
        conflicts=len(pages.conflicts(context, wiki, ConflictListing()).conflicts),
        synthesis=options.synthesis,
        auto_resolve=options.auto_resolve,
    )


def ingest(context: Context, wiki: str, document: Document) -> Ingested:
    check_format(document.name)
    if not document.text.strip():
        raise InvalidInput("the source is empty")
    if len(document.name.encode()) > _NAME_BYTES:
        raise InvalidInput(f"the source's name is over the limit of {_NAME_BYTES:,} bytes")
    safe = masked(document)
    if get_options(context, wiki).synthesis == "agent":
        text = render.ingest_prompt(
            _schema(context, wiki), _entries(context, wiki), safe.name, safe.text
        )
        return Ingested(name=safe.name, prompt=text)
    name = safe.name
    if name == UNNAMED:
        # Two texts with no name are two sources, not two versions of one.
        name += "-" + hashlib.sha256(safe.text.encode()).hexdigest()[:8]
        document = document.model_copy(update={"name": name})
    request = ingest_document(context, wiki, document)
    with context.database.connect() as db:
        sources.queue_for_pages(db, context.id_to_read(db, wiki), name, request.id)
    return Ingested(name=name, request=request, queued=len(queue(context, wiki)))


def apply_diff(context: Context, wiki: str, text: str) -> Applied:
    context.allow(wiki, "write")
    diff = parse_diff(text)
    named = [block.header.page for block in diff.blocks] + [c.page for _, c in diff.conflicts]
    steps = steps_for(diff, _sources(context, wiki, named), get_options(context, wiki).auto_resolve)
    pending = [settled for _, settled in steps.pending]
    applied = masked(Applied(resolved=steps.resolved, pending=pending, notes=steps.notes))
    if not (steps.changes or pending):
        return applied
    batch = {
        "summary": "Apply a WIKI_DIFF",
        "changes": [step for _, step in steps.changes],
        "conflicts": [settled.conflict for settled in pending],
        # Such diffs link to pages that a later one brings. Lint reports those that never come.
        "lenient": True,
    }
    try:
        applied.edit = pages.edit(context, wiki, build(Batch, batch))
    except (InvalidInput, Conflict) as error:
        places = {f"changes.{n}": place for n, (place, _) in enumerate(steps.changes)}
        places |= {f"conflicts.{n}": place for n, (place, _) in enumerate(steps.pending)}
        path = r"\b((?:changes|conflicts)\.\d+)[\w.]*"
        message = re.sub(path, lambda found: str(places.get(found[1], found[0])), str(error))
        raise type(error)(message) from None
    return applied


def queue(context: Context, wiki: str) -> list[sources.Queued]:
    with context.database.connect() as db:
        return sources.queued_for_pages(db, context.id_to_read(db, wiki))


def synthesize(context: Context, wiki: str) -> Synthesized:
    """One edit for the sources that are judged. They stay queued until `dequeue`."""
    context.allow(wiki, "write")
    done, steps = Synthesized(synthesis=get_options(context, wiki).synthesis), []
    for source in queue(context, wiki):
        if not source.judged or len(done.processed) == SOURCES_AT_ONCE:
            done.waiting.append(source.name)
            continue
        done.processed[source.name] = source.request_id
        try:
            steps += _source_steps(context, wiki, source)
        except (InvalidInput, Conflict) as error:
            done.errors[source.name] = str(error)
        if source.failed_parts:
            done.errors[source.name] = (
                f"{source.failed_parts} of its statements could not be judged; ingest it again"
            )
    if steps:
        batch = {"summary": "Synthesize pages from facts", "changes": steps, "lenient": True}
        done.edit = pages.edit(context, wiki, build(Batch, batch))
    return done


def dequeue(context: Context, wiki: str, done: Synthesized) -> None:
    context.allow(wiki, "write")
    if done.edit is None or done.edit.status != "queued":
        with context.database.connect() as db:
            sources.unqueue(db, context.id_to_read(db, wiki), list(done.processed.values()))


def _source_steps(context: Context, wiki: str, source: sources.Queued) -> list[Step]:
    if source.problem:
        raise InvalidInput(source.problem)
    with context.database.connect() as db:
        steps = synthesis.page_steps(db, home := context.id_to_read(db, wiki), source.name)
        # Tried alone, so that one source's fault does not stop the others.
        plan(db, home, Edit(summary="Synthesize", changes=steps, lenient=True))
    return steps


def _entries(context: Context, wiki: str) -> list[Entry]:
    asked, found = PageListing(limit=LISTED_PAGES), []
    while True:
        listed = pages.listing(context, wiki, asked)
        found += [
            Entry(**{**dict(page), "sources": source_names(page.sources)})
            for page in listed.pages
            if page.slug not in render.OWN_PAGES
        ]
        if listed.next is None:
            return found
        asked.cursor = listed.next


def _schema(context: Context, wiki: str) -> str:
    stored = _sources(context, wiki, [render.SCHEMA]).get(render.SCHEMA)
    page = parse_page(render.SCHEMA, stored or render.first_text(render.SCHEMA))
    with context.database.connect() as db:
        facts = stored_pages.shown_facts(
            db, context.id_to_read(db, wiki), [f.text for f in page.meta.facts]
        )
    return mask(shown(page, facts))


def _sources(context: Context, wiki: str, slugs: list[str]) -> dict[str, str]:
    """Letter case does not count, but a title or an alias is not a slug."""
    keys = set(map(key, slugs))
    with context.database.connect() as db:
        metas = page_index.named(db, home := context.id_to_read(db, wiki), slugs)
        return stored_pages.sources(
            db, home, [meta.slug for meta in metas if key(meta.slug) in keys]
        )
