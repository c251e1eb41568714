"""Code's rules on which evidence may replace which. No judge has a say in these."""

import re
from collections.abc import Sequence
from itertools import product

from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.repos import same_repo
from wikifact.search.terms import terms
from wikifact.settings import Settings
from wikifact_worker.pipeline import lint
from wikifact_worker.pipeline.claim import Claim

# One claim retires at most this many facts. Further ones that it contradicts are only disputed.
MAX_RETIRED = 3
_AN_EDIT = 0.4
_ASSIGNED = re.compile(r"""(?<![\w-])([A-Za-z_][\w-]*+)["']? *+[:=]""")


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
    branch = unmerged(piece.branch, settings)
    if branch and {unmerged(ref.branch, settings) for ref in fact.references} != {branch}:
        return "evidence from an unmerged branch cannot replace a fact"
    return None


def unmerged(branch: str | None, settings: Settings) -> str | None:
    branch = (branch or "").removeprefix("refs/heads/").removeprefix("origin/")
    return None if branch in {"", "HEAD", *settings.default_branches} else branch


def same_document(one: Evidence, other: Evidence) -> bool:
    both = one.kind == other.kind == "document"
    return both and one.source == other.source and not _other_repo(one, other)


def _other_repo(one: Evidence, other: Evidence) -> bool:
    return bool(one.repo and other.repo and not same_repo(one.repo, other.repo))


def in_other_repo(evidence: Sequence[Evidence], fact: Fact) -> bool:
    """A document speaks of its own repository, whatever words it shares with another's."""
    pairs = [(piece, ref) for piece in evidence for ref in fact.references]
    return bool(pairs) and all(a.kind == "document" and _other_repo(a, b) for a, b in pairs)


def apart(evidence: Sequence[Evidence], fact: Fact) -> bool:
    """Nor are two statements of one document weighed against each other: its author meant both."""
    together = any(same_document(piece, ref) for piece in evidence for ref in fact.references)
    return together or in_other_repo(evidence, fact)


def edited_in_place(claim: Claim, fact: Fact) -> bool:
    """Does the claim quote the fact's own line or command, with something exchanged in it?"""
    held = [ref for ref in fact.evidence if ref.state in ("current", "vanished")]
    for piece, ref in product(claim.evidence, held):
        # A vanished quote's line number is no longer kept up to date.
        same_place = piece.source == ref.source if ref.state == "vanished" else piece.ref == ref.ref
        if same_place and piece.kind == ref.kind and piece.kind in ("file", "command"):
            now, was = set(terms(piece.text)), set(terms(ref.text))
            if now - was and was - now and lint.overlap(now, was) >= _AN_EDIT:
                return True
    return False


def other_setting(claim: Claim, fact: Fact) -> bool:
    """Do the two give values to different keys of one file? Then neither changes the other."""
    if not (lint.numbers(claim.text) and lint.numbers(fact.text)):
        return False
    pairs = [(a, b) for a in claim.evidence for b in fact.references if a.kind == b.kind == "file"]
    keys = [(_keys(a), _keys(b)) for a, b in pairs if a.source == b.source]
    return bool(keys) and all(one and other and one.isdisjoint(other) for one, other in keys)


def _keys(piece: Evidence) -> set[str]:
    return {key.casefold() for key in _ASSIGNED.findall(piece.text)}


def seen_anew(piece: Evidence, spent: Reference, holder: Fact) -> bool:
    """Does the submitter say that this replaced or retracted quote has come back?"""
    if piece.observed_at and piece.observed_at > spent.observed_at:
        return True
    known = [reference.commit for reference in holder.evidence if reference.commit]
    commit = piece.commit
    return commit is not None and not any(
        commit.startswith(old) or old.startswith(commit) for old in known
    )
