"""Cuts a tool's reply into parts that an agent program passes on whole."""

import re
from collections.abc import Iterator

from wikifact.domain import limits
from wikifact.errors import InvalidInput
from wikifact.text.markers import PART_NOTICE

# What is left beside the notice.
ROOM = limits.REPLY_BYTES - 300
_ITEM_START = re.compile(r"(?<=\n)(?!  )")
_LINE_START = re.compile(r"(?<=\n)")


def size(text: str) -> int:
    return len(text.encode())


def fits(text: str) -> bool:
    return size(text) <= ROOM


def parts(text: str) -> list[str]:
    """They add up to the text. A cut falls between items if it can, or else between lines."""
    found: list[list[str]] = [[]]
    used = 0
    for piece in _pieces(text):
        if used + size(piece) > ROOM:
            found.append([])
            used = 0
        found[-1].append(piece)
        used += size(piece)
    return ["".join(pieces) for pieces in found]


def part(text: str, number: int, way_on: str | None = None) -> str:
    """`way_on` says how to get the rest, if asking for the next part is not the way."""
    every = parts(text)
    if number > len(every):
        raise InvalidInput(f"part {number} is past the end: the reply has {len(every)}")
    if len(every) == 1:
        return text
    shown = every[number - 1]
    opening = "…" if number > 1 and not every[number - 2].endswith("\n") else ""
    if number == len(every):
        way_on = "This is the end."
    way_on = way_on or f"For more, repeat the call with part={number + 1}."
    ending = "" if shown.endswith("\n") else "\n" if number == len(every) else "…\n"
    return f"{opening}{shown}{ending}{PART_NOTICE} {number} of {len(every)}. {way_on})"


def _pieces(text: str) -> Iterator[str]:
    for item in _ITEM_START.split(text):
        for line in [item] if fits(item) else _LINE_START.split(item):
            while line:
                head = line[:ROOM].encode()[:ROOM].decode(errors="ignore")
                yield head
                line = line[len(head) :]
