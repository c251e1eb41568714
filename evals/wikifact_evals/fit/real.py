"""The tuning cases about real code, with their quotes cut from the pinned releases."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from wikifact_evals.fit.drills import Case
from wikifact_evals.real.cases import RealCases
from wikifact_evals.real.sources import Reference, Sources
from wikifact_worker.judges.local.checks.pairs import overlap

_TUNE = RealCases("tune")
REAL, IN_CHECKOUT, FROM_PAIRS = "real", "real, in a checkout", "real, from pairs"
TYPESCRIPT, NEIGHBOURS = "real, TypeScript", "real, loose neighbours"
# With more words in common than this, two claims may say the same.
_LOOSE = 0.35


def real_relation_cases() -> Iterator[Case]:
    for case in _TUNE.relation():
        texts = {"existing": case.existing, "incoming": case.incoming}
        yield {"set": REAL, "source": case.package, "label": case.label, **texts}


def real_neighbour_cases() -> Iterator[Case]:
    """True claims about other places of one release, as they meet in a full wiki.

    Long claims with no subject in common look like rivals to a head that has met none.
    """
    true = [(row.claim, row.quote) for row in _TUNE.support() if row.label == "supported"]
    true += [(row.incoming, row.incoming_quote) for row in _TUNE.relation()]
    for place, (claim, quotes) in enumerate(true):
        nearness = {
            other: overlap(claim, other)
            for other, theirs in true
            if theirs[0].release == quotes[0].release and not _share_a_place(quotes, theirs)
        }
        nearest = sorted(nearness, key=lambda other: -nearness[other])
        loose = [other for other in nearest if nearness[other] <= _LOOSE]
        for other in loose[place % 6 : place % 6 + 1]:
            texts = {"existing": other, "incoming": claim, "label": "unrelated"}
            yield {"set": NEIGHBOURS, "source": quotes[0].release.name, **texts}


def _share_a_place(some: list[Reference], others: list[Reference]) -> bool:
    return any(
        one.path == other.path and one.start <= other.end and other.start <= one.end
        for one in some
        for other in others
    )


def real_support_cases(sources: Sources) -> Iterator[Case]:
    """Each case bare, as plain HTTP sends it, and under the headers that a checkout adds.

    A related pair gives more: each claim is shown by its own quote, and a claim that a release
    made false is not shown by its rival's.
    """

    def case(kind: str, source: str, claim: str, quotes: list[Reference], label: str) -> Case:
        evidence = [
            sources.evidence(quote).model_dump()
            | {"context": _context(sources, quote) if kind == IN_CHECKOUT else None}
            for quote in quotes
        ]
        told = {"claim": claim, "evidence": evidence, "label": label}
        # Each claim is met twice.
        return {"set": kind, "source": source, "weight": 0.6, **told}

    for row in _TUNE.support():
        # Repositories are TypeScript, which a checkout sends without headers too.
        for kind in (TYPESCRIPT,) if row.quote[0].repository else (REAL, IN_CHECKOUT):
            yield case(kind, row.package, row.claim, row.quote, row.label)
    for pair in _TUNE.relation():
        yield case(FROM_PAIRS, pair.package, pair.incoming, pair.incoming_quote, "supported")
        if pair.label == "contradict":
            yield case(FROM_PAIRS, pair.package, pair.existing, pair.existing_quote, "supported")
            yield case(FROM_PAIRS, pair.package, pair.existing, pair.incoming_quote, "refuted")
            yield case(FROM_PAIRS, pair.package, pair.incoming, pair.existing_quote, "refuted")


def _context(sources: Sources, quote: Reference) -> str | None:
    """The first line of each Python definition that opens above the quote and holds it."""
    if not quote.path.endswith(".py"):
        return None
    text = sources.file_text(quote)
    lines = text.split("\n")
    above = [line for line, last in _definitions(text) if line < quote.start and quote.end <= last]
    return "\n".join(lines[line - 1] for line in above) or None


@lru_cache(maxsize=64)
def _definitions(text: str) -> list[tuple[int, int]]:
    kinds = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    found = (node for node in ast.walk(ast.parse(text)) if isinstance(node, kinds))
    return sorted((node.lineno, node.end_lineno or node.lineno) for node in found)
