"""Reads facts, and files claims, imports and an admin's decisions on them."""

from collections.abc import Collection

from wikifact.context import Context
from wikifact.domain import commands, limits, splits
from wikifact.domain.facts import Fact, status_word
from wikifact.domain.ids import parse_id
from wikifact.domain.inputs import (
    Browsing,
    Import,
    Keep,
    Listing,
    Retraction,
    Reversion,
    Search,
    Submission,
)
from wikifact.domain.views import Change, FactDetail, FactList, FactView, Found, Graph, RequestView
from wikifact.store import facts, requests
from wikifact.usecases.search import search_facts

PAGE = 20
GRAPH_FACTS = 24
GRAPH_DEPTH = 3
HISTORY = 100


def submit(context: Context, wiki: str, submission: Submission) -> RequestView:
    context.allow(wiki, "write")
    splits.check_length(submission.claim)
    return context.enqueue(wiki, commands.SubmitClaim.of(submission), key=submission.key)


def import_facts(context: Context, wiki: str, batch: Import) -> RequestView:
    return context.enqueue_import(wiki, batch)


def keep(context: Context, wiki: str, fact_id: str, choice: Keep) -> RequestView:
    return context.enqueue(wiki, commands.KeepFact.of(choice, fact=parse_id(fact_id)))


def retract(context: Context, wiki: str, fact_id: str, asked: Retraction) -> RequestView:
    return context.enqueue(wiki, commands.RetractFact.of(asked, fact=parse_id(fact_id)))


def revert(context: Context, wiki: str, fact_id: str, asked: Reversion) -> RequestView:
    return context.enqueue(wiki, commands.RevertFact.of(asked, fact=parse_id(fact_id)))


def cleanup(context: Context, wiki: str) -> RequestView:
    return context.enqueue(wiki, commands.Cleanup())


def rejudge(context: Context, wiki: str) -> RequestView:
    return context.enqueue(wiki, commands.Rejudge())


def get_fact(context: Context, wiki: str, fact_id: str) -> FactDetail:
    name, fact_id = context.allow(wiki, "read"), parse_id(fact_id)
    context.deliveries.write()
    with context.database.connect() as db:
        context.check_facts(db, name, [fact_id])
        [fact] = facts.load(db, context.existing(db, name).id, [fact_id])
        found = facts.detail(db, fact)
        found.history = facts.history(db, fact_id, HISTORY)
        listed = requests.listed(db, [change.request_id for change in found.history])
    for change in found.history:
        change.request = listed.get(change.request_id)
    return found


def list_facts(context: Context, wiki: str, listing: Listing) -> FactList:
    # A hook lists by path, and cannot wait for the counts.
    if not listing.path:
        context.deliveries.write()
    with context.database.connect() as db:
        return facts.page(db, context.id_to_read(db, wiki), listing)


def has_facts(context: Context, wiki: str) -> bool:
    with context.database.connect() as db:
        return bool(facts.page(db, context.existing(db, wiki).id, Listing(limit=1)).facts)


def whole_fact(context: Context, wiki: str, fact_id: str) -> Fact:
    fact_id = parse_id(fact_id)
    with context.database.connect() as db:
        home = context.existing(db, wiki)
        context.check_facts(db, home.name, [fact_id])
        return facts.load(db, home.id, [fact_id])[0]


def whole_facts(context: Context, wiki: str, ids: Collection[str]) -> list[Fact]:
    """In the order given, without those that the wiki no longer holds."""
    with context.database.connect() as db:
        held = {f.id: f for f in facts.load(db, context.existing(db, wiki).id, ids)}
    return [held[fact_id] for fact_id in ids if fact_id in held]


def history(context: Context, wiki: str, fact_id: str) -> list[Change]:
    """Newest first."""
    with context.database.connect() as db:
        context.check_facts(db, context.allow(wiki, "read"), [fact_id])
        return facts.history(db, fact_id, HISTORY)


def browse(context: Context, wiki: str, asked: Browsing) -> Found:
    """A page of the best hits, or of the newest facts if there is no query."""
    skip = (asked.page - 1) * PAGE
    if asked.q is None:
        with context.database.connect() as db:
            rows = facts.browse(db, context.existing(db, wiki).id, asked, skip, PAGE + 1)
        return Found(facts=rows[:PAGE], more=len(rows) > PAGE)
    search = Search(
        q=asked.q,
        limit=limits.SEARCH_HITS,
        history=asked.status in ("retired", "all"),
        as_of=asked.as_of,
        # Looking around is no sign that an agent missed something.
        log=False,
    )
    result = search_facts(context, wiki, search)
    hits = [
        hit
        for hit in result.hits
        if asked.status in ("live", "all", hit.status, status_word(hit.status, hit.reason))
        or (asked.status == "never served" and not hit.served)
        if (asked.source or "").lower() in hit.source.lower()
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


def unclear(context: Context, wiki: str, skip: int, limit: int) -> list[FactView]:
    """Unverified facts about which no question is open, newest first."""
    with context.database.connect() as db:
        return facts.unclear(db, context.existing(db, wiki).id, skip, limit)


def graph(context: Context, wiki: str, fact_id: str) -> Graph:
    """What a fact rests on and what rests on it, the nearest first."""
    with context.database.connect() as db:
        context.check_facts(db, context.allow(wiki, "read"), [fact_id])
        reached, above, below, cut = {fact_id}, [fact_id], [fact_id], False
        for depth in range(GRAPH_DEPTH + 1):
            room = 0 if depth == GRAPH_DEPTH else GRAPH_FACTS - len(reached)
            near = facts.neighbours(db, above, below, reached, room + 1)
            cut = cut or len(near) > room
            above = [other for other, is_premise in near[:room] if is_premise]
            below = [other for other, is_premise in near[:room] if not is_premise]
            reached.update(above, below)
        return Graph(facts=facts.views(db, reached), links=facts.links(db, reached), cut=cut)
