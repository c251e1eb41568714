"""Who decides: code's rules on what may replace a fact. No judge can overrule them.

docs/internals/deciding.md numbers the rules. Rule 2 is in `rewrites`, rule 4 in `inventions` and
rule 7 in `splits`. Rule 3 is kept by the caller's side, which sets `Evidence.checked`.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product
from typing import Literal

from wikifact.domain import evidence, limits, rewrites
from wikifact.domain.claim import Claim
from wikifact.domain.evidence import Evidence, other_package, other_repo, same_document, same_file
from wikifact.domain.facts import Fact, Reference, Version
from wikifact.domain.fields import same_words
from wikifact.domain.masks import hides_a_value
from wikifact.text import wording
from wikifact.text.terms import content_words, terms

# One claim retires at most this many facts. Further ones that it contradicts are asked about.
MAX_RETIRED = 3
# The mark of a claim that its evidence shows, and that only a relation question holds back.
HELD = "unverified: it may conflict with a fact"
# As earlier releases stored it.
_HELD_BEFORE = "unverified: it conflicts with a fact"
_UNSURE = "the judge could not tell whether both can be true"
_OUTPUT_WAITS = "waiting: seen only on"
_NEARLY_ALL = 0.6
# Scores of support. A judge that could not read the claim at all gives the second.
_PLAUSIBLE, _NO_READING = 0.25, 0.5
_ASSIGNED = re.compile(r"""(?<![\w-])([A-Za-z_][\w-]*+)["']? *+[:=]""")

Agreement = Literal["repeat", "refine", "covered"]
Edit = Literal["of the source", "of an accepted value"]
# Who says that the claim and the fact cannot both hold.
Basis = Literal["source", "submitter", "sure judge", "unsure judge"]


@dataclass(frozen=True)
class Decision:
    # ask: both stay as they are, and a question opens. hold: so too, and the claim is unverified.
    action: Literal["replace", "ask", "hold", "outdated"]
    why: str = ""


def on_conflict(claim: Claim, fact: Fact, basis: Basis, defaults: Collection[str]) -> Decision:
    """Rules 1, 2 and 5: what a supported claim does to a fact that it may contradict."""
    named = fact is claim.corrects or fact is claim.retracts
    # Code cuts an ingested quote from its document, so a mere possibility does not mark it.
    spared = claim.stands or (claim.ingested and basis == "unsure judge")
    meanwhile: Literal["ask", "hold"] = "ask" if spared else "hold"
    if not named and is_from_another_package(claim.evidence, fact):
        # No look ever exposes a quote from a file that does not exist, so it must not get by here.
        return Decision(meanwhile if fact.stands else "ask", "they cite different packages")
    age = too_old(claim, fact)
    if age and not (claim.ingested and _only_documents_against_code(claim, fact)):
        return Decision("hold", _UNSURE) if basis == "unsure judge" else Decision("outdated", age)
    if bar := barred(claim, fact, defaults):
        # Where nobody has said that it replaces the fact, a rule against that explains nothing.
        why = _UNSURE if basis == "unsure judge" else bar
        return Decision("hold" if is_unmerged(claim, defaults) else meanwhile, why)
    # An ingest names the fact that a statement was edited from, which is nobody's answer.
    if fact.stands and not (basis == "submitter" and claim.stands and not claim.ingested):
        return Decision(meanwhile, "they may conflict, and the fact's quote still stands")
    if basis == "unsure judge":
        return Decision("ask", _UNSURE)
    quoted = {reference.quote for reference in fact.references}
    if not named and claim.evidence and all(piece.quote in quoted for piece in claim.evidence):
        return Decision("ask", "both rest on the same quote")
    return Decision("replace")


