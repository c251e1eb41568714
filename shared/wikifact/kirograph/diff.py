"""Parses a WIKI_DIFF. One fault refuses all of it, and names the block and line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from wikifact.domain.text import storable
from wikifact.errors import InvalidInput
from wikifact.kirograph.blocks import Dispute, Header, M, read_line

DIFF_CHARS = 1_000_000
BLOCKS = 500
CONFLICTS = 500

PROMPT = "WIKI_INGEST_PROMPT"
START, END = "WIKI_DIFF_START", "WIKI_DIFF_END"
CONFLICTS_START, CONFLICTS_END = "WIKI_DIFF_CONFLICTS", "WIKI_DIFF_CONFLICTS_END"
_MARKERS = (START, END, CONFLICTS_START, CONFLICTS_END)
_FENCE = re.compile(r"[\s>]*((?:[-*+]|\d{1,9}[.)])\s+)?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_GLUED = re.compile(rf"[\s`*#]*({START}|{CONFLICTS_START})[\s`*:]*(\{{|\\[nr]|$)", re.IGNORECASE)

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class Place:
    block: int
    line: int

    def __str__(self) -> str:
        return f"block {self.block}, line {self.line}"

    def fault(self, problem: str) -> InvalidInput:
        return InvalidInput(f"Nothing was applied: {self}: {problem}")


@dataclass(frozen=True)
class Block:
    place: Place
    header: Header
    text: str


@dataclass
class Diff:
    blocks: list[Block] = field(default_factory=list)
    conflicts: list[tuple[Place, Dispute]] = field(default_factory=list)


def parse_diff(text: str) -> Diff:
    """What stands between blocks, such as a remark or a code fence, is passed over."""
    diff, count = Diff(), 0
    lines = enumerate(_plain(text).split("\n"), 1)
    for number, line in lines:
        marker, place = _marker(line), Place(count + 1, number)
        if marker == START:
            diff.blocks.append(_block(place, line[: len(line) - len(line.lstrip())], lines))
        elif marker == CONFLICTS_START:
            for conflict in _conflicts(place, lines):
                diff.conflicts.append(conflict)
                if len(diff.conflicts) > CONFLICTS:
                    raise conflict[0].fault(f"a diff may hold {CONFLICTS} conflicts; send several")
        elif marker:
            opener = START if marker == END else CONFLICTS_START
            raise place.fault(f"{marker} has no line {opener} before it")
        elif glued := _GLUED.match(line):
            raise place.fault(f"{glued[1].upper()} must stand alone on its line")
        elif line.strip() == PROMPT:
            # Or a diff that a source quotes would be applied.
            raise place.fault("this is the ingest prompt; send the diff that answers it")
        count += bool(marker)
        if count > BLOCKS:
            raise place.fault(f"a diff may hold {BLOCKS} blocks; send several")
    if not count and text.strip():
        raise InvalidInput(f"Nothing was applied: the diff has no line {START}")
    return diff


def _plain(text: str) -> str:
    if len(text) > DIFF_CHARS:
        raise InvalidInput(f"diff is over the limit of {DIFF_CHARS:,} characters; send several")
    try:
        return storable(text)
    except ValueError as error:
        raise InvalidInput(f"diff {error}") from None


def _marker(line: str) -> str | None:
    return word if (word := line.strip().upper()) in _MARKERS else None


def _block(start: Place, indent: str, lines: Lines) -> Block:
    number, first = next(((n, line) for n, line in lines if line.strip()), (start.line, END))
    place = Place(start.block, number)
    if _marker(first):
        raise place.fault(f"the JSON header is missing after {START}")
    header = _read(Header, first, place, "bad header")
    body: list[str] = []
    fence, opened = "", 0
    for number, line in lines:
        # In a code fence a marker is text, so that a page can show the format.
        marker = None if fence else _marker(line)
        if marker == END:
            return Block(place, header, "\n".join(body).rstrip().lstrip("\n"))
        if marker:
            raise start.fault(f"it has no {END} before the {marker} on line {number}")
        found = _FENCE.fullmatch(line)
        if found and not fence:
            fence, opened = found[2], number
        elif found and found[2].startswith(fence) and not (found[1] or found[3].strip()):
            fence = ""
        body.append(line.removeprefix(indent))
    unclosed = f" outside the code fence that line {opened} leaves open" if fence else ""
    raise start.fault(f"it has no {END}{unclosed}")


def _conflicts(start: Place, lines: Lines) -> Iterator[tuple[Place, Dispute]]:
    for number, line in lines:
        marker, place = _marker(line), Place(start.block, number)
        if marker == CONFLICTS_END:
            return
        if marker:
            raise start.fault(f"it has no {CONFLICTS_END} before the {marker} on line {number}")
        if line.strip() and not _FENCE.fullmatch(line):
            yield place, _read(Dispute, line, place, "bad conflict")
    raise start.fault(f"it has no {CONFLICTS_END}")


def _read(model: type[M], line: str, place: Place, what: str) -> M:
    try:
        return read_line(model, line.strip())
    except InvalidInput as error:
        raise place.fault(f"{what}: {error}") from None
