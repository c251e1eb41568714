"""Stores an import's facts as active, with no judge."""

from typing import Any

from wikifact.domain.facts import Fact, Reference
from wikifact.domain.requests import Request, Verdict
from wikifact.domain.text import one_line
from wikifact.store import facts, requests
from wikifact_worker.pipeline import dependents
from wikifact_worker.pipeline.case import Case, Rejected


def import_facts(case: Case) -> Verdict:
    if "facts" not in case.payload:
        return _sum_up(case)
    changes, links = case.changes, case.payload["links"]
    for row in case.payload["facts"]:
        changes.add(_fact(case.request, row))
    changes.load({end for link in links for end in link})
    for fact, premise in map(changes.load, links):
        # Claims are judged between parts, and may have changed either end.
        if fact.version == 1 and fact.status != "retired":
            premise = changes.heir(premise.id)
            fact.premises[premise.id] = premise.versions[0].text
            if premise.status != "active" or premise.version > 1:
                dependents.mark(fact)
    ids = [row["id"] for row in case.payload["facts"]]
    return Verdict("created", f"imported {len(ids):,} without judging", ids)


def _fact(request: Request, row: dict[str, Any]) -> Fact:
    fact = Fact(row["id"], checked_at=request.created_at, support=1)
    fact.add_version(one_line(row["text"]), "imported", request.id)
    for piece in row.get("evidence", []):
        # Nobody has looked at an import's quotes, whatever it says of them.
        seen = {"observed_at": request.created_at} | piece | {"checked": False}
        fact.cite(Reference(**seen, version=1, support=1))
    return fact


def _sum_up(case: Case) -> Verdict:
    """A large import's parts have done the work."""
    ids = case.request.fact_ids
    facts.analyze(case.db)
    if failed := requests.failed_parts(case.db, case.request.id):
        # Not part by part: one that links to a missing part's facts must come after it.
        remedy = f"retry {case.request.id}, which runs them again in order"
        raise Rejected(f"the facts of {', '.join(failed)} are missing; {remedy}", *ids)
    return Verdict("created", f"imported {len(ids):,} without judging", ids)
