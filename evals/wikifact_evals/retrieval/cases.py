"""Facts, and queries labelled with the facts that answer them."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from wikifact.errors import InvalidInput

_OWN = Path(__file__).parent / "cases"
SMALL_WIKI = 5
Part = Literal["tune", "test"]


class Query(BaseModel):
    # The wiki that it searches.
    group: str
    part: Part
    kind: str
    query: str
    relevant: list[str]


class Pair(BaseModel):
    part: Part
    first: str
    second: str
    same: bool


@dataclass(frozen=True)
class Cases:
    # For each wiki, its facts' texts by id.
    wikis: dict[str, dict[str, str]]
    queries: list[Query]

    def part(self, part: Part) -> list[Query]:
        return [query for query in self.queries if query.part == part]


def own() -> dict[str, Cases]:
    """The same queries in two sizes of wiki, since keyword weights depend on the size."""
    facts, queries = _rows(_OWN / "facts.jsonl"), _rows(_OWN / "queries.jsonl")
    homes = {fact["id"]: f"small-{n // SMALL_WIKI}" for n, fact in enumerate(facts)}
    return {
        "whole": _cases(facts, queries),
        "small": _cases(
            [fact | {"group": homes[fact["id"]]} for fact in facts],
            [query | {"group": homes[query["near"]]} for query in queries],
        ),
    }


def locomo(folder: Path) -> Cases:
    """Every second conversation, in order of name, is for tuning."""
    facts, queries = (
        [row for row in _rows(folder / f"retrieval_{name}.jsonl") if row.get("source") == "locomo"]
        for name in ("corpus", "queries")
    )
    if not (facts and queries):
        raise InvalidInput(f"{folder} holds no rows whose source is locomo")
    tuned = sorted({fact["group"] for fact in facts})[1::2]
    parts = [{"part": "tune" if row["group"] in tuned else "test"} for row in queries]
    return _cases(
        facts, [row | part | {"kind": "locomo"} for row, part in zip(queries, parts, strict=True)]
    )


def pairs(part: Part) -> list[Pair]:
    return [Pair(**row) for row in _rows(_OWN / "rewordings.jsonl") if row["part"] == part]


def _cases(facts: list[dict[str, Any]], queries: list[dict[str, Any]]) -> Cases:
    wikis: dict[str, dict[str, str]] = defaultdict(dict)
    for fact in facts:
        wikis[fact["group"]][fact["id"]] = fact["text"]
    return Cases(dict(wikis), [Query(**query) for query in queries])


def _rows(file: Path) -> list[dict[str, Any]]:
    try:
        with file.open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines if line.strip()]
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot read {file} as JSON lines: {error}") from error
