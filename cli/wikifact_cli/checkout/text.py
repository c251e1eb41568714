"""A file's text as a row of tokens, in which white space and line breaks no longer count."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from hashlib import sha256
from itertools import accumulate
from posixpath import splitext

from wikifact.text.decoding import decode
from wikifact_cli.checkout import Skip, layout, lexer
from wikifact_cli.checkout.anchors import Outline, outline
from wikifact_cli.checkout.syntax import C_SHARP, MARKDOWN, C, syntax_of

# Strings come first, so that a marker inside one opens nothing. One left open ends with its line.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|(?<!\w)'(?:[^'\\\n]|\\.)*+'?"""
_HASH = r"(?<!\S)#.*"
_SLASHES = r"(?<![:\\/])//.*"
_STARS = r"(?<![\w/*.])/\*(?s:.*?)(?:\*/|\Z)"
_MARKUP = r"<!--(?s:.*?)(?:-->|\Z)"
_DASHES = r"(?<!\S)--.*"
_SEMICOLON = r"^[ \t]*+;.*"

# For the files that have no `Syntax`.
_FAMILIES = {
    "kt kts scala swift dart groovy gradle proto css scss less zig sol prisma": (
        _STRING,
        _SLASHES,
        _STARS,
    ),
    "sh bash zsh pl r ex exs mk": (_STRING, _HASH),
    "php tf hcl tfvars nix": (_STRING, _HASH, _SLASHES, _STARS),
    "sql lua hs elm": (_STRING, _DASHES, _STARS),
    "vue svelte astro": (_STRING, _SLASHES, _STARS, _MARKUP),
    "html htm xml svg csproj props plist xaml": ("", _MARKUP),
    "rst csv tsv": ("", "(?!)"),
}
_SYNTAX = {f".{kind}": syntax for kinds, syntax in _FAMILIES.items() for kind in kinds.split()}
_OTHERWISE = (_STRING, _HASH, r"(?<!\S)//.*", _SEMICOLON)

TOKEN = re.compile(rf"{lexer.WORD}|\S")
_WORD = re.compile(r"[^\W_\u3040-\u30ff\u3400-\u9fff]+|[\u3040-\u30ff\u3400-\u9fff]")

_MARKER = re.compile(r"\s*(?:#+|//[/!]?|--(?!\S)|;+|\*(?!\S)|>)")
_CONDITIONAL = re.compile(
    r"^[ \t]*#[ \t]*(?:(if[ \t]+\(?(?:0|false)\)?[ \t]*(?:$|/[/*]))|(if)|(el)|endif)", re.MULTILINE
)
# Lines that no bracket is open across, in all but odd code.
_TOP_LEVEL = re.compile(r"(?!where)[^\W\d]|[ \t]*(?:pub(?:\(\w+\))? )?(?:async )?(?:def|fn) \w")
# All that a formatter may move, add or remove, down to string prefixes and zeros.
_LAYOUT_BYTES = bytes(b for b in range(128) if not chr(b).isalnum() and b != ord("\n")) + b"0fu"

Span = tuple[int, int]


def skeleton(text: str) -> list[bytes]:
    """The letters and digits of each line. Texts that differ only in layout have the same."""
    return text.encode(errors="replace").lower().translate(None, _LAYOUT_BYTES).split(b"\n")


def _switched_off(text: str) -> list[Span]:
    """From each `#if 0` to its `#else` or `#endif`."""
    spans, start, depth = [], 0, 0
    for found in _CONDITIONAL.finditer(text):
        if not depth:
            start, depth = found.start() + found[0].index("#"), int(bool(found[1]))
        elif found[1] or found[2]:
            depth += 1
        elif not found[3] or depth == 1:
            depth -= 1
            spans += [] if depth else [(start, found.start())]
    return [*spans, (start, len(text))] if depth else spans


def _around(spans: list[Span], place: int) -> Span | None:
    """The span that began before this place and covers it."""
    before = bisect_right(spans, (place, 0)) - 1
    return spans[before] if before >= 0 and place < spans[before][1] else None


