"""Changes to facts that several kinds of request make, kept consistent on all sides."""

from collections.abc import Sequence
from datetime import datetime

from wikifact.domain import precedence, rewrites
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.store import questions
from wikifact.store.changes import ChangeSet

MAX_ALIASES = 5


def ask_about(one: Fact, other: Fact) -> None:
    """Open a relation question. It lowers neither fact's status."""
    one.rivals.add(other.id)
    other.rivals.add(one.id)


def release(fact: Fact) -> None:
    """Call it when a reader let the fact stay. The last such answer ends its hold."""
    if precedence.is_held(fact) and not fact.rivals:
        del fact.doubts["unverified"]


def drop_rivals(changes: ChangeSet, fact: Fact) -> None:
    for rival in changes.load(sorted(fact.rivals)):
        reconcile(fact, rival)


def doubt_source(fact: Fact, why: str) -> None:
    """Call it when a quote was lost."""
    if lacks_a_source(fact):
        fact.doubts.setdefault("source", why)


def lacks_a_source(fact: Fact) -> bool:
    # A fact need not name the value that changed: "is on" rests on `DEBUG = True`.
    edited = any(
        all(ref.observed_at == lost.observed_at for ref in fact.references)
        and rewrites.bears_on(fact, lost)
        for lost in fact.lost
        if lost.now_reads
    )
    return edited or precedence.is_invented(fact) or rewrites.loses_its_source(fact)


def renew_source(fact: Fact, pieces: Sequence[Evidence], support: float, at: datetime) -> None:
    """Rest the fact on what now shows it, in place of the quotes that it lost."""
    # Dated later than their commit, they would have an ingest of that commit refused as older.
    # One date for all says that they were judged together.
    since = min([at, *(piece.observed_at for piece in pieces if piece.observed_at)])
    fact.spend_evidence("replaced", of=("vanished",))
    for position, ref in enumerate(fact.evidence):
        if ref.state == "current" and not ref.anchored:
            fact.amend_quote(position, state="replaced")
    for piece in pieces:
        held = {"version": fact.version, "support": support, "observed_at": since}
        fact.cite(Reference(**piece.model_dump() | held))
    fact.checked_at = max(fact.checked_at, at)
    del fact.doubts["source"]


def discard_evidence(fact: Fact) -> None:
    """Of a waiting fact. Nothing showed its quotes wrong, so they do not count against a claim."""
    for position in range(len(fact.evidence)):
        fact.amend_quote(position, state="undone")


def restore(changes: ChangeSet, fact: Fact, text: str, request_id: str) -> None:
    """Give the fact an earlier wording back, with its evidence. Its old premises stay gone."""
    premises = changes.load(list(fact.premises)) if text == fact.text else []
    fact.premises = {p.id: p.text for p in premises if p.status == "active"}
    drop_rivals(changes, fact)
    fact.bring_back_evidence(text)
    fact.add_version(text, "restored", request_id)
    fact.retirement, fact.replaced_by, fact.merged = None, None, False
    fact.doubts, fact.recheck = {}, None


def reconcile(one: Fact, other: Fact) -> None:
    for fact, rival in ((one, other), (other, one)):
        if rival.id in fact.rivals:
            fact.rivals.remove(rival.id)
            if not fact.rivals:
                fact.doubts.pop("disputed", None)
            elif "disputed" in fact.doubts:
                fact.doubts["disputed"] = f"disputed by {', '.join(sorted(fact.rivals))}"


def retract(changes: ChangeSet, fact: Fact, reason: str) -> None:
    fact.spend_evidence("retracted")
    _retire(changes, fact, reason, None)


def supersede(changes: ChangeSet, fact: Fact, heir: Fact, reason: str | None = None) -> None:
    """Its dependents move to the heir, where they are re-checked against its wording."""
    fact.spend_evidence("replaced")
    _retire(changes, fact, reason or f"shown wrong by {heir.id}", heir)
    _move_dependents(changes, fact, heir)


def merge(changes: ChangeSet, duplicate: Fact, keeper: Fact) -> None:
    """The keeper says all that the duplicate does, and takes over all that it had."""
    for reference in duplicate.references:
        keeper.cite(reference.model_copy(update={"version": keeper.version}))
    keeper.checked_at = max(keeper.checked_at, duplicate.checked_at)
    if duplicate.status == "active" and not keeper.references:
        circular = {keeper.id, *changes.downstream([keeper, duplicate])}
        keeper.premises |= {p: said for p, said in duplicate.premises.items() if p not in circular}
    for alias in duplicate.aliases:
        add_alias(keeper, alias)
    for conversation in duplicate.conversations:
        keeper.claimed_by(conversation)
    inherited = duplicate.rivals - {keeper.id}
    if inherited and keeper.version == changes.before.get(keeper.id, keeper).version:
        inherited -= questions.kept_beside(changes.db, [keeper.id])
    for rival in changes.load(sorted(inherited)):
        ask_about(keeper, rival)
    carry_dependents(changes, duplicate, duplicate.text, keeper.text)
    _retire(changes, duplicate, f"merged into {keeper.id}", keeper)
    duplicate.merged = True
    _move_dependents(changes, duplicate, keeper)


def carry_dependents(changes: ChangeSet, fact: Fact, was: str, now: str) -> None:
    """What followed from the old wording follows from one that says at least as much."""
    for dependent in changes.dependents(fact):
        if dependent.premises[fact.id] == was:
            dependent.premises[fact.id] = now


def add_alias(fact: Fact, alias: str) -> bool:
    if alias in fact.aliases or len(fact.aliases) >= MAX_ALIASES:
        return False
    fact.aliases.append(alias)
    return True


def _retire(changes: ChangeSet, fact: Fact, reason: str, heir: Fact | None) -> None:
    drop_rivals(changes, fact)
    fact.retire(reason, heir.id if heir else None)


def _move_dependents(changes: ChangeSet, fact: Fact, heir: Fact) -> None:
    for dependent in changes.dependents(fact):
        said = dependent.premises.pop(fact.id)
        if dependent is not heir:
            dependent.premises.setdefault(heir.id, said)
