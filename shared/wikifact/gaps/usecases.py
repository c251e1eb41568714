"""What a caller can do with gaps."""

from wikifact.domain.ids import parse_id
from wikifact.domain.inputs import Search
from wikifact.embedding import Embedder
from wikifact.errors import Conflict, NotFound
from wikifact.gaps import recording
from wikifact.gaps.models import Closing, Gap, GapListing, GapPage, NewGap
from wikifact.pages import reading
from wikifact.pages.screening import screen
from wikifact.pages.search import ENOUGH_PAGES, relevant_pages
from wikifact.safety.masking import masked
from wikifact.safety.secrets import mask
from wikifact.search import hybrid
from wikifact.store import facts, gaps, wikis
from wikifact.store.database import Connection
from wikifact.usecases import UseCases

_WORDINGS_SEARCHED = 3


def list_gaps(app: UseCases, wiki: str, listing: GapListing) -> GapPage:
    with app.database.connect() as db:
        home = wikis.find(db, app.allow(wiki, "read"))
        if home is None:
            return GapPage(gaps=[])
        page = gaps.page(db, home.id, listing)
        page.gaps = [_searched_again(db, app.embedder, home, gap) for gap in page.gaps]
        return page


def add_gap(app: UseCases, wiki: str, new: NewGap) -> Gap:
    name, query = app.allow(wiki, "write"), masked(new).query
    screen(app.database, name, new)
    vector = app.embedder.query(query)
    with app.database.connect() as db:
        home = wikis.ensure(db, name)
        gap = recording.record(db, home.id, query, vector, by_hand=True)
        return _searched_again(db, app.embedder, home, gap)


def close_gap(app: UseCases, wiki: str, gap_id: str, closing: Closing) -> Gap:
    gap_id = parse_id(gap_id)
    with app.database.connect() as db:
        home = app.existing(db, wiki, "write")
        if closing.fact:
            app.check_facts(db, home.name, [closing.fact])
            [fact] = facts.load(db, home.id, [closing.fact])
            if fact.status == "retired":
                raise Conflict(f"{fact.id} is retired; name a current fact, or dismiss the gap")
        card = reading.find(db, home, closing.page) if closing.page else None
        if card and card.note:
            raise Conflict(f"{card.slug} is a working note, which no search finds; name a page")
        slug = card.slug if card else None
        if gap := gaps.close(db, home.id, gap_id, closing.fact, app.caller.name, slug):
            return gap
    raise NotFound(f"no gap {mask(gap_id)} in wiki {home.name}; `wikifact gaps` lists them")


def _searched_again(db: Connection, embedder: Embedder, wiki: wikis.Wiki, gap: Gap) -> Gap:
    if gap.status == "open":
        for wording in [gap.query, *gap.rewordings][:_WORDINGS_SEARCHED]:
            for hit in hybrid.search(db, embedder, wiki, Search(q=wording, log=False)).hits:
                if hit.relevant:
                    return gap.model_copy(update={"answerable": True, "answer": hit})
            if len(found := relevant_pages(db, wiki.id, wording)) >= ENOUGH_PAGES:
                pointers = [match.page for match in found[:ENOUGH_PAGES]]
                return gap.model_copy(update={"answerable": True, "pages": pointers})
    return gap
