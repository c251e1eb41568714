"""A file's text as a row of tokens, in which white space and line breaks no longer count."""

import re
import unicodedata
from bisect import bisect_right
from functools import cache, cached_property
from itertools import accumulate
from posixpath import splitext

from wikifact.text.decoding import decode
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.anchors import Outline, outline

# Strings come first, so that a marker inside one opens nothing. One left open ends with its line.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|(?<!\w)'(?:[^'\\\n]|\\.)*+'?"""
_HASH = r"(?<!\S)#.*"
_SLASHES = r"(?<![:\\/])//.*"
_STARS = r"(?<![\w/*.])/\*(?s:.*?)(?:\*/|\Z)"
_MARKUP = r"<!--(?s:.*?)(?:-->|\Z)"
_DASHES = r"(?<!\S)--.*"
_SEMICOLON = r"^[ \t]*+;.*"

_FAMILIES = {
    "c h cc cpp hpp cs java kt kts scala swift go rs js jsx mjs cjs ts tsx mts dart groovy gradle"
    " proto json jsonc json5 css scss less zig sol prisma": (_STRING, _SLASHES, _STARS),
    "py pyi rb sh bash zsh yml yaml toml pl r ex exs mk": (_STRING, _HASH),
    "php tf hcl tfvars nix": (_STRING, _HASH, _SLASHES, _STARS),
    "sql lua hs elm": (_STRING, _DASHES, _STARS),
    "vue svelte astro": (_STRING, _SLASHES, _STARS, _MARKUP),
    "md mdx markdown html htm xml svg csproj props plist xaml": ("", _MARKUP),
    "rst csv tsv": ("", "(?!)"),
}
_SYNTAX = {f".{kind}": syntax for kinds, syntax in _FAMILIES.items() for kind in kinds.split()}
_OTHERWISE = (_STRING, _HASH, r"(?<!\S)//.*", _SEMICOLON)

# Chinese, Japanese and Thai are wrapped between any two characters, so each is a token.
TOKEN = re.compile(r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+|\S")
_WORD = re.compile(r"[^\W_\u3040-\u30ff\u3400-\u9fff]+|[\u3040-\u30ff\u3400-\u9fff]")


_MARKER = re.compile(r"\s*(?:#+|//[/!]?|--(?!\S)|;+|\*(?!\S)|>)")


def comment_spans(text: str, path: str) -> list[tuple[int, int]]:
    scanner = _scanner(_SYNTAX.get(splitext(path)[1].lower(), _OTHERWISE))
    return [found.span() for found in scanner.finditer(text) if found.lastindex]


@cache
def _scanner(syntax: tuple[str, ...]) -> re.Pattern[str]:
    string, *comments = syntax
    return re.compile(f"{string or '(?!)'}|({'|'.join(comments)})", re.MULTILINE)


def normal(text: str) -> str:
    plain = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", plain)


def tokens(text: str) -> str:
    """Each token, followed by one space."""
    return " ".join([*TOKEN.findall(text), ""])


def words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


class Text:
    """Lines count from 0. An offset is a place in `flat`."""

    def __init__(self, raw: str, path: str) -> None:
        self.raw, self.path = normal(raw), path
        self._spans: dict[int, list[tuple[int, int]]] = {}

    @classmethod
    def decode(cls, data: bytes, path: str) -> "Text":
        raw = decode(data, errors="replace")
        if "\x00" in raw[:8000]:
            raise Skip("the file is binary")
        if raw.startswith("version https://git-lfs."):
            raise Skip("the file is kept in Git LFS")
        return cls(raw.replace("\x00", "\ufffd"), path)

    @property
    def outline(self) -> Outline:
        return outline(self.path, self.raw)

    @cached_property
    def lines(self) -> list[str]:
        return self.raw.removesuffix("\n").split("\n")

    @cached_property
    def rows(self) -> list[str]:
        return [tokens(line) for line in self.lines]

    @cached_property
    def flat(self) -> str:
        return " " + "".join(self.rows)

    @cached_property
    def lines_with(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines):
            for word in words(line):
                index.setdefault(word, []).append(number)
        return index

    def offset_of(self, line: int) -> int:
        return self._offsets[min(line, len(self.lines))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._offsets, offset) - 1

    def token_at(self, offset: int) -> tuple[int, int, int]:
        """The line of the token at this offset, and the columns where it starts and ends."""
        line = self.line_at(offset)
        if line not in self._spans:
            self._spans[line] = [token.span() for token in TOKEN.finditer(self.lines[line])]
        return line, *self._spans[line][self.flat.count(" ", self._offsets[line], offset)]

    def in_comment(self, line: int, column: int) -> bool:
        """Whether a comment that began earlier covers this place."""
        if not self._comments:
            return False
        place = self._line_starts[line] + column
        before = bisect_right(self._comments, (place, 0)) - 1
        return before >= 0 and place < self._comments[before][1]

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self.rows), initial=1))

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    @cached_property
    def _comments(self) -> list[tuple[int, int]]:
        return comment_spans(self.raw, self.path)

    @cached_property
    def unmarked(self) -> "Text":
        """Only the lines that begin with a comment marker, without it."""
        # A NUL is in no quote, so no match runs across the other lines.
        bare = (without_marker(line) for line in self.lines)
        return Text("\n".join("\x00" if line is None else line for line in bare), ".rst")


def without_marker(line: str) -> str | None:
    marker = _MARKER.match(line)
    return line[marker.end() :] if marker else None
