"""Finds a page by any of its names, and reads it with its links and facts."""

from difflib import get_close_matches

from wikifact.errors import InvalidInput, NotFound
from wikifact.pages.cards import Card, Directory, Metadata
from wikifact.pages.inputs import Reading
from wikifact.pages.names import partial_sha
from wikifact.pages.page import parse_page
from wikifact.pages.sections import find_heading, section_text
from wikifact.pages.showing import listed, shown
from wikifact.pages.views import Backlink, LinkView, PageView
from wikifact.safety.secrets import mask
from wikifact.store import page_index, pages
from wikifact.store.database import Connection
from wikifact.store.wikis import Wiki

_NAMED = 10


def find(db: Connection, wiki: Wiki, name: str) -> Card:
    found = Directory(page_index.named(db, wiki.id, [name])).candidates(name)
    if len(found) > 1:
        slugs = ", ".join(card.slug for card in found[:_NAMED])
        raise InvalidInput(f"{mask(name)} names several pages; use one of the slugs {slugs}")
    if found:
        return found[0]
    if pages.history(db, wiki.id, name):
        raise NotFound(f"the page {name} was deleted; `wikifact pages revert` brings it back")
    close = get_close_matches(name, pages.slugs(db, wiki.id), n=3)
    advice = f"did you mean {' or '.join(close)}?" if close else "search or list the pages"
    raise NotFound(f"no page {mask(name)} in wiki {wiki.name}; {advice}")


def slug_with_history(db: Connection, wiki: Wiki, name: str) -> str:
    """A deleted page is known only by its slug."""
    return name if pages.history(db, wiki.id, name) else find(db, wiki, name).slug


def read(db: Connection, wiki: Wiki, asked: Reading) -> PageView:
    if asked.version:
        slug = slug_with_history(db, wiki, asked.page)
    else:
        slug = find(db, wiki, asked.page).slug
    row = pages.version(db, wiki.id, slug, asked.version)
    if row is None or row["source"] is None:
        raise NotFound(f"{slug} has no text at that version; see its history")
    page = parse_page(slug, row["source"])
    card, source, first, last = page.card, page.source, 1, len(page.lines)
    heading = find_heading(card, asked.section) if asked.section else None
    if heading:
        source, first, last = section_text(page, heading), heading.body, heading.end
    elif asked.section:
        known = "; ".join(h.text for h in card.headings[: 5 * _NAMED]) or "none"
        raise NotFound(f"{slug} has no heading {mask(asked.section)}. Its headings: {known}")
    facts = pages.shown_facts(db, wiki.id, [f for f, line in card.facts if first <= line <= last])
    linked = page_index.named(db, wiki.id, [link.target for link in card.links])
    directory = Directory(other for other in linked if card.note or not other.note)
    links = {
        link.target: found.slug if found else None
        for link in card.links
        if (found := directory.find(link.target)) or not link.loose
    }
    return PageView(
        **{name: getattr(card, name) for name in Metadata.model_fields if name != "sha"},
        sha=partial_sha(card.sha) if heading else card.sha,
        **{name: row[name] for name in ("version", "actor", "created_at", "updated_at")},
        headings=card.headings,
        links=[LinkView(target=target, slug=to) for target, to in links.items()],
        backlinks=backlinks(db, wiki.id, card),
        facts=listed(facts),
        section=heading.text if heading else None,
        source=source,
        text=shown(page, facts, first, last),
    )


def backlinks(db: Connection, wiki_id: int, card: Card) -> list[Backlink]:
    directory = Directory(page_index.named(db, wiki_id, card.names))
    found = []
    for other in page_index.linking(db, wiki_id, card.names):
        for link in other.links if other.slug != card.slug else ():
            if (target := directory.find(link.target)) and target.slug == card.slug:
                found.append(Backlink(slug=other.slug, title=other.title, line=link.line))
                break
    return found