@cache
def _scanner(syntax: tuple[str, ...]) -> re.Pattern[str]:
    string, *comments = syntax
    return re.compile(f"{string or '(?!)'}|(?P<comment>{'|'.join(comments)})", re.MULTILINE)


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
        self.syntax = syntax_of(path)
        self._read: dict[Span, list[lexer.Token]] = {}
        self._starts: dict[int, list[int]] = {}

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

    def place_at(self, offset: int) -> int:
        """The place in `raw` of the character at this offset."""
        line = self.line_at(offset)
        number = self.flat.count(" ", self._offsets[line], offset)
        within = offset - self.flat.rfind(" ", 0, offset) - 1
        return self.place(line, self._columns(line)[number] + within)

    def offset_at(self, place: int) -> int:
        """No later than that of the first character from this place in `raw` on."""
        line, column = self.position(place)
        before = self.lines[line][:column] if line < len(self.lines) else ""
        return self.offset_of(line) + len(tokens(before).rstrip())

    def _columns(self, line: int) -> list[int]:
        if line not in self._starts:
            self._starts[line] = [token.start() for token in TOKEN.finditer(self.lines[line])]
        return self._starts[line]

    def place(self, line: int, column: int = 0) -> int:
        """In `raw`."""
        return self._line_starts[min(line, len(self.lines))] + column

    def position(self, place: int) -> tuple[int, int]:
        """The line and column of a place in `raw`."""
        line = bisect_right(self._line_starts, place) - 1
        return line, place - self._line_starts[line]

    def in_comment(self, line: int, column: int) -> bool:
        """Whether a comment or an `#if 0` that began earlier covers this place."""
        place = self.place(line, column)
        return bool(_around(self._scanned[0], place) or _around(self._switched_off, place))

    def string_around(self, place: int) -> Span | None:
        return _around(self._scanned[1], place)

    def lines_like(self, bones: bytes, starting: range) -> Iterator[range]:
        """The lines that have this skeleton, wherever it starts on one of these."""
        whole, starts = self._skeleton
        at, stop = (starts[min(line, len(starts) - 1)] for line in (starting.start, starting.stop))
        while (at := whole.find(bones, at, stop + len(bones) - 1)) >= 0:
            first = bisect_right(starts, at) - 1
            at = starts[first + 1]
            # Another may start later on the same line, and end further down.
            yield range(first, min(bisect_right(starts, at + len(bones) - 2), len(self.lines)))

    def code_around(self, lines: range) -> list[lexer.Token]:
        """The tokens of these lines, and of enough around them to tell what is only layout."""
        if not self.syntax:
            return []
        starts = self._top_level
        first = starts[max(bisect_right(starts, lines.start) - 1, 0)]
        stop = starts[min(bisect_left(starts, lines.stop), len(starts) - 1)]
        span = self.place(first), min(self.place(stop), len(self.raw))
        if span not in self._read:
            self._read[span] = lexer.read(self.raw, self.syntax, *span)
        return self._read[span]

    def code_in(self, start: int, end: int) -> tuple[list[lexer.Token], ...]:
        """The tokens before, between and after two places in `raw`."""
        code = self.code_around(range(self.position(start)[0], self.position(end - 1)[0] + 1))
        first, stop = (bisect_left(code, at, key=lambda token: token.start) for at in (start, end))
        return code[:first], code[first:stop], code[stop:]

    def fingerprint(self, lines: range, comments: bool = True) -> str:
        """Equal for lines that differ only in layout, such as a symbol's in two versions."""
        parts: Iterable[str]
        if self.syntax and lines:
            _, own, _ = self.code_in(self.place(lines.start), self.place(lines.stop))
            parts = layout.essence([token for token in own if comments or token.kind != "comment"])
        else:
            idle = () if comments else self.outline.idle_lines
            parts = ["".join(self.rows[n] for n in lines if n < len(self.rows) and n not in idle)]
        return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]

    @cached_property
    def _top_level(self) -> list[int]:
        """The lines at which reading may start or stop."""
        found = [
            line
            for line, written in enumerate(self.lines)
            if _TOP_LEVEL.match(written)
            and not (self.syntax is MARKDOWN and self.lines[line - 1].strip())
            and not any(_around(spans, self.place(line)) for spans in self._scanned)
        ]
        return [0, *found, len(self.lines)]

    @cached_property
    def _skeleton(self) -> tuple[bytes, list[int]]:
        lines = skeleton(self.raw)
        return b"".join(lines), list(accumulate(map(len, lines), initial=0))

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self.rows), initial=1))

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    @cached_property
    def _scanned(self) -> tuple[list[Span], list[Span]]:
        """The comments, and the strings."""
        family = _SYNTAX.get(splitext(self.path)[1].lower(), _OTHERWISE)
        scanner = self.syntax.scanner if self.syntax else _scanner(family)
        comments: list[Span] = []
        strings: list[Span] = []
        for found in scanner.finditer(self.raw):
            (comments if found["comment"] else strings).append(found.span())
        return comments, strings

    @cached_property
    def _switched_off(self) -> list[Span]:
        return _switched_off(self.raw) if self.syntax in (C, C_SHARP) else []

    @cached_property
    def unmarked(self) -> "Text":
        """Only the lines that begin with a comment marker, without it."""
        # A NUL is in no quote, so no match runs across the other lines.
        bare = (without_marker(line) for line in self.lines)
        return Text("\n".join("\x00" if line is None else line for line in bare), ".rst")


def without_marker(line: str) -> str | None:
    marker = _MARKER.match(line)
    return line[marker.end() :] if marker else None
