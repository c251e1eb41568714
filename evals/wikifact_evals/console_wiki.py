"""Fills a wiki for the console's benchmark, in bulk and without the judge."""

from importlib import resources

from psycopg import sql

from wikifact.domain.confidence import own_confidence
from wikifact.domain.facts import Fact, Reference, Version
from wikifact.domain.fields import now
from wikifact.domain.ids import new_fact_id
from wikifact.store import wikis
from wikifact.store.changes import ChangeSet
from wikifact.store.database import Connection

_BATCH = 5_000
_SERVICES = ("billing", "orders", "search", "mail", "lockers", "tracking", "reports")
_SETTINGS = ("timeout", "retry delay", "cache lifetime", "poll interval", "lease")


def fill(db: Connection, name: str, size: int, *, vectors: bool) -> Fact:
    """Return the fact on which 1% of the others rest. The worker makes the `vectors`, if any."""
    wiki = wikis.ensure(db, name)
    hub = _fact(0)
    for start in range(0, size, _BATCH):
        facts = [_fact(n) if n else hub for n in range(start, min(start + _BATCH, size))]
        changes = ChangeSet(db, wiki)
        for position, fact in enumerate(facts):
            match position % 100:
                case 1:
                    fact.premises = {hub.id: hub.text}
                case 2:
                    fact.doubts["unverified"] = "unverified"
                case 3:
                    fact.amend_quote(0, state="vanished", now_reads=fact.evidence[0].text + "0")
                    fact.doubts["source"] = f"its quote changed in {fact.evidence[0].source}"
                case 5:
                    other = facts[position - 1]
                    fact.rivals, other.rivals = {other.id}, {fact.id}
                case 6 | 7 | 8 | 9:
                    fact.retire("retracted: its queue was removed")
        for fact in facts:
            fact.confidence = own_confidence(fact)
            changes.add(fact)
        with db.transaction():
            changes.save("r_generated")
            if not vectors:
                db.execute("DELETE FROM unembedded WHERE wiki_id = %s", [wiki.id])
    history = resources.files(__package__).joinpath("console_wiki.sql").read_text()
    db.execute(sql.SQL(history).format(wiki=wiki.id))
    db.execute("VACUUM ANALYZE")
    return hub


def _fact(number: int) -> Fact:
    service, setting = _SERVICES[number % len(_SERVICES)], _SETTINGS[number // 7 % len(_SETTINGS)]
    fact = Fact(new_fact_id(), checked_at=now(), support=0.95)
    for version, seconds in enumerate([30, 45] if number % 10 == 0 else [30], 1):
        fact.spend_evidence("replaced")
        fact.versions.append(
            Version(
                version=version,
                text=f"The {setting} of {service} queue {number} is {seconds} seconds.",
                cause="created" if version == 1 else "corrected",
                request_id="r" + fact.id[1:],
                created_at=now(),
            )
        )
        fact.cite(
            Reference(
                kind="file",
                ref=f"{service}/queue_{number}.py:3",
                text=f"{setting.upper().replace(' ', '_')}_SECONDS = {seconds}",
                observed_at=now(),
                version=version,
                support=0.95,
            )
        )
    return fact
