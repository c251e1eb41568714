"""Applies what a look at the caller's files found."""

from collections import Counter
from functools import partial

from wikifact.domain import headers, precedence, rewrites
from wikifact.domain.commands import DerivedClaim, RereadFact, ReviewFact, VerifyQuotes
from wikifact.domain.evidence import Evidence, lines_of
from wikifact.domain.facts import Fact, OpenChange, Reference
from wikifact.domain.questions import is_left_behind, source_diff
from wikifact.domain.requests import Outcome, Part, Verdict
from wikifact.domain.verification import Finding, Findings, names_old_path
from wikifact.store import facts, questions, requests, sources
from wikifact_worker import fact_edits
from wikifact_worker.context import RequestContext
from wikifact_worker.judges.questions import Edit, Support

STEP = "verify"
# With more parts than this, an urgent report lets claims go first once its findings are applied.
_URGENT_PARTS = 4


def verify(context: RequestContext, report: VerifyQuotes) -> Verdict:
    changes = context.changes
    states = sources.quote_states(context.db, changes.wiki.id, {f.fact_id for f in report.findings})
    findings = [
        finding
        for finding in report.findings
        if (state := states.get((finding.fact_id, finding.position)))
        # The caller has left these out, unless the later look came in while it was reading.
        and not report.is_behind(state.verified_commit, state.verified_commit_at)
    ]
    present = [finding for finding in findings if finding.found == "present"]
    changes.also(partial(sources.mark_found, context.db, present, context.request.created_at))

    # Nearly all quotes are where they were, and their facts need not even be read.
    def is_news(finding: Finding) -> bool:
        state = states[finding.fact_id, finding.position]
        in_place = finding.found == "present" and finding.ref in (None, state.ref)
        return bool(finding.change or finding.reverted) or not (in_place and state.sound)

    news = dict.fromkeys(finding.fact_id for finding in filter(is_news, findings))
    looked_at = changes.load(news)
    for finding in findings:
        if finding.fact_id in news:
            _apply(changes[finding.fact_id], finding, report.commit)
    _record_commit(context, report, findings)
    returned = _undo_inventions(context, looked_at)
    changed = [fact for fact in changes.changed() if fact.status != "retired"]
    doubted = [fact for fact in changed if "source" in fact.doubts]
    edited = [fact for fact in doubted if _has_other_lines(context, fact)]
    # An answer on its way was given for the earlier lines, and must not vouch for these.
    asked = [fact for fact in changed if _shows_another_change(context, fact)]
    changes.also(partial(questions.ask_anew, context.db, [fact.id for fact in edited + asked]))
    landing = [fact for fact in looked_at if precedence.may_land(fact, context.default_branches)]
    parts = [Part(ReviewFact(fact=fact.id, claim=fact.text)) for fact in landing]
    parts += [part for fact in edited if (part := _follow_up(fact, report.commit))]
    parts += _reviews(context, changed)
    if len(parts) > _URGENT_PARTS:
        changes.also(partial(requests.to_background, context.db, context.request.id))

    # Those of past wordings were only looked for, and say nothing of the wiki's state.
    live = [f for f in findings if f.fact_id not in changes.before or not _was_past(context, f)]
    counts = Counter(finding.found for finding in live)
    summary = "quotes: " + (", ".join(f"{n} {found}" for found, n in counts.items()) or "none")
    if landing:
        summary += f"; waiting facts that land: {len(landing)}"
    if opened := [fact for fact in asked if fact.source_changes]:
        summary += f"; facts asked about: {len(opened)}"
    if returned:
        summary += f"; facts back after an invented quote: {len(returned)}"
    outcome: Outcome = "corrected" if returned else "doubted" if doubted else "confirmed"
    return Verdict(outcome, summary, [f.id for f in returned + doubted], parts)


