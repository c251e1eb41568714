"""An admin retracts a fact or restores a version. No judge has a say, except on its dependents."""

from wikifact.domain.facts import LOST, Fact, Reference, ReferenceState, Version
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
    premises = case.changes.load(list(fact.premises)) if wanted.text == fact.text else []
    fact.premises = {p.id: p.text for p in premises if p.status == "active"}
    _bring_back_evidence(fact, wanted.text)
    fact.versions.append(
        Version(
            version=fact.version + 1,
            text=wanted.text,
            cause="restored",
            request_id=case.request.id,
            created_at=now(),
        )
    )
    _cite_the_admin(case, fact, f"restored by {actor}", wanted.text, "current")
    disputed = _face_its_heir(case, fact)
    fact.retirement, fact.replaced_by, fact.merged = None, None, False
    fact.doubts, fact.recheck, fact.support, fact.checked_at = {}, None, 1, now()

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


def _bring_back_evidence(fact: Fact, text: str) -> None:
    """What showed this wording counts again, and what showed only another is spent."""
    showing: set[int] = set()
    for version in reversed(fact.versions):
        # A refinement keeps the evidence of the version before it.
        refined = version.version + 1 in showing and (
            fact.versions[version.version].cause == "refined"
        )
        if version.text == text or refined:
            showing.add(version.version)
    live = ("current", *LOST)
    held = {(r.source, r.quote) for r in fact.evidence if r.version in showing and r.state in live}
    for position, ref in reversed(list(enumerate(fact.evidence))):
        state = ref.state
        if ref.version not in showing:
            state = "replaced" if state in live else state
        elif state in ("replaced", "retracted") and (ref.source, ref.quote) not in held:
            state = "current"
            held.add((ref.source, ref.quote))
        fact.evidence[position] = ref.model_copy(update={"state": state})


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


def _face_its_heir(case: Case, fact: Fact) -> list[str]:
    """A merge is undone for good. A fact that had shown this one wrong becomes disputed."""
    heir = fact
    while heir.replaced_by:
        heir = case.changes[heir.replaced_by]
    if heir.status == "retired":
        return []
    if fact.merged:
        case.changes.mark_distinct(fact, heir)
        return []
    edits.dispute(fact, heir, f"{case.request.actor} restored it")
    return [heir.id]
