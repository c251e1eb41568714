"""The cases that the heads are fitted on. The held-out cases are never read here."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path

from wikifact.domain.evidence import Evidence
from wikifact_evals.accuracy.cases import MANY_VALUED
from wikifact_evals.fit.drills import Case
from wikifact_worker.judges.local.checks.pairs import overlap
from wikifact_worker.judges.questions import PremiseChange, StillFollows, Support

_TUNE = Path(__file__).parents[1] / "cases" / "tune"
_NEIGHBOURS_A_RELATION = 6
_MAY_BE_THE_SAME = 0.6


def tuning_cases(kind: str) -> list[Case]:
    return [case for path in sorted(_TUNE.glob(f"{kind}-*.jsonl")) for case in _read(path)]


def _read(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def support_question(case: Case) -> Support:
    quotes = case["evidence"] if isinstance(case["evidence"], list) else [case["evidence"]]
    return Support(case["claim"], tuple(Evidence(**quote) for quote in quotes))


def mquake_cases(updates: Path) -> Iterator[Case]:
    """Each update as a contradiction, and its neighbours on other subjects as unrelated.

    Subjects fall into two sources, so that each half is scored by a head that saw only the other.
    """
    by_relation: dict[tuple[str, str], list[Case]] = defaultdict(list)
    by_subject: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for row in _read(updates):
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


def neighbour_cases(relations: list[Case]) -> Iterator[Case]:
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


def _pair(source: str, existing: str, incoming: str, label: str) -> Case:
    return {"source": source, "existing": existing, "incoming": incoming, "label": label}


def cascade_support_cases(cascade: Case) -> Iterator[Case]:
    """The replaced fact and its change: each is shown by its own quote, and not by the other's."""
    old = next(fact for fact in cascade["facts"] if fact["key"] == cascade["replaced"])
    pairs = [
        (old["text"], old["evidence"]),
        (cascade["change"]["claim"], cascade["change"]["evidence"]),
    ]
    for (claim, own), (_, evidence) in product(pairs, pairs):
        label = "supported" if evidence is own else "refuted"
        yield {"source": cascade["source"], "claim": claim, "evidence": evidence, "label": label}


def cascade_relation_cases(cascade: Case) -> Iterator[Case]:
    """The change contradicts the fact that it replaces, and none of the other quoted facts."""
    for fact in cascade["facts"]:
        if not fact["rests_on"]:
            label = "contradict" if fact["key"] == cascade["replaced"] else "unrelated"
            yield _pair(cascade["source"], fact["text"], cascade["change"]["claim"], label)


def dependent_question(cascade: Case, fact: Case, fallen: set[str]) -> StillFollows | None:
    """What a fact is asked once those facts have fallen, or None if its premises all stand."""
    texts = {one["key"]: one["text"] for one in cascade["facts"]}
    replaced, claim = cascade["replaced"], cascade["change"]["claim"]
    changed = [key for key in fact["rests_on"] if key == replaced or key in fallen]
    if not changed:
        return None
    return StillFollows(
        fact["text"],
        tuple(texts[key] for key in fact["rests_on"] if key not in changed),
        tuple(PremiseChange(texts[key], claim if key == replaced else None) for key in changed),
    )
