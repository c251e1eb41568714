"""The archive's format: a header, one line for each row, and a last line that counts them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import IO, Any

from pydantic import AwareDatetime, BaseModel
from pydantic_core import to_json

from wikifact.domain.fields import now
from wikifact.domain.ids import WikiName
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.store import tables
from wikifact.store.database import Connection
from wikifact.store.tables import TABLES, Table, Values
from wikifact.store.wikis import Wiki
from wikifact.text.json_lines import json_lines
from wikifact.text.plurals import counted

FORMAT = "wikifact-archive"
VERSION = 2
_BY_LABEL = {table.label: table for table in TABLES}
_BATCH_ROWS = 1_000
_BATCH_BYTES = 2 * 1024**2


class Header(BaseModel):
    format: str
    version: int
    wiki: WikiName
    created_at: AwareDatetime
    exported_at: AwareDatetime
    wikifact: str


class _End(BaseModel):
    end: dict[str, int]


@dataclass
class Batch:
    table: Table
    first_line: int
    rows: list[Values]
    size: int = 0


def write(db: Connection, wiki: Wiki, file: IO[bytes]) -> None:
    """Call it inside one snapshot."""
    header = Header(
        format=FORMAT,
        version=VERSION,
        wiki=wiki.name,
        created_at=tables.created_at(db, wiki.id),
        exported_at=now(),
        wikifact=version("wikifact"),
    )
    file.write(to_json(header) + b"\n")
    counts: Counter[str] = Counter()
    for table in TABLES:
        for row in tables.read(db, table, wiki.id, table.row.model_fields):
            file.write(f'{{"table":"{table.label}","row":{row}}}\n'.encode())
            counts[table.label] += 1
    file.write(to_json(_End(end=counts)) + b"\n")


class Reader:
    def __init__(self, file: IO[bytes]) -> None:
        self._lines = json_lines(file)
        self.header = _header(next(self._lines, (0, None, 0))[1])
        self.counts: Counter[str] = Counter()

    def batches(self) -> Iterator[Batch]:
        """Checked rows. Only when this ends without an error was the archive whole."""
        batch, number = None, 1
        for number, line, size in self._lines:
            if "end" in line:
                self._check_end(number, line)
                yield from [batch] if batch else []
                return
            table, row = self._row(number, line)
            if batch and (
                batch.table is not table
                or len(batch.rows) >= _BATCH_ROWS
                or batch.size >= _BATCH_BYTES
            ):
                yield batch
                batch = None
            batch = batch or Batch(table, number, [])
            batch.rows.append(row)
            batch.size += size
        raise InvalidInput(f"the archive is cut off: it stops at line {number:,}, before its end")

    def _row(self, number: int, line: dict[str, Any]) -> tuple[Table, Values]:
        table = _BY_LABEL.get(str(line.get("table")))
        if table is None or "row" not in line:
            raise InvalidInput(
                f"line {number:,} is no row of a table that this WikiFact knows{self._origin()}"
            )
        try:
            row = build(table.row, line["row"]).model_dump(mode="json")
        except InvalidInput as error:
            problem = f"line {number:,} ({table.label}): {error}{self._origin()}"
            raise InvalidInput(problem) from None
        self.counts[table.label] += 1
        return table, row

    def _origin(self) -> str:
        same = self.header.wikifact == version("wikifact")
        return "" if same else f"; WikiFact {self.header.wikifact[:20]} wrote the archive"

    def _check_end(self, number: int, line: dict[str, Any]) -> None:
        stated = Counter(build(_End, line).end)
        for label in (stated - self.counts) | (self.counts - stated):
            raise InvalidInput(
                f"the archive is damaged: line {number:,} counts {counted(stated[label], 'row')} of"
                f" {label[:40]}, and it holds {self.counts[label]:,}"
            )
        for extra, _, _ in self._lines:
            raise InvalidInput(f"line {extra:,} comes after the archive's end; one file, one wiki")


def _header(line: dict[str, Any] | None) -> Header:
    if line is None:
        raise InvalidInput("the file is empty")
    if line.get("format") != FORMAT:
        raise InvalidInput("its first line is not the header that `wikifact export` writes")
    if isinstance(stated := line.get("version"), int) and stated > VERSION:
        raise InvalidInput(
            f"the archive has format {stated}, newer than the {VERSION} that this WikiFact reads;"
            " upgrade WikiFact"
        )
    try:
        return build(Header, line)
    except InvalidInput as error:
        raise InvalidInput(f"the archive's header is damaged: {error}") from None