def _record_commit(context: RequestContext, report: Findings, findings: list[Finding]) -> None:
    if not (report.commit and report.committed_at):
        return
    # A clock that is set ahead must not shut out the commits that follow.
    changes, at = context.changes, min(report.committed_at, context.request.created_at)
    changes.also(partial(sources.mark_verified, context.db, findings, report.commit, at))
    # Where the finding changed the quote, the commit is part of that change, and undone with it.
    for finding in findings:
        if before := changes.before.get(finding.fact_id):
            fact, position = changes[finding.fact_id], finding.position
            if fact.evidence[position] != before.evidence[position]:
                fact.amend_quote(position, verified_commit=report.commit, verified_commit_at=at)


def _was_past(context: RequestContext, finding: Finding) -> bool:
    state = context.changes.before[finding.fact_id].evidence[finding.position].state
    return state not in ("current", "vanished")


def _apply(fact: Fact, finding: Finding, commit: str | None) -> None:
    position, held = finding.position, fact.evidence[finding.position]
    if fact.waits and finding.found != "present":
        return
    # A line number holds only at the commit where it was counted.
    moved = {"ref": finding.ref, "commit": commit} if finding.ref else {}
    place = {"symbol": finding.symbol or held.symbol, "context": finding.context or held.context}
    invented = finding.found == "unanchored" and not held.checked and held.state != "vanished"
    if held.state not in ("current", "vanished"):
        found = finding.found == "present"
        fact.amend_quote(
            position, checked=found, anchored=found or (held.anchored and not invented)
        )
    elif finding.found == "present":
        fact.find_quote(position, checked=True, branch=None, **moved, **place)
        _note_surroundings(fact, finding)
        if "source" in fact.doubts and not fact_edits.lacks_a_source(fact):
            del fact.doubts["source"]
    elif invented:
        fact.amend_quote(position, anchored=False)
        if fact_edits.lacks_a_source(fact):
            fact.doubts.setdefault("source", f"its quote was never in {held.source}")
    else:
        now = {"now_reads": finding.lines, "now_at": finding.ref if finding.lines else None}
        known = {"now_since": finding.changed_at, "leads": finding.leads}
        fact.amend_quote(position, state="vanished", checked=True, **now, **known, **place)
        fate = "changed in" if finding.lines else "vanished from"
        fact_edits.doubt_source(fact, f"its quote {fate} {held.source}")


def _note_surroundings(fact: Fact, finding: Finding) -> None:
    """They open and close a question, and change no status."""
    amend = partial(fact.amend_quote, finding.position)
    if finding.fingerprint:
        amend(fingerprint=finding.fingerprint)
    if finding.text:
        amend(text=finding.text)
    if finding.change or finding.reverted:
        change = finding.change and OpenChange(**finding.change.model_dump())
        # Even if it now has none, or the same move would be asked about again.
        amend(change=change, symbol=finding.symbol, context=finding.context)


def _shows_another_change(context: RequestContext, fact: Fact) -> bool:
    """A quote that is lost, or found again, changes what its question is about, too."""
    before = context.changes.before[fact.id].source_changes
    return [change.diff for change in fact.source_changes] != [change.diff for change in before]


def _undo_inventions(context: RequestContext, looked_at: list[Fact]) -> list[Fact]:
    """Return the facts that got an earlier wording back."""
    changes, ids = context.changes, [fact.id for fact in looked_at]
    for invented in filter(precedence.is_invented, looked_at):
        ids += facts.replaced_by(context.db, invented.id)
    returning = [
        (fact, version)
        for fact in changes.load(dict.fromkeys(ids))
        if precedence.is_invented(changes[fact.replaced_by or fact.id])
        and (version := precedence.wording_to_return(fact))
    ]
    for fact, version in returning:
        fact_edits.restore(changes, fact, version.text, context.request.id)
        fact.support = max((ref.support for ref in fact.references), default=0)
        context.note(STEP, restored=fact.id, version=version.version)
    return [fact for fact, _ in returning]


def _has_other_lines(context: RequestContext, fact: Fact) -> bool:
    before = context.changes.before[fact.id]
    return [ref.now_reads for ref in fact.lost] != [ref.now_reads for ref in before.lost]


