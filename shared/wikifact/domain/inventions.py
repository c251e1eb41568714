"""Rule 4: a quote that was never in its file undoes its work."""

from wikifact.domain.facts import Fact, Version


def is_invented(fact: Fact) -> bool:
    """All that holds the fact in its present state, true or retracted, is invented."""
    state = "against" if fact.status == "retired" else "current"
    grounds = [ref for ref in fact.evidence if ref.state == state]
    if state == "current" and fact.origin.cause == "refined":
        # A refinement keeps the earlier evidence, which does not show its new detail.
        grounds = [ref for ref in grounds if ref.version >= fact.origin.version]
    return bool(grounds) and not any(ref.anchored for ref in grounds)


def wording_to_return(fact: Fact) -> Version | None:
    """The last wording that was replaced or retracted, and whose own quote has been found since."""
    retired = fact.status == "retired"
    found = [
        ref.version
        for ref in fact.evidence
        if ref.checked
        and ref.state in ("replaced", "retracted", "current")
        and (retired or fact.versions[ref.version - 1].text != fact.text)
    ]
    return fact.versions[max(found) - 1] if found else None
