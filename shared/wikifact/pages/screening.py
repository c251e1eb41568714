"""Applies a public wiki's safety rules to whatever is about to be filed in it."""

from pydantic import BaseModel

from wikifact.domain.verification import Finding, Findings
from wikifact.safety.public import findings, refuse_unsafe
from wikifact.store import wiki_options
from wikifact.store.database import Database


def screen(database: Database, wiki: str, given: BaseModel) -> None:
    """Raises InvalidInput. Give it the caller's own words, before any secret is masked."""
    with database.connect() as db:
        rules = wiki_options.rules_by_name(db, wiki)
    if rules.public:
        # A key is stored only as a hash.
        refuse_unsafe(given.model_dump(exclude={"key"}), rules)


def without_unsafe(database: Database, wiki: str, report: Findings) -> Findings:
    """A quote that became something unfit to publish has vanished. To refuse would keep it."""
    with database.connect() as db:
        rules = wiki_options.rules_by_name(db, wiki)
    safe = [
        Finding(fact_id=found.fact_id, position=found.position, found="vanished")
        if findings(f"{found.ref}\n{found.lines}", rules)
        else found.model_copy(update={"symbol": None, "context": None, "leads": None})
        if findings(f"{found.symbol}\n{found.context}\n{found.leads}", rules)
        else found
        for found in report.findings
    ]
    unfit = [name for name in ("repo", "commit") if findings(getattr(report, name) or "", rules)]
    return report.model_copy(update={"findings": safe, **dict.fromkeys(unfit)})
