"""An admin retracts a fact or restores a version. No judge has a say, except on its dependents."""

from wikifact.domain.facts import Fact, Reference, ReferenceState, Version
from wikifact.domain.requests import Verdict
from wikifact.domain.text import now, one_line
from wikifact_worker.pipeline import edits
from wikifact_worker.pipeline.case import Case, Rejected

STEP = "overrule"


def retract(case: Case) -> Verdict:
    fact, actor = case.changes[case.payload["fact"]], case.request.actor
    if (heir := case.changes.heir(fact.id)) is not fact:
        raise Rejected(f"{fact.id} was merged into {heir.id}; retract that one", heir.id)
    if fact.status == "retired":
        return Verdict("retired", "it was already retired", [fact.id])
    if case.payload.get("if_version") not in (None, fact.version):
        raise Rejected(f"{fact.id} has changed, and is at version {fact.version}", fact.id)
    why = one_line(case.payload["reason"])
    edits.retract(case.changes, fact, f"retracted by {actor}: {why}")
    _cite_the_admin(case, fact, f"retracted by {actor}", why, "against")
    case.note(STEP, retracted=fact.id, by=actor, reason=why)
    return Verdict("retired", f"retracted by {actor}: {why}", [fact.id])


def revert(case: Case) -> Verdict:
    fact, actor = case.changes[case.payload["fact"]], case.request.actor
    was_retired = fact.status == "retired"
    wanted = _wanted(fact, case.payload.get("version"))
    if wanted.text == fact.text and not was_retired:
        raise Rejected(f"{fact.id} already says what version {wanted.version} said", fact.id)
    heir, merged = _last_heir(case, fact), fact.merged
    edits.restore(case.changes, fact, wanted.text, case.request.id)
    _cite_the_admin(case, fact, f"restored by {actor}", wanted.text, "current")
    fact.support, fact.checked_at = 1, now()
    disputed = []
    if heir and merged:
        # A merge is undone for good.
        case.changes.mark_distinct(fact, heir)
    elif heir:
        edits.ask_about(fact, heir)
        heir.doubts["disputed"] = f"disputed by {fact.id}: {actor} restored it"
        disputed.append(heir.id)

    why = one_line(case.payload.get("reason") or "")
    case.note(STEP, restored=fact.id, version=wanted.version, by=actor)
    reason = f"version {wanted.version} restored by {actor}" + (f": {why}" if why else "")
    reason += "".join(f"; {heir}, which had replaced it, is now disputed" for heir in disputed)
    return Verdict("created" if was_retired else "corrected", reason, [fact.id, *disputed])


def _wanted(fact: Fact, number: int | None) -> Version:
    if number is None:
        number = fact.version if fact.status == "retired" else fact.version - 1
    if number == 0:
        raise Rejected(f"{fact.id} has no earlier version; to withdraw it, retract it", fact.id)
    if number > fact.version:
        raise Rejected(f"{fact.id} has no version {number}; its last is {fact.version}", fact.id)
    return fact.versions[number - 1]


def _cite_the_admin(case: Case, fact: Fact, ref: str, text: str, state: ReferenceState) -> None:
    """The decision is dated evidence, so nothing that was seen before it can undo it."""
    fact.cite(
        Reference(
            kind="user",
            ref=ref,
            text=text,
            observed_at=case.request.created_at,
            version=fact.version,
            support=1,
            state=state,
        )
    )


def _last_heir(case: Case, fact: Fact) -> Fact | None:
    heir = fact
    while heir.replaced_by:
        heir = case.changes[heir.replaced_by]
    return None if heir is fact or heir.status == "retired" else heir
