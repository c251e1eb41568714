"""Code's checks on text that a judge wrote. Each returns the problem, or None."""

import re
from collections.abc import Iterable

from wikifact.domain import limits
from wikifact.domain.wording import numbers
from wikifact.search.terms import content_words, terms

_NAME = re.compile(r"\w+(?:[_./:]\w+)+|(?<=\s)[A-Z]\w+")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without)\b|n['’]t\b", re.IGNORECASE)


def draft_problem(draft: str, claim: str, existing: str, quotes: Iterable[str]) -> str | None:
    if problem := _text_problem(draft, [claim, *quotes], subject_from=existing):
        return f"the draft {problem}"
    if numbers(claim) - numbers(draft):
        return "the draft drops a value of the claim"
    if bool(_NEGATION.search(claim)) != bool(_NEGATION.search(draft)):
        return "the draft adds or drops a negation"
    # A translation fails these, with no need to know the language.
    if _share(content_words(claim), draft) < 0.75:
        return "the draft does not keep the claim's words"
    if _share(content_words(draft), f"{claim} {existing}") < 0.85:
        return "the draft brings words of its own"
    return None


def _text_problem(text: str, sources: list[str], subject_from: str = "") -> str | None:
    if not 0 < len(text) <= limits.CLAIM_CHARS:
        return "is empty or too long"
    allowed = " ".join(sources)
    if numbers(text) - numbers(allowed):
        return "adds a number"
    named = f"{allowed} {subject_from}".casefold()
    if any(name.casefold() not in named for name in _NAME.findall(text)):
        return "adds a name"
    return None


def _share(words: set[str], text: str) -> float:
    return len(words & set(terms(text))) / len(words) if words else 0
