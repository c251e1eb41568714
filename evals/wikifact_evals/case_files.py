"""Reads the project's model-labelled cases or other people's data, as rows and as questions."""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal, TypeVar

from wikifact.domain.evidence import Evidence
from wikifact.domain.inputs import Submission
from wikifact.errors import InvalidInput
from wikifact.text.decoding import decode
from wikifact_worker.judges.questions import PremiseChange, StillFollows, Support

Row = dict[str, Any]
Part = Literal["heldout", "tune", "none"]
T = TypeVar("T")

_SHIPPED = Path(__file__).parent / "cases"
# The tuning cases lie beside the package, so the wheel lacks them.
_CHECKOUT = Path(__file__).parents[1] / "cases"
# MQuAKE's properties that can hold several values at once, so that a new one replaces nothing.
MANY_VALUED = {"P27", "P40", "P69", "P106", "P108", "P112", "P136", "P175", "P800"}


@dataclass(frozen=True)
class Cases:
    part: Part = "heldout"
    data: Path | None = None
    limit: int | None = None
    sources: tuple[str, ...] = ()

    def rows(self, kind: str) -> list[Row]:
        rows = [
            row
            for file in find_files(kind, self.part, self.data, f"**/{kind}.jsonl")
            for row in read_rows(file)
            if row.get("relation") not in MANY_VALUED
        ]
        return sample(rows, itemgetter("source"), self.sources, self.limit)


def has_tuning_cases() -> bool:
    return (_CHECKOUT / "tune").is_dir()


def find_files(
    kind: str, part: Part, data: Path | None = None, pattern: str = "", folder: str = ""
) -> list[Path]:
    """The project's files of this kind, and then those in `data` that match the pattern."""
    if data and not data.is_dir():
        raise InvalidInput(f"--data must be a folder of .jsonl files, and {data} is none")
    if part == "tune" and not has_tuning_cases():
        raise InvalidInput(
            "The tuning cases are only in a checkout of WikiFact. Run this there,"
            " or use --part heldout, or your own cases with --part none --data."
        )
    own = (_CHECKOUT if part == "tune" else _SHIPPED) / folder / part
    return sorted(own.glob(f"{kind}-*.jsonl")) + (sorted(data.glob(pattern)) if data else [])


def read_lines(file: Path) -> Iterator[tuple[int, Row]]:
    """Each object of a JSON Lines file, with the number of its line."""
    try:
        text = decode(file.read_bytes())
    except OSError as error:
        raise InvalidInput(f"cannot read {file}: {error.strerror}") from None
    except InvalidInput as error:
        raise InvalidInput(f"{file} {error}") from None
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield number, {**json.loads(line)}
            except (ValueError, TypeError) as error:
                raise InvalidInput(f"{file}:{number} is not a JSON object: {error}") from None


def read_rows(file: Path) -> list[Row]:
    """A row that names no source or id is named for its file and line."""
    return [{"source": file.stem, "id": f"line-{n}", **row} for n, row in read_lines(file)]


def sample(
    cases: Iterable[T], source_of: Callable[[T], str], only: Collection[str], limit: int | None
) -> list[T]:
    """At most `limit` cases from each source, drawn with a fixed seed."""
    by_source = defaultdict(list)
    for case in cases:
        if not only or source_of(case) in only:
            by_source[source_of(case)].append(case)
    return [
        case
        for own in by_source.values()
        for case in (random.Random(0).sample(own, limit) if limit and len(own) > limit else own)
    ]


def evidence_of(row: Row) -> list[Evidence]:
    """Public sets give a passage and its title, where the project's give a reference."""
    if not isinstance(given := row["evidence"], str):
        return [Evidence(**piece) for piece in (given if isinstance(given, list) else [given])]
    title = row.get("title")
    text = f"{title}: {row['evidence']}" if title else row["evidence"]
    return [Evidence(kind="document", ref=title or "passage", text=text)]


def support_question(row: Row) -> Support:
    return Support(row["claim"], tuple(evidence_of(row)))


def stated(text: str, corrects: str | None = None) -> Submission:
    """A claim whose evidence is that a user said it."""
    said = Evidence(kind="user", ref="chat", text=text)
    return Submission(claim=text, evidence=[said], corrects=corrects)


def dependent_question(cascade: Row, fact: Row, fallen: set[str]) -> StillFollows | None:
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