def _follow_up(fact: Fact, commit: str | None) -> Part | None:
    """For a fact that has new lines in the place of its quote."""
    if put_back := next(filter(None, (_put_back(fact, ref, commit) for ref in fact.lost)), None):
        return put_back
    if _is_for_the_judge(fact):
        return Part(RereadFact(fact=fact.id, claim=fact.text, commit=commit))
    return None


def _is_for_the_judge(fact: Fact) -> bool:
    """The judge reads past a small change too easily, so one that may matter is for a reader."""
    return bool(fact.lost) and all(
        (now := ref.as_it_reads_now())
        and (not rewrites.bears_on(fact, ref) or headers.left_alone(fact.text, ref))
        and not is_left_behind(ref)
        and not rewrites.reads_the_same(ref)
        and not names_old_path(fact.text, ref.source, now.source)
        for ref in fact.lost
    )


def _put_back(fact: Fact, lost: Reference, commit: str | None) -> Part | None:
    """If the new lines are those of an earlier version, as after a revert, claim it again."""
    now = lines_of(lost.now_reads or "")
    for old in reversed(fact.evidence):
        if (
            old.state == "replaced"
            and old.source == lost.source
            and lines_of(old.text) <= now
            # Lines that were there all along did not come back: their wording was a misreading.
            and not lines_of(old.text) <= lines_of(lost.text)
        ):
            seen: dict[str, object] = {"ref": lost.now_at, "commit": commit, "checked": True}
            seen["observed_at"] = lost.now_since
            kept = old.model_dump(include={"kind", "text", "repo", "symbol", "context"})
            claim, evidence = fact.versions[old.version - 1].text, [Evidence(**kept | seen)]
            return Part(
                DerivedClaim.model_construct(claim=claim, evidence=evidence, corrects=fact.id)
            )
    return None


def _reviews(context: RequestContext, changed: list[Fact]) -> list[Part]:
    """A quote that has begun or ceased to stand may settle an open question."""
    ids: dict[str, None] = {}
    for fact in changed:
        if fact.stands and not context.changes.before[fact.id].stands and fact.rivals:
            ids |= {fact.id: None} if "unverified" in fact.doubts else {}
        elif "source" in fact.doubts and "source" not in context.changes.before[fact.id].doubts:
            ids |= dict.fromkeys(sorted(fact.rivals))
    return [
        Part(ReviewFact(fact=fact.id, claim=fact.text))
        for fact in context.changes.load(ids)
        if "source" not in fact.doubts
    ]


def reread(context: RequestContext, command: RereadFact) -> Verdict:
    """Do the lines that now stand in a quote's place still show its fact?"""
    fact = context.changes[command.fact]
    if "source" not in fact.doubts:
        return Verdict("confirmed", "it was settled meanwhile", [fact.id])
    # A later look may have come in while this waited.
    if not _is_for_the_judge(fact):
        return Verdict("doubted", "its source has changed again, so a reader is asked", [fact.id])
    lines = [
        now.model_copy(update={"commit": now.commit or command.commit})
        for now in map(Reference.as_it_reads_now, fact.lost)
        if now
    ]
    shown = (*lines, *(ref.as_evidence() for ref in fact.references if ref.anchored))
    edit = Edit(
        tuple(said for ref in fact.lost for said in headers.left_alone(fact.text, ref)),
        is_near_the_claim=any(rewrites.bears_on(fact, ref) for ref in fact.lost),
    )
    answer = context.ask(STEP, Support(fact.text, shown, diff=source_diff(fact), edit=edit))
    if not (answer.sure and answer.verdict == "supported"):
        return Verdict("doubted", "the judge could not tell that the new lines show it", [fact.id])
    fact_edits.renew_source(fact, lines, answer.score, context.request.created_at)
    if not fact.rivals:
        fact.doubts.pop("unverified", None)
    return Verdict("confirmed", "the new lines still show it", [fact.id])
