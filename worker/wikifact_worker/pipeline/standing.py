"""Code's rules on which evidence may replace which. No judge has a say in these."""

from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.settings import Settings
from wikifact_worker.pipeline.claim import Claim

# One claim retires at most this many facts. Further ones that it contradicts are only disputed.
MAX_RETIRED = 3


def too_old(claim: Claim, fact: Fact) -> str | None:
    if fact.observed_at is None or claim.observed_at >= fact.observed_at:
        return None
    return (
        f"its evidence ({claim.observed_at:%Y-%m-%d %H:%M}Z) is older than what the wiki holds"
        f" for {fact.id} ({fact.observed_at:%Y-%m-%d %H:%M}Z); check again, and send what you see"
    )


def only_disputes(claim: Claim, fact: Fact, settings: Settings) -> str | None:
    """Why the claim may mark the fact but not replace it, if that is so."""
    if not claim.evidence:
        return "an inference cannot replace quoted evidence" if fact.references else None
    bars = [_bar(piece, fact, settings) for piece in claim.evidence]
    if all(bars):
        return bars[0]
    quoted = {reference.quote for reference in fact.references}
    if fact is not claim.corrects and all(piece.quote in quoted for piece in claim.evidence):
        return "both rest on the same quote"
    return None


def _bar(piece: Evidence, fact: Fact, settings: Settings) -> str | None:
    if piece.kind == "document" and any(ref.kind in ("file", "command") for ref in fact.references):
        return "a document cannot replace what a file or command showed"
    branch = _unmerged(piece, settings)
    if branch and {_unmerged(ref, settings) for ref in fact.references} != {branch}:
        return "evidence from an unmerged branch cannot replace a fact"
    return None


def _unmerged(piece: Evidence, settings: Settings) -> str | None:
    branch = (piece.branch or "").removeprefix("refs/heads/").removeprefix("origin/")
    return None if branch in {"", "HEAD", *settings.default_branches} else branch


def seen_anew(piece: Evidence, spent: Reference, holder: Fact) -> bool:
    """Does the submitter say that this replaced or retracted quote has come back?"""
    if piece.observed_at and piece.observed_at > spent.observed_at:
        return True
    known = [reference.commit for reference in holder.evidence if reference.commit]
    commit = piece.commit
    return commit is not None and not any(
        commit.startswith(old) or old.startswith(commit) for old in known
    )