def on_agreement(
    claim: Claim, fact: Fact, agreement: Agreement
) -> Agreement | Literal["both", "ask"]:
    """Rule 6: what is left of a judge's "they agree" once nothing may be swallowed."""
    if same_words(claim.text, fact.text):
        return "repeat"
    # A fact whose source has changed may be the very thing that the claim corrects.
    is_open = "source" in fact.doubts or wording.exchanges_names(claim.text, fact.text)
    if is_open and agreement != "refine" and not wording.is_contained(fact.text, claim.text):
        return "ask"
    if wording.is_contained(fact.text, claim.text):
        added = wording.absent_words(claim.text, fact.text)
        if len(added) > 1 or wording.says_more(claim.text, fact.text):
            agreement = "refine"
    elif agreement != "refine" and wording.says_more(claim.text, fact.text):
        return "both"
    if agreement == "refine":
        if wording.says_more(fact.text, claim.text):
            return "both"
        safe = not fact.stands or (claim.stands and is_spelt_out(fact.text, claim.text))
        return "refine" if safe or (fact is claim.corrects and claim.stands) else "ask"
    # Twin functions and sibling settings read alike. Their quotes show that they are two.
    pairs = list(product(claim.evidence, fact.references))
    elsewhere = fact.stands and claim.stands and not any(evidence.shares_a_line(*p) for p in pairs)
    return "ask" if elsewhere and not wording.is_contained(claim.text, fact.text) else agreement


def differ_by_a_word(one: str, other: str) -> bool:
    """In any language, that word may be "not". A judge that cannot read them must not decide."""
    own = max(len(wording.absent_words(one, other)), len(wording.absent_words(other, one)))
    # In a script with no spaces, a whole sentence is one word.
    return own == 1 and wording.overlap(content_words(one), content_words(other)) >= _NEARLY_ALL


def replaces_through_masks(claim: Claim, fact: Fact, defaults: Collection[str]) -> bool:
    """A masked claim confirms no fact. It may replace one that it names, or that is in doubt."""
    is_due = fact is claim.corrects or bool(fact.doubts)
    return is_due and on_conflict(claim, fact, "submitter", defaults).action == "replace"


def may_absorb(kept: str, duplicate: Fact) -> bool:
    """Rules 1 and 6 for a stored fact, where a judge says that the wording `kept` covers it."""
    if hides_a_value(duplicate.text):
        return False
    if duplicate.stands:
        return is_spelt_out(duplicate.text, kept)
    return not wording.says_more(duplicate.text, kept)


def is_spelt_out(text: str, within: str) -> bool:
    """Its words in a row. To swap two, or to put one between them, may give the opposite."""
    wanted = [held for word in text.split() if (held := content_words(word))]
    given = [set(terms(word)) for word in within.split() if content_words(word)]
    return any(
        all(word <= given[start + offset] for offset, word in enumerate(wanted))
        for start in range(len(given) - len(wanted) + 1)
    )


def on_support(
    verdict: str, sure: bool, score: float, edit: Edit | None
) -> Literal["accept", "hold", "refuse"]:
    """Rule 8. Where the source was edited as the claim says, less than certainty is enough."""
    if verdict == "supported":
        return "accept" if sure or edit else "hold"
    if sure:
        return "refuse"
    # All that is left to doubt is whose setting it is, and an accepted fact has told that.
    plausible = verdict != "refuted" and _PLAUSIBLE <= score < _NO_READING
    return "accept" if edit == "of an accepted value" and plausible else "hold"


def edit_behind(claim: Claim, rewritten: Sequence[Fact]) -> Edit | None:
    """`rewritten` are the facts that rule 2 would replace."""
    accepted = [fact for fact in rewritten if not is_unproven(fact)]
    if any(rewrites.swaps_a_stated_value(claim, fact) for fact in accepted):
        return "of an accepted value"
    if rewritten or (claim.corrects and "source" in claim.corrects.doubts):
        return "of the source"
    return None


def needs_another_reader(claim: Fact, fact: Fact) -> bool:
    """Rule 5: against a standing quote, the submitter's answer counts only with one of its own."""
    return fact.stands and not Claim.restating(claim, []).stands


def is_held(fact: Fact) -> bool:
    return fact.doubts.get("unverified") in (HELD, _HELD_BEFORE)


def is_unproven(fact: Fact) -> bool:
    """Nobody has found that its evidence shows it, and no answer about a relation says so."""
    return "unverified" in fact.doubts and not is_held(fact)


