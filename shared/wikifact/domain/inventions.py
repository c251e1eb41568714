"""Rule 4: a quote that was never in its file undoes its work."""

from wikifact.domain.claim import Claim
from wikifact.domain.evidence import Evidence
from wikifact.domain.facts import Fact, Reference, Version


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
