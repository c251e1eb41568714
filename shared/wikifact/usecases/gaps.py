"""What a caller can do with gaps."""

from wikifact.context import Context, screen
from wikifact.domain.gaps import Closing, Gap, GapList, GapListing, NewGap
from wikifact.domain.ids import parse_id
from wikifact.domain.inputs import Search
from wikifact.embedding import Embedder
from wikifact.errors import Conflict, NotFound
from wikifact.safety.secrets import mask, masked
from wikifact.search import hybrid
from wikifact.search.gaps import record
from wikifact.search.pages import ENOUGH_PAGES, relevant_pages
from wikifact.store import facts, gaps, wikis
from wikifact.store.database import Connection
from wikifact.usecases import pages

_WORDINGS_SEARCHED = 3


def list_gaps(context: Context, wiki: str, listing: GapListing) -> GapList:
    with context.database.connect() as db:
        home = wikis.find(db, context.allow(wiki, "read"))
        if home is None:
            return GapList(gaps=[])
        page = gaps.page(db, home.id, listing)
        page.gaps = [_searched_again(db, context.embedder, home, gap) for gap in page.gaps]
        return page


def add_gap(context: Context, wiki: str, new: NewGap) -> Gap:
    name, query = context.allow(wiki, "write"), masked(new).query
    screen(context.database, name, new)
    vector = context.embedder.query(query)
    with context.database.connect() as db:
        home = wikis.ensure(db, name)
        gap = record(db, home.id, query, vector, by_hand=True)
        return _searched_again(db, context.embedder, home, gap)


def close_gap(context: Context, wiki: str, gap_id: str, closing: Closing) -> Gap:
    gap_id = parse_id(gap_id)
    with context.database.connect() as db:
        home = context.existing(db, wiki, "write")
        if closing.fact:
            context.check_facts(db, home.name, [closing.fact])
            [fact] = facts.load(db, home.id, [closing.fact])
            if fact.status == "retired":
                raise Conflict(f"{fact.id} is retired; name a current fact, or dismiss the gap")
            if fact.waits:
                raise Conflict(f"{fact.id} is {fact.reason}; close the gap once it has landed")
        meta = pages.find(db, home, closing.page) if closing.page else None
        if meta and meta.note:
            raise Conflict(f"{meta.slug} is a working note, which no search finds; name a page")
        slug = meta.slug if meta else None
        if gap := gaps.close(db, home.id, gap_id, closing.fact, context.caller.name, slug):
            return gap
    raise NotFound(f"no gap {mask(gap_id)} in wiki {home.name}; `wikifact gaps` lists them")


def _searched_again(db: Connection, embedder: Embedder, wiki: wikis.Wiki, gap: Gap) -> Gap:
    if gap.status == "open":
        for wording in [gap.query, *gap.rewordings][:_WORDINGS_SEARCHED]:
            for hit in hybrid.search(db, embedder, wiki, Search(q=wording)).hits:
                if hit.relevant:
                    return gap.model_copy(update={"answerable": True, "answer": hit})
            if len(found := relevant_pages(db, wiki.id, wording)) >= ENOUGH_PAGES:
                pointers = [match.page for match in found[:ENOUGH_PAGES]]
                return gap.model_copy(update={"answerable": True, "pages": pointers})
    return gap
