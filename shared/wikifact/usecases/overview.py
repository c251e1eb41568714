"""A wiki's statistics. Every answer is of bounded size, whatever the wiki's."""

from datetime import timedelta

from wikifact.context import Context
from wikifact.domain.fields import now
from wikifact.domain.overview import Activity, Counted, Counts, Delivery, Stats
from wikifact.domain.views import Change
from wikifact.store import facts, overview


def count_served(context: Context, wiki: str, delivery: Delivery) -> Counted:
    """It waits for nothing. Ids that are not this wiki's are dropped when the counts are stored."""
    context.deliveries.add(context.allow(wiki, "read"), delivery)
    return Counted(facts=len(set(delivery.fact_ids)))


def stats(context: Context, wiki: str) -> Stats:
    context.deliveries.write()
    with context.database.connect() as db:
        return overview.stats(db, context.existing(db, wiki).id)


def counts(context: Context, wiki: str) -> Counts:
    with context.database.connect() as db:
        return overview.counts(db, context.existing(db, wiki).id)


def activity(context: Context, wiki: str, days: int) -> Activity:
    span = [now().date() - timedelta(days=back) for back in reversed(range(days))]
    with context.database.connect() as db:
        return overview.activity(db, context.existing(db, wiki).id, span)


def latest_changes(context: Context, wiki: str, limit: int) -> list[Change]:
    with context.database.connect() as db:
        return facts.latest_changes(db, context.existing(db, wiki).id, limit)
