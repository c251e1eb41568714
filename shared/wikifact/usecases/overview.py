"""What the console reads. Every answer is of bounded size, whatever the wiki's."""

from collections.abc import Collection
from datetime import timedelta

from wikifact.context import UseCases
from wikifact.domain import limits
from wikifact.domain.facts import Fact
from wikifact.domain.fields import now
from wikifact.domain.ids import parse_id
from wikifact.domain.inputs import Listing, Search
from wikifact.domain.overview import Activity, Browsing, Change, Counts, Found, Graph, status_word
from wikifact.domain.questions import Question, posed
from wikifact.domain.requests import RequestList, RequestListing, Sent
from wikifact.domain.views import FactView
from wikifact.store import facts, overview, wikis

PAGE = 20
GRAPH_FACTS = 24
GRAPH_DEPTH = 3
HISTORY = 100
WIKIS = 10_000


def wiki_names(app: UseCases) -> list[str]:
    with app.database.connect() as db:
        return wikis.names(db, WIKIS, app.caller.wikis)


def has_facts(app: UseCases, wiki: str) -> bool:
    with app.database.connect() as db:
        return bool(facts.page(db, app.existing(db, wiki, "read").id, Listing(limit=1)).facts)


def as_sent(app: UseCases, wiki: str, request_id: str) -> Sent:
    app.finished(wiki, request_id)
    with app.database.connect() as db:
        return overview.as_sent(db, request_id)


def subjects(app: UseCases, wiki: str, request_ids: list[str]) -> dict[str, str | None]:
    with app.database.connect() as db:
        return overview.subjects(db, app.existing(db, wiki, "read").id, request_ids)


def list_requests(app: UseCases, wiki: str, listing: RequestListing) -> RequestList:
    with app.database.connect() as db:
        return overview.requests(db, app.existing(db, wiki, "read").id, listing)


def counts(app: UseCases, wiki: str) -> Counts:
    with app.database.connect() as db:
        return overview.counts(db, app.existing(db, wiki, "read").id)


def activity(app: UseCases, wiki: str, days: int) -> Activity:
    span = [now().date() - timedelta(days=back) for back in reversed(range(days))]
    with app.database.connect() as db:
        return overview.activity(db, app.existing(db, wiki, "read").id, span)


def latest_changes(app: UseCases, wiki: str, limit: int) -> list[Change]:
    with app.database.connect() as db:
        return overview.latest_changes(db, app.existing(db, wiki, "read").id, limit)


def history(app: UseCases, wiki: str, fact_id: str) -> list[Change]:
    """Newest first."""
    with app.database.connect() as db:
        app.check_facts(db, app.allow(wiki, "read"), [fact_id])
        return overview.history(db, fact_id, HISTORY)


def whole_fact(app: UseCases, wiki: str, fact_id: str) -> Fact:
    fact_id = parse_id(fact_id)
    with app.database.connect() as db:
        home = app.existing(db, wiki, "read")
        app.check_facts(db, home.name, [fact_id])
        return facts.load(db, home.id, [fact_id])[0]


def whole_facts(app: UseCases, wiki: str, ids: Collection[str]) -> list[Fact]:
    """In the order given, without those that the wiki no longer holds."""
    with app.database.connect() as db:
        held = {f.id: f for f in facts.load(db, app.existing(db, wiki, "read").id, ids)}
    return [held[fact_id] for fact_id in ids if fact_id in held]


def browse(app: UseCases, wiki: str, asked: Browsing) -> Found:
    """A page of the best hits, or of the newest facts if there is no query."""
    skip = (asked.page - 1) * PAGE
    if asked.q is None:
        with app.database.connect() as db:
            rows = overview.browse(db, app.existing(db, wiki, "read").id, asked, skip, PAGE + 1)
        return Found(facts=rows[:PAGE], more=len(rows) > PAGE)
    search = Search(
        q=asked.q,
        limit=limits.SEARCH_HITS,
        history=asked.status in ("retired", "all"),
        as_of=asked.as_of,
        # Looking around is no sign that an agent missed something.
        log=False,
    )
    result = app.search(wiki, search)
    hits = [
        hit
        for hit in result.hits
        if asked.status in ("live", "all", hit.status, status_word(hit.status, hit.reason))
        and (asked.source or "").lower() in hit.source.lower()
    ]
    notices = [result.notice]
    if len(hits) < len(result.hits) == limits.SEARCH_HITS:
        notices.append(
            f"Only the best {limits.SEARCH_HITS} hits were filtered, so other facts may match."
            " Clear the search to filter them all."
        )
    return Found(
        facts=[*hits[skip : skip + PAGE]],
        more=len(hits) > skip + PAGE,
        notice=" ".join(filter(None, notices)) or None,
        far={hit.id for hit in hits} - {hit.id for hit in hits if hit.relevant},
    )


def unclear(app: UseCases, wiki: str, skip: int, limit: int) -> list[FactView]:
    """Unverified facts about which no question is open, newest first."""
    with app.database.connect() as db:
        return overview.unclear(db, app.existing(db, wiki, "read").id, skip, limit)


def questions_about(app: UseCases, wiki: str, fact_ids: list[str], limit: int) -> list[Question]:
    """The open ones, oldest first."""
    with app.database.connect() as db:
        home = app.existing(db, wiki, "read")
        stored = overview.questions_about(db, home.id, fact_ids, limit)
    found = []
    for one in stored:
        about = whole_facts(app, wiki, one.fact_ids)
        found.append(posed(one.id, one.kind, about, whole_facts(app, wiki, about[-1].premises)))
    return found


def graph(app: UseCases, wiki: str, fact_id: str) -> Graph:
    """What a fact rests on and what rests on it, the nearest first."""
    with app.database.connect() as db:
        app.check_facts(db, app.allow(wiki, "read"), [fact_id])
        reached, above, below, cut = {fact_id}, [fact_id], [fact_id], False
        for depth in range(GRAPH_DEPTH + 1):
            room = 0 if depth == GRAPH_DEPTH else GRAPH_FACTS - len(reached)
            near = overview.neighbours(db, above, below, reached, room + 1)
            cut = cut or len(near) > room
            above = [other for other, is_premise in near[:room] if is_premise]
            below = [other for other, is_premise in near[:room] if not is_premise]
            reached.update(above, below)
        return Graph(facts=overview.views(db, reached), links=overview.links(db, reached), cut=cut)
