"""A correction whose quote changed exactly as its claim did needs no model."""

from wikifact_worker.judges.local.checks import words
from wikifact_worker.judges.local.checks.pairs import swaps
from wikifact_worker.judges.local.checks.quantities import quantities, unshown

# Comparing word by word is quadratic at worst.
_LONGEST_QUOTE = 1_000


def changed_alike(fact: str, fact_quote: str, claim: str, quote: str) -> bool:
    """Do the claim and its quote each differ from an accepted pair in one and the same value?"""
    if max(len(fact_quote), len(quote)) > _LONGEST_QUOTE:
        return False
    stated, quoted = swaps(fact, claim), swaps(fact_quote, quote)
    if len(stated) != 1 or len(quoted) != 1 or _shape(fact_quote) != _shape(quote):
        return False
    return _same_value(stated[0].old, quoted[0].old, fact, fact_quote) and _same_value(
        stated[0].new, quoted[0].new, claim, quote
    )


def _shape(quote: str) -> str:
    """The punctuation, which changes when a line is commented out or an operator is turned."""
    for token in sorted(set(words.tokens(quote)), key=len, reverse=True):
        quote = quote.replace(token, "")
    return "".join(quote.split())


def _same_value(said: list[str], written: list[str], claim: str, quote: str) -> bool:
    value, source = " ".join(said), " ".join(written)
    if numbers := [one for one in quantities(claim) if value and value in one.text]:
        shown = [one for one in quantities(quote, code=True) if source and source in one.text]
        return not unshown(numbers, shown)
    wanted = words.terms(value)
    return bool(wanted) and not quantities(value) and not words.missing(wanted, words.terms(source))
