"""The cases that the heads are fitted on. The held-out cases are never read here."""

import ast
import random
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, product
from pathlib import Path

from evals.fit.templates import (
    config_templates,
    relation_templates,
    support_templates,
)
from wikifact_evals.case_files import MANY_VALUED, Row, find_files, read_rows
from wikifact_evals.real.cases import RealCases
from wikifact_evals.real.sources import Reference, Sources
from wikifact_worker.judges.local.checks.pairs import overlap

_NEIGHBOURS_A_RELATION = 6
_MAY_BE_THE_SAME = 0.6

_REAL_CLAIMS, _PLAIN_CLAIMS = 600, 400

# They need no source but the project's own cases.
TIME_HEADS = ("times", "events")

_REAL_CASES = RealCases("tune")
REAL, IN_CHECKOUT, FROM_PAIRS = "real", "real, in a checkout", "real, from pairs"
TYPESCRIPT, NEIGHBOURS = "real, TypeScript", "real, loose neighbours"
# With more words in common than this, two claims may say the same.
_LOOSE = 0.35


def all_cases(sources: Sources, updates: Path | None) -> dict[str, list[Row]]:
    """The cases of each head."""
    pairs = [*tuning_cases("relation"), *real_relation_cases()]
    made = [*support_templates(), *config_templates()]
    public = mquake_cases(updates) if updates else ()
    return {
        "support": [*tuning_cases("support"), *real_support_cases(sources), *made],
        "relation": [
            *pairs,
            *neighbour_cases(pairs),
            *real_neighbour_cases(),
            *relation_templates(),
            *public,
        ],
        "dependents": tuning_cases("cascade"),
        "kinds": list(kind_cases()),
        **{name: tuning_cases(name) for name in TIME_HEADS},
    }


def tuning_cases(kind: str) -> list[Row]:
    return [case for file in find_files(kind, "tune") for case in read_rows(file)]


def mquake_cases(updates: Path) -> Iterator[Row]:
    """Each update as a contradiction, and its neighbours on other subjects as unrelated.

    Subjects fall into two sources, so that each half is scored by a head that saw only the other.
    """
    by_relation: dict[tuple[str, str], list[Row]] = defaultdict(list)
    by_subject: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in read_rows(updates):
        if row["relation"] not in MANY_VALUED:
            source = f"mquake-{zlib.crc32(row['group'].encode()) % 2 + 1}"
            by_relation[source, row["relation"]].append(row)
            by_subject[source, row["group"]].append(row)
            yield _pair(source, row["old"], row["new"], "contradict")
    for (source, _), rows in by_relation.items():
        for place, (one, other) in enumerate(pairwise(rows[: _NEIGHBOURS_A_RELATION + 1])):
            if one["group"] != other["group"]:
                same_value = other["old"].replace(other["old_answer"], one["old_answer"])
                incoming = other["new"] if place % 2 else same_value
                yield _pair(source, one["old"], incoming, "unrelated")
    for (source, _), rows in by_subject.items():
        for one, other in pairwise(rows):
            if one["relation"] != other["relation"]:
                yield _pair(source, one["old"], other["new"], "unrelated")


def neighbour_cases(relations: list[Row]) -> Iterator[Row]:
    """Facts of different compatible pairs that share some words, as they meet in a full wiki.

    Written pairs are all close, so without these the head takes a loose neighbour for a rival.
    """
    compatible = [case for case in relations if case["label"] == "unrelated"]
    for place, case in enumerate(compatible):
        fact = case["incoming" if place % 2 else "existing"]
        nearness = {
            other[side]: overlap(fact, other[side])
            for other in compatible
            for side in ("existing", "incoming")
            if other["source"] == case["source"] and other is not case
        }
        loose = [text for text in nearness if nearness[text] <= _MAY_BE_THE_SAME]
        nearest = sorted(loose, key=lambda text: -nearness[text])
        for text in nearest[place % 3 : place % 3 + 1]:
            yield _pair(case["source"], text, fact, "unrelated") | {"set": "loose neighbours"}


def _pair(source: str, existing: str, incoming: str, label: str) -> Row:
    return {"source": source, "existing": existing, "incoming": incoming, "label": label}


def cascade_support_cases(cascade: Row) -> Iterator[Row]:
    """The replaced fact and its change: each is shown by its own quote, and not by the other's."""
    old = next(fact for fact in cascade["facts"] if fact["key"] == cascade["replaced"])
    pairs = [
        (old["text"], old["evidence"]),
        (cascade["change"]["claim"], cascade["change"]["evidence"]),
    ]
    for (claim, own), (_, evidence) in product(pairs, pairs):
        label = "supported" if evidence is own else "refuted"
        yield {"source": cascade["source"], "claim": claim, "evidence": evidence, "label": label}


def cascade_relation_cases(cascade: Row) -> Iterator[Row]:
    """The change contradicts the fact that it replaces, and none of the other quoted facts."""
    for fact in cascade["facts"]:
        if not fact["rests_on"]:
            label = "contradict" if fact["key"] == cascade["replaced"] else "unrelated"
            yield _pair(cascade["source"], fact["text"], cascade["change"]["claim"], label)


def kind_cases() -> Iterator[Row]:
    """Claims that were written for the other questions are all stated as facts."""
    for row in tuning_cases("claims"):
        label = "fact" if row["label"] == "compound" else row["label"]
        yield {"source": f"claims-{row['source']}", "text": row["text"], "label": label}
    chance, real = random.Random(0), RealCases("tune")
    about_code = [(case.package, case.claim) for case in real.support()]
    about_code += [(case.package, case.incoming) for case in real.relation()]
    plain = [(row["source"], row["incoming"]) for row in tuning_cases("relation")]
    plain += [(row["source"], row["claim"]) for row in tuning_cases("support")]
    for source, text in chance.sample(about_code, _REAL_CLAIMS) + chance.sample(
        plain, _PLAIN_CLAIMS
    ):
        yield {"source": source, "text": text, "label": "fact"}


def real_relation_cases() -> Iterator[Row]:
    for case in _REAL_CASES.relation():
        texts = {"existing": case.existing, "incoming": case.incoming}
        yield {"set": REAL, "source": case.package, "label": case.label, **texts}


def real_neighbour_cases() -> Iterator[Row]:
    """True claims about other places of one release, as they meet in a full wiki.

    Long claims with no subject in common look like rivals to a head that has met none.
    """
    true = [(row.claim, row.quote) for row in _REAL_CASES.support() if row.label == "supported"]
    true += [(row.incoming, row.incoming_quote) for row in _REAL_CASES.relation()]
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


def real_support_cases(sources: Sources) -> Iterator[Row]:
    """Each case bare, as plain HTTP sends it, and under the headers that a checkout adds.

    A related pair gives more: each claim is shown by its own quote, and a claim that a release
    made false is not shown by its rival's.
    """

    def case(kind: str, source: str, claim: str, quotes: list[Reference], label: str) -> Row:
        evidence = [
            sources.evidence(quote).model_dump()
            | {"context": _context(sources, quote) if kind == IN_CHECKOUT else None}
            for quote in quotes
        ]
        told = {"claim": claim, "evidence": evidence, "label": label}
        # Each claim is met twice.
        return {"set": kind, "source": source, "weight": 0.6, **told}

    for row in _REAL_CASES.support():
        # Repositories are TypeScript, which a checkout sends without headers too.
        for kind in (TYPESCRIPT,) if row.quote[0].repository else (REAL, IN_CHECKOUT):
            yield case(kind, row.package, row.claim, row.quote, row.label)
    for pair in _REAL_CASES.relation():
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
