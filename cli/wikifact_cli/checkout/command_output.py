"""Finds the lines of the checkout that a command such as `grep` or `cat` printed.

The command is only read, and never run.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import NamedTuple

from wikifact_cli.checkout.files import File, Files
from wikifact_cli.checkout.text import normal

_SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack"}
_PRINTERS = {"cat", "bat", "nl", "sed", "awk", "head", "tail", "less", "more"}
_SEPARATORS = {"|", "&&", ";"}
_QUIET = re.compile(r"\s2>(?:&1|\s*/dev/null)")
_NOT_OF_A_FILE = re.compile(r"--|\.\.\.|…|==> .* <==")
# Before a line that matched, and before one of its neighbours.
_PATHS = (re.compile(r"([^:]{1,300}):"), re.compile(r"(.{1,300}?)-(?=\d+-)"))
_NUMBERED = re.compile(r"\s*(\d{1,7})(?:[:\t→-]|$)(.*)")
_SED_START = re.compile(r"(\d{1,7})(?:,\S+)?p")
# Of words that may be paths. Each may cost a call of git.
_MOST_TRIES = 100


class _Command(NamedTuple):
    folder: str
    arguments: list[str]


class _Line(NamedTuple):
    file: File
    # Counted from 0, if the output numbers it.
    number: int | None
    words: str


def printed_lines(files: Files, command: str, output: str) -> list[tuple[File, range]]:
    """Empty unless every line of the output is a whole line of a file, at one certain place."""
    if not (parsed := _parse(command)):
        return []
    lines, found = _Output(files, parsed).lines(command, output), []
    for _, group in groupby(lines, key=lambda line: line.file.path):
        own = list(group)
        if not (numbers := _numbers(own, parsed)):
            return []
        found += [(own[0].file, run) for run in _runs(numbers, _stripped(own[0].file))]
    return found


def _parse(command: str) -> _Command | None:
    lexer = shlex.shlex(_QUIET.sub("", command.removeprefix("$ ")), None, True, True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        return None
    folder = ""
    arguments: list[str] = []
    for is_separator, step in groupby(words, key=_SEPARATORS.__contains__):
        match [] if is_separator else list(step):
            case []:
                pass
            case ["cd", path] if not arguments:
                folder = posixpath.join(folder, path)
            case ["git", "grep", *rest]:
                arguments += rest
            case [program, *rest] if posixpath.basename(program) in _SEARCHERS | _PRINTERS:
                arguments += rest
            case _:
                return None
    return _Command(folder, arguments) if arguments else None


class _Output:
    def __init__(self, files: Files, command: _Command) -> None:
        self._files, self._folder = files, command.folder
        self._file = cache(self._read)
        self._held = cache(lambda file: set(_stripped(file)))
        self._tries_left = _MOST_TRIES
        self._named = list(filter(None, map(self._file, command.arguments)))

    def lines(self, command: str, output: str) -> list[_Line]:
        found: list[_Line] = []
        likely = self._named
        for line in map(str.rstrip, normal(output).split("\n")):
            if not line or line.removeprefix("$ ") == command.removeprefix("$ "):
                continue
            if known := next(self._readings(line, likely), None):
                found += [known] if known.words else []
                likely = [known.file, *self._named]
            elif heading := self._file(line.removeprefix("==> ").removesuffix(" <==")):
                likely = [heading]
            elif not _NOT_OF_A_FILE.fullmatch(line):
                return []
        return found

    def _readings(self, line: str, likely: list[File]) -> Iterator[_Line]:
        for file in likely:
            yield from self._in_file(file, line)
        for prefix in _PATHS:
            if (path := prefix.match(line)) and (named := self._file(path[1])):
                yield from self._in_file(named, line[path.end() :])

    def _in_file(self, file: File, line: str) -> Iterator[_Line]:
        assert file.text
        if numbered := _NUMBERED.fullmatch(line):
            number, words = int(numbered[1]) - 1, numbered[2].strip()
            if [held.strip() for held in file.text.lines[number : number + 1]] == [words]:
                yield _Line(file, number, words)
        if line.strip() in self._held(file):
            yield _Line(file, None, line.strip())

    def _read(self, written: str) -> File | None:
        path = posixpath.join(self._folder, written)
        if self._tries_left > 0 and path.isprintable():
            self._tries_left -= 1
            with suppress(OSError):
                file = self._files.named(path)[0]
                return file if file.text else None
        return None


def _stripped(file: File) -> list[str]:
    return [line.strip() for line in file.text.lines] if file.text else []


def _numbers(lines: list[_Line], command: _Command) -> list[int] | None:
    """A line may have twins, and to take the wrong one would watch the wrong setting."""
    given = [line.number for line in lines if line.number is not None]
    if len(given) == len(lines):
        return sorted(set(given))
    written = [(n, words) for n, words in enumerate(_stripped(lines[0].file)) if words]
    held, wanted = [words for _, words in written], [line.words for line in lines]
    blocks = [
        [number for number, _ in written[start : start + len(wanted)]]
        for start, words in enumerate(held)
        if words == wanted[0] and held[start : start + len(wanted)] == wanted
    ]
    if len(blocks) == 1:
        return blocks[0]
    if blocks:
        starts = {int(m[1]) - 1 for m in map(_SED_START.fullmatch, command.arguments) if m}
        return next((block for block in blocks if block[0] in starts), None)
    earliest, latest = _in_order(wanted, written), _in_order(wanted[::-1], written[::-1])
    return earliest if len(earliest) == len(wanted) and earliest == latest[::-1] else None


def _in_order(wanted: list[str], written: list[tuple[int, str]]) -> list[int]:
    numbers: list[int] = []
    for number, words in written:
        if len(numbers) < len(wanted) and words == wanted[len(numbers)]:
            numbers.append(number)
    return numbers


def _runs(numbers: list[int], lines: list[str]) -> Iterator[range]:
    """Lines with only blank ones between them make one quote."""
    first = last = numbers[0]
    for number in numbers[1:]:
        if any(lines[last + 1 : number]):
            yield range(first, last + 1)
            first = number
        last = number
    yield range(first, last + 1)
