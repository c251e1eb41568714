"""Applies what `wikifact verify` found in the caller's files."""

from collections import Counter
from functools import partial

from wikifact.domain.facts import Fact, Reference
from wikifact.domain.requests import Part, Verdict
from wikifact.domain.text import one_line
from wikifact.domain.verification import Finding, Findings
from wikifact.store import sources
from wikifact_worker.judges.questions import Support
from wikifact_worker.pipeline.case import Case

STEP = "verify"


def verify(case: Case) -> Verdict:
    report = Findings.model_validate(case.payload)
    states = sources.quote_states(
        case.db, case.changes.wiki.id, {finding.fact_id for finding in report.findings}
    )
    # A quote that is missing here was replaced after the caller read it.
    findings = [f for f in report.findings if (f.fact_id, f.position) in states]
    present = {finding.fact_id for finding in findings if finding.found == "present"}
    case.changes.also(partial(sources.touch, case.db, present, case.request.created_at))

    # Nearly all quotes are where they were, and their facts need not even be read.
    def is_news(finding: Finding) -> bool:
        ref, sound = states[finding.fact_id, finding.position]
        return not (finding.found == "present" and sound and finding.ref in (None, ref))

    news = list(filter(is_news, findings))
    case.changes.load({finding.fact_id for finding in news})
    changed = [f for f in news if _apply(case.changes[f.fact_id], f, report.commit)]
    doubted = {fact.id: fact for fact in case.changes.changed() if "source" in fact.doubts}
    parts = [
        _put_back(fact, finding, report) or _reread(fact, finding, report)
        for finding in changed
        if (fact := doubted.get(finding.fact_id))
    ]
    counts = Counter(finding.found for finding in findings)
    summary = ", ".join(f"{count} {found}" for found, count in counts.items()) or "none"
    return Verdict("doubted" if doubted else "confirmed", f"quotes: {summary}", [*doubted], parts)


def _apply(fact: Fact, finding: Finding, commit: str | None) -> bool:
    """Return whether there are new lines for the judge."""
    held = fact.evidence[finding.position]
    if finding.found == "present":
        # A line number holds only at the commit where it was counted.
        moved = {"ref": finding.ref, "commit": commit} if finding.ref else {}
        fact.find_quote(finding.position, **moved)
    elif finding.found == "unanchored":
        fact.evidence[finding.position] = held.model_copy(update={"anchored": False})
    else:
        why = f"its quote {'changed in' if finding.lines else 'vanished from'} {held.source}"
        fact.lose_quote(finding.position, "vanished", why, finding.lines)
    return finding.found == "changed" and finding.lines != held.now_reads


def _put_back(fact: Fact, finding: Finding, report: Findings) -> Part | None:
    """If the new lines are those of an earlier version, as after a revert, claim it again."""

    def lines_of(text: str) -> set[str]:
        return {one_line(line) for line in text.split("\n") if line.strip()}

    source, now = fact.evidence[finding.position].source, lines_of(finding.lines or "")
    for old in reversed(fact.evidence):
        if old.state == "replaced" and old.source == source and lines_of(old.text) <= now:
            seen = {"ref": finding.ref, "commit": report.commit}
            evidence = old.model_dump(include={"kind", "text", "repo"}) | seen
            claim = fact.versions[old.version - 1].text
            return Part("claim", {"claim": claim, "evidence": [evidence], "corrects": fact.id})
    return None


def _reread(fact: Fact, finding: Finding, report: Findings) -> Part:
    held = fact.evidence[finding.position]
    lines = {"kind": held.kind, "ref": finding.ref, "text": finding.lines}
    place = {"repo": held.repo or report.repo, "commit": report.commit}
    return Part("reread", {"fact": fact.id, "claim": fact.text, "evidence": lines | place})


def reread(case: Case) -> Verdict:
    """Do the lines that now stand in a quote's place still show its fact?"""
    fact, seen_at = case.changes[case.payload["fact"]], case.request.created_at
    if "source" not in fact.doubts:
        return Verdict("confirmed", "it has other support by now", [fact.id])
    lines = Reference(
        **case.payload["evidence"], observed_at=seen_at, version=fact.version, support=0
    )
    answer = case.ask(STEP, Support(fact.text, (lines,)))
    if not (answer.sure and answer.verdict == "supported"):
        return Verdict("doubted", "the new lines do not show it", [fact.id])
    fact.cite(lines.model_copy(update={"support": answer.score}))
    fact.checked_at = max(fact.checked_at, seen_at)
    del fact.doubts["source"]
    return Verdict("confirmed", "the new lines still show it", [fact.id])
