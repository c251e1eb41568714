"""Sends a file of facts, or another tool's memories, in batches, once all has been checked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from typing import IO

import typer
from pydantic import BaseModel

from wikifact.client import Client
from wikifact.domain import imports, limits
from wikifact.domain.inputs import Import, ImportedFact
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput, WikiFactError
from wikifact.text.json_lines import json_lines
from wikifact.text.markers import inert
from wikifact.text.plurals import counted
from wikifact_cli.memories import Memories, Tool

BATCH_FACTS = 5_000
_BATCH_BYTES = 8 * 1024**2
_INTERRUPTED = 130
_PLACES_SHOWN = 3
_RESUME = "run the same command again, which adds only what is missing"


class Added(BaseModel):
    wiki: str
    # In the order of the file.
    fact_ids: list[str]
    # How many of them no earlier import had brought.
    added: int = 0

    def summary(self) -> str:
        known = len(self.fact_ids) - self.added
        before = f" {known:,} had been imported before." if known else ""
        return f"Imported {counted(self.added, 'fact')} into {self.wiki}.{before}"


class AddedMemories(Added):
    tool: Tool
    skipped: int
    # The places of those, by reason.
    reasons: dict[str, list[str]]

    def summary(self) -> str:
        lines = [f"Read as {self.tool}. {super().summary()}"]
        if self.added:
            lines.append("They are unverified, and replace nothing. `wikifact review` lists them.")
        if self.skipped:
            lines.append(f"Skipped {self.skipped:,}:")
        for reason, places in self.reasons.items():
            shown = ", ".join(places[:_PLACES_SHOWN]) + ", ..." * (len(places) > _PLACES_SHOWN)
            lines.append("  " + inert(f"{len(places):,} {reason}: {shown}"))
        return "\n".join(lines)


@dataclass(slots=True)
class _Line:
    number: int
    size: int
    # The position of the last fact that must travel with this one.
    reach: int


def send_memories(client: Client, wiki: str, found: Memories) -> AddedMemories:
    rows = "\n".join(fact.model_dump_json(exclude_defaults=True) for fact in found.facts.values())
    added = Added(wiki=wiki, fact_ids=[])
    if rows:
        added = send(client, wiki, BytesIO(rows.encode()), by_line=False)
    count = sum(map(len, found.skipped.values()))
    return AddedMemories(**dict(added), tool=found.tool, skipped=count, reasons=found.skipped)


def send(client: Client, wiki: str, file: IO[bytes], by_line: bool = True) -> Added:
    """`by_line` says that the file's line numbers mean something to the user."""
    added = Added(wiki=wiki, fact_ids=[])
    lines: list[_Line] = []
    try:
        lines = _survey(file)
        sizes = list(_batch_sizes(lines))
        file.seek(0)
        facts = (fact for _, fact, _ in _facts(file))
        for size in sizes:
            _send_batch(client, Import(facts=list(islice(facts, size))), added)
    except WikiFactError as error:
        if not added.fact_ids:
            raise
        raise WikiFactError(f"{error}; {_progress(added, lines, by_line)}; {_RESUME}") from None
    except KeyboardInterrupt:
        said = _progress(added, lines, by_line)
        said += ", and a batch that was already sent may still be stored"
        typer.echo(f"wikifact: interrupted; {said if lines else 'nothing was sent'}", err=True)
        typer.echo(f"To go on, {_RESUME}.", err=True)
        raise typer.Exit(_INTERRUPTED) from None
    return added


def _send_batch(client: Client, batch: Import, added: Added) -> None:
    request = client.import_facts(added.wiki, batch, math.inf)
    if request.outcome == "rejected" or request.status != "done":
        raise WikiFactError(f"{request.id} did not go through: {request.reason}")
    added.fact_ids += request.fact_ids
    counts = (entry.answer["added"] for entry in request.trace if entry.step == imports.STEP)
    added.added += sum(count for count in counts if isinstance(count, int))


def _progress(added: Added, lines: list[_Line], by_line: bool) -> str:
    done = len(added.fact_ids)
    partly = by_line and 0 < done < len(lines)
    place = f", those before line {lines[done].number:,}," if partly else ""
    verb = "was" if 1 in (done, len(lines)) else "were"
    return f"{done:,} of {counted(len(lines), 'fact')}{place} {verb} imported"


def _facts(file: IO[bytes]) -> Iterator[tuple[int, ImportedFact, int]]:
    for number, row, size in json_lines(file):
        try:
            yield number, build(ImportedFact, row), size
        except InvalidInput as error:
            raise InvalidInput(f"line {number:,}: {error}") from None


def _survey(file: IO[bytes]) -> list[_Line]:
    lines: list[_Line] = []
    positions: dict[str, int] = {}
    links: list[tuple[int, str]] = []
    for position, (number, fact, size) in enumerate(_facts(file)):
        lines.append(_Line(number, size, position))
        if fact.key and (first := positions.setdefault(fact.key, position)) != position:
            raise InvalidInput(f"line {number:,} repeats the key of line {lines[first].number:,}")
        links += [(position, key) for key in fact.rests_on]
    if not lines:
        raise InvalidInput("the file is empty")
    for position, key in links:
        if positions.get(key, position) == position:
            number = lines[position].number
            raise InvalidInput(f"line {number:,} rests on {key!r}, which is no other fact's key")
        earlier, later = sorted((position, positions[key]))
        lines[earlier].reach = max(lines[earlier].reach, later)
    return lines


def _batch_sizes(lines: list[_Line]) -> Iterator[int]:
    """A key means something only within one batch, so no batch ends between linked facts."""
    count = size = reach = 0
    for position, line in enumerate(lines):
        count, size, reach = count + 1, size + line.size, max(reach, line.reach)
        if count > limits.IMPORT_FACTS or size > limits.BULK_BODY_BYTES:
            raise InvalidInput(
                f"the facts up to line {line.number:,} are tied together by rests_on, and pass the"
                f" limit of {limits.IMPORT_FACTS:,} facts or {limits.BULK_BODY_BYTES // 1024**2}"
                " MiB for one batch; put facts nearer to their premises"
            )
        full = count >= BATCH_FACTS or size >= _BATCH_BYTES or position == len(lines) - 1
        if full and reach == position:
            yield count
            count = size = 0
