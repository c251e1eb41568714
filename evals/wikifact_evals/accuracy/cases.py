"""Reads the project's model-labelled cases, and other people's data in place."""

import json
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from wikifact.domain.evidence import Evidence
from wikifact.errors import InvalidInput

Row = dict[str, Any]
Part = Literal["heldout", "tune", "none"]
_OWN = Path(__file__).parent.parent / "cases"
# MQuAKE's properties that can hold several values at once, so that a new one replaces nothing.
MANY_VALUED = {"P27", "P40", "P69", "P106", "P108", "P112", "P136", "P175", "P800"}


@dataclass(frozen=True)
class Cases:
    part: Part = "heldout"
    data: Path | None = None
    # The most rows from each source, drawn with a fixed seed.
    limit: int | None = None
    sources: tuple[str, ...] = ()

    def rows(self, kind: str) -> list[Row]:
        if self.data and not self.data.is_dir():
            raise InvalidInput(f"--data must be a folder of .jsonl files, and {self.data} is none")
        files = sorted((_OWN / self.part).glob(f"{kind}-*.jsonl"))
        files += sorted(self.data.rglob(f"{kind}.jsonl")) if self.data else []
        by_source = defaultdict(list)
        for row in (row for file in files for row in _read(file)):
            wanted = not self.sources or row["source"] in self.sources
            if wanted and row.get("relation") not in MANY_VALUED:
                by_source[row["source"]].append(row)
        return [row for rows in by_source.values() for row in self._sample(rows)]

    def _sample(self, rows: list[Row]) -> list[Row]:
        if self.limit is None or len(rows) <= self.limit:
            return rows
        return random.Random(0).sample(rows, self.limit)


def _read(file: Path) -> list[Row]:
    rows = []
    for number, line in enumerate(file.read_text(encoding="utf-8-sig").split("\n"), 1):
        if line.strip():
            try:
                rows.append({"source": file.stem, "id": f"line-{number}", **json.loads(line)})
            except (ValueError, TypeError) as error:
                raise InvalidInput(f"{file}:{number} is not a JSON object: {error}") from None
    return rows


def evidence_of(row: Row) -> list[Evidence]:
    """Public sets give a passage and its title, where the project's give a reference."""
    if not isinstance(given := row["evidence"], str):
        return [Evidence(**piece) for piece in (given if isinstance(given, list) else [given])]
    title = row.get("title")
    text = f"{title}: {row['evidence']}" if title else row["evidence"]
    return [Evidence(kind="document", ref=title or "passage", text=text)]