def is_hearsay(fact: Fact) -> bool:
    """It was imported as unverified. Its quote is its own wording, which shows nothing."""
    is_imported = fact.origin.cause == "imported" and not fact.premises
    return is_imported and is_unproven(fact) and all(ref.kind == "url" for ref in fact.evidence[:1])


def retracts_freely(fact: Fact) -> bool:
    """Rule 5: a fact whose own quotes are gone is retracted with no quote."""
    return "source" in fact.doubts and not any(ref.anchored for ref in fact.references)


def too_old(claim: Claim, fact: Fact) -> str | None:
    """A file's quote that stands is of today, whatever date it was given."""
    if claim.stands and all(piece.kind == "file" for piece in claim.evidence):
        return None
    if fact.observed_at is None or claim.observed_at >= fact.observed_at:
        return None
    return (
        f"its evidence ({claim.observed_at:%Y-%m-%d %H:%M}Z) is older than what the wiki holds"
        f" for {fact.id} ({fact.observed_at:%Y-%m-%d %H:%M}Z); check again, and send what you see"
    )


def barred(claim: Claim, fact: Fact, defaults: Collection[str]) -> str | None:
    """Why the claim's kind of evidence can only ask about the fact, if that is so."""
    if not claim.evidence:
        return "an inference cannot replace quoted evidence" if fact.references else None
    if is_unmerged(claim, defaults) and not on_its_branch(claim, fact, defaults):
        return "evidence from a branch or uncommitted work cannot replace a fact"
    if _only_documents_against_code(claim, fact):
        return "a document cannot replace what a file or command showed"
    return None


def is_from_code(fact: Fact) -> bool:
    return any(ref.kind in ("file", "command") for ref in fact.references)


def _only_documents_against_code(claim: Claim, fact: Fact) -> bool:
    return is_from_code(fact) and all(piece.kind == "document" for piece in claim.evidence)


def unmerged(branch: str | None, defaults: Collection[str]) -> str | None:
    branch = (branch or "").removeprefix("refs/heads/").removeprefix("origin/")
    return None if branch in {"", "HEAD", *defaults} else branch


def branch_of(piece: Evidence, defaults: Collection[str]) -> str | None:
    """What a user said, or a page says, does not depend on what was checked out."""
    return None if piece.kind in ("user", "url") else unmerged(piece.branch, defaults)


def is_unmerged(claim: Claim, defaults: Collection[str]) -> bool:
    """One such piece is enough, since it may be the one that shows the claim."""
    return any(branch_of(piece, defaults) for piece in claim.evidence)


def awaited(pieces: Sequence[Evidence], defaults: Collection[str]) -> list[Evidence]:
    """The quotes that have yet to reach the default branch. A command's output never can."""
    return [one for one in pieces if evidence.in_a_file(one) and branch_of(one, defaults)]


def waiting_mark(claim: Claim, defaults: Collection[str]) -> str:
    quotes = awaited(claim.evidence, defaults)
    branch = next(filter(None, (branch_of(piece, defaults) for piece in quotes or claim.evidence)))
    if not quotes:
        return f"{_OUTPUT_WAITS} {branch}"
    return "waiting for a commit" if branch == "uncommitted" else f"waiting for {branch}"


def may_land(fact: Fact, defaults: Collection[str]) -> bool:
    """A look has found every quote that it waited for."""
    has_quotes = fact.waits and not fact.doubts["waiting"].startswith(_OUTPUT_WAITS)
    return has_quotes and not awaited(fact.references, defaults)


def has_lapsed(fact: Fact, at: datetime) -> bool:
    return fact.waits and fact.checked_at < at - timedelta(limits.WAITING_DAYS)


def has_aged(kinds: Collection[str], seen_at: datetime | None, at: datetime) -> bool:
    """Of all that a fact rests on. A file is looked at again, and a user's word does not age."""
    is_old = seen_at is not None and seen_at < at - timedelta(limits.FRESH_DAYS)
    return is_old and set(kinds) <= {"command", "url"}


