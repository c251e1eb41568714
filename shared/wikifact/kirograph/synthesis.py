"""Writes a source's judged facts onto its page. It adds references, and never touches prose."""

import re
from collections.abc import Iterator

from wikifact.domain.fields import one_line
from wikifact.domain.pages import REPLACEMENTS, Replacement, SectionEdit, Step
from wikifact.domain.slugs import SLUG_DEPTH, checked_slug, key
from wikifact.errors import InvalidInput
from wikifact.kirograph.render import OWN_PAGES
from wikifact.kirograph.sources import credit, source_names
from wikifact.pages.metadata import PageMetadata
from wikifact.pages.render import Facts, standing_for
from wikifact.store import page_index, pages, sources
from wikifact.store.database import Connection
from wikifact.text.plurals import counted

INDEX = "index"
_HEADING = "Facts"
_NAME_CHARS = 50
_EXTENSION = re.compile(r"(?i)(\.(md|markdown|mdx|rst|txt))+$")


def page_steps(db: Connection, wiki_id: int, name: str) -> list[Step]:
    """Raises InvalidInput if the source has no fact to show."""
    judged = _judged_facts(db, wiki_id, name)
    meta = _with_slug(db, wiki_id, slug := slug_for(name))
    slug, held = (meta.slug, [mark.text for mark in meta.facts]) if meta else (slug, [])
    facts = pages.shown_facts(db, wiki_id, held)
    shown = {fact.id for fact_id in held if (fact := standing_for(fact_id, facts))}
    items = "\n".join(_item(fact_id) for fact_id in judged if fact_id not in shown)
    edits = [SectionEdit(heading=_HEADING, text=items, once=True)] if items else []
    if not meta or one_line(name) not in source_names(meta.sources):
        edits.append(credit(name))
    step = Step(slug=slug, if_missing=f"# {_title(name)}\n", sections=edits)
    if not meta:
        return [step, _listed_in_index(db, wiki_id, slug)]
    gone = list(_retired_items(pages.sources(db, wiki_id, [slug]).get(slug, ""), facts))
    return [step, Step(slug=slug, edits=gone[:REPLACEMENTS])] if gone else [step]


def slug_for(name: str) -> str:
    """`docs/ADR 7.md` becomes `docs/adr-7`."""
    parts = _EXTENSION.sub("", name).lower().split("/")[-SLUG_DEPTH:]
    words = (re.sub(r"[\W_]+", "-", part)[:_NAME_CHARS].strip("-") for part in parts)
    slug = "/".join(filter(None, words))[-3 * _NAME_CHARS :].strip("-/") or "untitled"
    try:
        taken = checked_slug(slug).upper() in (*OWN_PAGES, INDEX.upper())
    except ValueError:
        taken = True
    return f"{slug.replace('/', '-')[-_NAME_CHARS:]}-facts" if taken else slug


def _title(name: str) -> str:
    """With nothing that could start a link, a reference or HTML."""
    stem = one_line(_EXTENSION.sub("", name).rpartition("/")[2])
    plain = "".join(c for c in stem if c.isprintable() and c not in "[]{}<>*`\\")
    return plain[: 3 * _NAME_CHARS].strip() or "Untitled"


def _judged_facts(db: Connection, wiki_id: int, name: str) -> list[str]:
    """Those that still stand, in the source's order."""
    filed = sorted(sources.statements_of(db, wiki_id, name), key=lambda one: one.line)
    judged = sources.judged(db, filed)
    facts = pages.shown_facts(db, wiki_id, [fact_id for fact_id in judged.values() if fact_id])
    found = (standing_for(judged.get(statement.request_id) or "", facts) for statement in filed)
    if live := [fact.id for fact in found if fact and fact.status != "retired"]:
        return list(dict.fromkeys(live))
    raise InvalidInput(
        f"its {counted(len(filed), 'statement')} gave no fact that still stands"
        if filed
        else "it holds no statement of a lasting fact"
    )


def _listed_in_index(db: Connection, wiki_id: int, slug: str) -> Step:
    """Or every synthesized page would be an orphan."""
    index = _with_slug(db, wiki_id, INDEX)
    link = SectionEdit(heading="Pages", text=f"- [[{slug}]]", once=True)
    return Step(slug=index.slug if index else INDEX, if_missing="# Index\n", sections=[link])


def _with_slug(db: Connection, wiki_id: int, slug: str) -> PageMetadata | None:
    named = page_index.named(db, wiki_id, [slug])
    return next((meta for meta in named if key(meta.slug) == key(slug)), None)


def _item(fact_id: str) -> str:
    return f"- {{{{fact:{fact_id}}}}}"


def _retired_items(source: str, facts: Facts) -> Iterator[Replacement]:
    for fact_id in facts:
        fact, item = standing_for(fact_id, facts), f"\n{_item(fact_id)}\n"
        if fact and fact.status == "retired" and source.count(item) == 1:
            yield Replacement(find=item, replace="\n")
