"""Finds a secret again where nothing but its value shows what it is."""

import re
from collections.abc import Iterator, Sequence

from wikifact.domain.masks import MASK
from wikifact.safety.secret_values import WELL_KNOWN, Shape, Span, shape_of

# A shorter value turns up by chance. A longer one is known by this much of its start.
_SHORTEST, _LONGEST = 5, 64
_START = re.compile(r"(?<![A-Za-z0-9])\S")
_WORD_CHARACTER = re.compile("[A-Za-z0-9]")
_REST = re.compile(r"[\w+/=-]*+(?:\.[\w+/=-]++)*+", re.ASCII)
_AS_A_NAME = re.compile(r"""(?:[=:] ?["']?|[/_-])$""")
_IDENTIFIER = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)+")
_ORDINARY = Shape.WORD | Shape.WORDS | Shape.NAME | Shape.NUMBER


class Repeats:
    """Values are looked up by their start, so that the time does not grow with their number."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._lengths: dict[str, set[int]] = {}

    def __len__(self) -> int:
        return len(self._names)

    def learn(self, text: str, secrets: Sequence[tuple[Span, str]]) -> None:
        words = Repeats()
        for (start, end), name in secrets:
            value = text[start:end]
            if len(value) >= _SHORTEST and value not in WELL_KNOWN and MASK not in value:
                shape = shape_of(value)
                if shape and not (shape is Shape.NAME and value.isalpha()):
                    (words if shape & _ORDINARY or _IDENTIFIER.fullmatch(value) else self)._add(
                        value[:_LONGEST], name
                    )
        if not words:
            return
        # Where the user and the database are called what the password is, it is no telltale.
        starts = {start for (start, _), _ in secrets}
        used = {
            text[start:end]
            for (start, end), _ in words.find(text)
            if start not in starts and _AS_A_NAME.search(text, max(start - 3, 0), start)
        }
        for value, name in words._names.items():
            if value not in used:
                self._add(value, name)

    def _add(self, value: str, name: str) -> None:
        self._names.setdefault(value, name)
        self._lengths.setdefault(value[:_SHORTEST], set()).add(len(value))

    def find(self, text: str) -> Iterator[tuple[Span, str]]:
        done = 0
        for start in (found.start() for found in _START.finditer(text)) if self else ():
            lengths = self._lengths.get(text[start : start + _SHORTEST])
            if not lengths or start < done or text.startswith(MASK, max(start - 1, 0)):
                continue
            for length in sorted(lengths, reverse=True):
                end = start + length
                if end > len(text) or (name := self._names.get(text[start:end])) is None:
                    continue
                if length == _LONGEST and (rest := _REST.match(text, end)):
                    end = rest.end()
                if not _WORD_CHARACTER.match(text, end):
                    done = end
                    yield (start, end), name
                    break
