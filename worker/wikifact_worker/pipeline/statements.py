"""Finds a document's statements, and what became of those that it had before."""

import re
from collections.abc import Sequence
from typing import TypeVar

from wikifact.documents import extract
from wikifact.domain import limits
from wikifact.domain.documents import Document, Statement
from wikifact.domain.text import one_line
from wikifact.domain.wording import overlap
from wikifact.search.terms import terms
from wikifact_worker.judges.questions import ListClaims
from wikifact_worker.pipeline.case import Case

STEP = "ingest"
_SAME_STATEMENT = 0.5
S = TypeVar("S", bound=Statement)


def listed_by_model(
    case: Case, document: Document, earlier: Sequence[Statement]
) -> list[Statement] | None:
    """None if the model gave no usable list."""
    answer = case.ask(STEP, ListClaims(document.name, document.text))
    if not answer.sure:
        return None
    listed = located(document, answer.claims)
    if len(listed) < len(answer.claims):
        case.note(STEP, quotes_not_in_the_document=len(answer.claims) - len(listed))
    if answer.claims and not listed:
        return None
    # A model words the same lines differently each time; lines that are still there stay as is.
    standing = located(document, [(old.claim, old.quote) for old in earlier])
    quoted = {statement.quote for statement in standing}
    return standing + [statement for statement in listed if statement.quote not in quoted]


def located(document: Document, claims: Sequence[tuple[str, str]]) -> list[Statement]:
    """The claims whose quotes are in the document, white space aside, and not inside a word."""
    found = []
    for claim, quote in claims:
        words = r"\s+".join(map(re.escape, quote.split()))
        whole = rf"{words}(?!(?<=[0-9A-Za-z])[0-9A-Za-z]|(?<=\d)\.\d)"
        if words and (match := re.search(whole, document.text)):
            line = document.text.count("\n", 0, match.start()) + 1
            found.append(Statement(one_line(claim), match.group(), line))
    return found


def by_structure(document: Document) -> list[Statement]:
    return extract(document.name, document.text, document.repo)


def usable(statements: list[Statement]) -> dict[str, Statement]:
    """By claim, in order, the first of each."""
    first: dict[str, Statement] = {}
    for statement in statements:
        fits = len(statement.quote) <= limits.QUOTE_CHARS
        if fits and 0 < len(statement.claim) <= limits.CLAIM_CHARS:
            first.setdefault(statement.claim, statement)
    return first


def pair_edits(gone: Sequence[S], new: Sequence[Statement]) -> dict[Statement, S]:
    """Which new statement is an edit of which old one, the most alike first."""

    def words(statement: Statement) -> tuple[set[str], set[str]]:
        return set(terms(statement.quote)), set(terms(statement.claim))

    old_words = [words(statement) for statement in gone]
    alike = []
    for n, (quote, claim) in enumerate(map(words, new)):
        for o, (old_quote, old_claim) in enumerate(old_words):
            likeness = (overlap(quote, old_quote), overlap(claim, old_claim))
            if min(likeness) >= _SAME_STATEMENT:
                alike.append((-sum(likeness), n, o))
    pairs: dict[Statement, S] = {}
    taken = set()
    for _, n, o in sorted(alike):
        if new[n] not in pairs and o not in taken:
            pairs[new[n]] = gone[o]
            taken.add(o)
    return pairs
