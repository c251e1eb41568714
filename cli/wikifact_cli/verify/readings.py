"""The ways to read a quote: as written, without line numbers, and with its gaps open."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from wikifact.domain.masks import MASK
from wikifact_cli.verify.text import normal, tokens, without_marker

ELLIPSIS_LINES = 200

_FENCED = re.compile(r"```[\w+-]*\n(.*)\n```|`([^`]+)`", re.DOTALL)
_NUMBER = re.compile(
    r"""[ ]*+(?:[^\s:]{1,300}:(?=\d+[:-])|[^\s:]{1,300}?\.\w+-(?=\d+-))?
    L?(?P<number>\d{1,7})(?P<mark>\t|[ ]*[→|│]|:(?:\d+:)?|-|[ ]{2}|[ ]|$)""",
    re.VERBOSE,
)
_DOTS = r"(?:\.{3,}+|…|⋮)"
_OMITTED_LINE = re.compile(
    rf"\s*+(?:(?:#|//|--|/\*|<!--)\s*+{_DOTS}.*|[\[(]?{_DOTS}(?:[\w ]*+{_DOTS})?[\])]?,?|--)\s*"
)
_GAP = re.compile(rf"(\[{_DOTS}\]|(?<!\S)\({_DOTS}\)|{_DOTS}|{re.escape(MASK)})")


@dataclass(frozen=True, slots=True)
class Piece:
    # Its tokens, with a space at each end that must be the end of a token in the file too.
    needle: str
    # How many lines after the previous piece it may start.
    reach: int = 0
    # Whether a mask stands before it, and after it on its line. A mask stands for something.
    after_mask: bool = False
    before_mask: bool = False


@dataclass(frozen=True, slots=True)
class Reading:
    pieces: tuple[Piece, ...]
    # Whether line numbers were taken off.
    numbered: bool = False
    gapped: bool = False
    # Whether it is sought in comments without their markers, and whether it had markers itself.
    rewrapped: bool = False
    marked: bool = False


def readings(quote: str) -> Iterator[Reading]:
    """The most literal first: dots and numbers may be the file's own."""
    text = normal(quote)
    yield from _read(text, numbered=False)
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1] or fenced[2] or ""
        yield from _read(text, numbered=False)
    if bare := without_numbers(text):
        text = bare
        yield from _read(text, numbered=True)
    lines = [line for line in text.split("\n") if line.strip()]
    unmarked = [without_marker(line) for line in lines]
    words = "\n".join(line if u is None else u for line, u in zip(lines, unmarked, strict=True))
    if pieces := _pieces(words):
        yield Reading(pieces, rewrapped=True, marked=None not in unmarked)


def is_blank(quote: str) -> bool:
    return not _GAP.sub("", normal(quote)).strip()


def _read(text: str, numbered: bool) -> Iterator[Reading]:
    if is_blank(text):
        return
    yield Reading((Piece(" " + tokens(text)),), numbered)
    opened = "\n".join("…" if _OMITTED_LINE.fullmatch(line) else line for line in text.split("\n"))
    if _GAP.search(opened) and (pieces := _pieces(opened)):
        yield Reading(pieces, numbered, gapped=True)


def _pieces(text: str) -> tuple[Piece, ...]:
    parts = ["", *_GAP.split(text), ""]
    pieces: list[Piece] = []
    reach, masked = 0, False
    for before, part, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        masked |= before == MASK
        reach += ELLIPSIS_LINES if before not in ("", MASK) else 0
        if not part.strip():
            reach += part.count("\n")
            continue
        reach += part[: -len(part.lstrip())].count("\n")
        trailing = part[len(part.rstrip()) :].count("\n")
        # A gap may cut a word in two, but never a number.
        needle = ("" if before and part[0].isalpha() else " ") + tokens(part)
        needle = needle[:-1] if after and part[-1].isalpha() else needle
        pieces.append(Piece(needle, reach, masked, after == MASK and not trailing))
        reach, masked = trailing, False
    return tuple(pieces)


def without_numbers(text: str) -> str | None:
    lines = text.split("\n")
    found = {n: _NUMBER.match(line) for n, line in enumerate(lines) if line.strip()}
    prefixes = {n: prefix for n, prefix in found.items() if prefix}
    # The first line often loses its number when it is copied.
    if not prefixes or any(
        n and n not in prefixes and not _OMITTED_LINE.fullmatch(lines[n]) for n in found
    ):
        return None
    steps = [int(b["number"]) - int(a["number"]) for a, b in pairwise(prefixes.values())]
    bare = "\n".join(
        line[prefixes[n].end() :] if n in prefixes else line for n, line in enumerate(lines)
    )
    marks = {prefix["mark"] for prefix in prefixes.values()}
    # "30 seconds", "2-factor" and "8080:80" begin with numbers of their own.
    if marks <= {" ", "-", ""} and 1 not in steps:
        return None
    if not marks & {"\t", "→"} and 1 not in steps and not re.search(r"[^\W\d]", bare):
        return None
    return bare if all(step > 0 for step in steps) else None