def on_its_branch(claim: Claim, fact: Fact, defaults: Collection[str]) -> bool:
    """Is the fact itself only from the branch that the claim is from?"""

    def branches(evidence: Sequence[Evidence]) -> set[str | None]:
        return {branch_of(piece, defaults) for piece in evidence}

    own = branches(fact.references)
    return bool(own - {None}) and own <= branches(claim.evidence)


def is_from_another_package(evidence: Sequence[Evidence], fact: Fact) -> bool:
    pairs = list(product(evidence, fact.references))
    if "source" in fact.doubts or any(same_file(*pair) for pair in pairs):
        return False
    return any(other_package(*pair) for pair in pairs)


def in_other_repo(evidence: Sequence[Evidence], fact: Fact) -> bool:
    """A document speaks of its own repository, whatever words it shares with another's."""
    pairs = list(product(evidence, fact.references))
    return bool(pairs) and all(a.kind == "document" and other_repo(a, b) for a, b in pairs)


def apart(evidence: Sequence[Evidence], fact: Fact) -> bool:
    """Nor are two statements of one document weighed against each other: its author meant both."""
    together = any(same_document(*pair) for pair in product(evidence, fact.references))
    return together or in_other_repo(evidence, fact)


def other_setting(claim: Claim, fact: Fact) -> bool:
    """Do the two give values to different keys of one file? Then neither changes the other."""
    if not (wording.numbers(claim.text) and wording.numbers(fact.text)):
        return False
    pairs = [(a, b) for a in claim.evidence for b in fact.references if a.kind == b.kind == "file"]
    keys = [(_keys(a), _keys(b)) for a, b in pairs if a.source == b.source]
    return bool(keys) and all(one and other and one.isdisjoint(other) for one, other in keys)


def _keys(piece: Evidence) -> set[str]:
    return {key.casefold() for key in _ASSIGNED.findall(piece.text)}


def seen_anew(piece: Evidence, spent: Reference, holder: Fact) -> bool:
    """Has this replaced or retracted quote come back, by a look or by the submitter's word?"""
    if piece.checked and spent.state == "replaced":
        return True
    if piece.observed_at and piece.observed_at > spent.observed_at:
        return True
    known = [reference.commit for reference in holder.evidence if reference.commit]
    commit = piece.commit
    return commit is not None and not any(
        commit.startswith(old) or old.startswith(commit) for old in known
    )


def is_invented(fact: Fact) -> bool:
    """All that holds the fact in its present state, true or retracted, came with an invention."""
    state = "against" if fact.status == "retired" else "current"
    grounds = [ref for ref in fact.evidence if ref.state == state]
    if state == "current" and fact.origin.cause == "refined":
        # A refinement keeps the earlier evidence, which does not show its new detail.
        grounds = [ref for ref in grounds if ref.version >= fact.origin.version] or grounds
    return _are_tainted(grounds)


def _are_tainted(grounds: list[Reference]) -> bool:
    """Quotes that came together were judged together: the invented one may be what showed it."""
    tainted = {ref.observed_at for ref in grounds if not ref.anchored}
    return bool(grounds) and all(ref.observed_at in tainted for ref in grounds)


def worth_citing(claim: Claim, fact: Fact) -> list[Evidence]:
    """Their dates tell which quotes came together, so an unchecked claim may not shift them."""
    fixed = {
        (ref.source, ref.quote)
        for ref in fact.references
        if not ref.anchored or (fact.stands and ref.kind == "file")
    }
    return [
        piece
        for piece in claim.evidence
        if claim.stands or (piece.source, piece.quote) not in fixed
    ]


def wording_to_return(fact: Fact) -> Version | None:
    """The wording that the invention displaced, if its own quote has been found since.

    One before that stays gone, though its quote may stand: it was corrected on real evidence.
    """
    for version in reversed(fact.versions):
        own = [
            ref
            for ref in fact.evidence
            if ref.state not in ("against", "undone")
            and fact.versions[ref.version - 1].text == version.text
        ]
        if (fact.status == "retired" or version.text != fact.text) and not _are_tainted(own):
            found = any(ref.checked and ref not in fact.lost for ref in own)
            return version if found else None
    return None
