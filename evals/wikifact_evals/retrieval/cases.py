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


def public(folder: Path) -> dict[str, Cases]:
    """The sets that the folder holds. Of LoCoMo's conversations every second one is for tuning."""
    corpus, asked = (_rows(folder / f"retrieval_{name}.jsonl") for name in ("corpus", "queries"))
    found = {}
    for name in ("LoCoMo", "SciFact"):
        facts, queries = (
            [row for row in rows if row.get("source") == name.lower()] for rows in (corpus, asked)
        )
        tuned = sorted({fact["group"] for fact in facts})[1::2] if name == "LoCoMo" else []
        for row in queries:
            row |= {"kind": name, "part": "tune" if row["group"] in tuned else "test"}
        if facts and queries:
            found[name] = _cases(facts, queries)
    if not found:
        raise InvalidInput(f"{folder} holds no rows whose source is locomo or scifact")
    return found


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
