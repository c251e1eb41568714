"""Seeks a lost quote in other files: its definition, if that moved, or else leads to its names."""

import glob
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from wikifact.domain import limits
from wikifact_cli.checkout import Skip
from wikifact_cli.checkout.moves import Origin
from wikifact_cli.checkout.text import Text
from wikifact_cli.verify.changes import definition_at, overlap, replacement, words_at
from wikifact_cli.verify.checks import QuoteCheck
from wikifact_cli.verify.history import History, Tree

# Two files share a line or two by chance.
_LINES_THAT_SHOW_A_MOVE = 3
_TELLING_CHARS = 20
_SAME_DEFINITION = 1 / 3
_NAMES_SOUGHT = 1_000

# A name with an underscore, a digit or an inner capital is the project's own, and no plain word.
_NAME = re.compile(r"\b(?=\w{6,60}\b)[A-Za-z_]+?(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z]|\d)\w*", re.ASCII)
_NAMES_A_QUOTE, _NAMES_A_RUN = 10, 400
# A name that is used more often than this points nowhere.
_RARE = 12
_PLACES, _REACH, _LINE_CHARS = 2, 10, 200


@dataclass(frozen=True)
class LostDefinition:
    """One that may have left its file for another, as when a module is split."""

    check: QuoteCheck
    symbol: str
    # Whether its own file still has the symbol, as when a base class has taken over its body.
    remains: bool
    # Those of the whole definition.
    words: set[str]
    # The lines that its file has lost since the quote was taken.
    lost_rows: set[str]

    @classmethod
    def of(cls, check: QuoteCheck, origin: Origin, now: Text | None) -> "LostDefinition | None":
        """None for a quote that had no symbol, or whose file shows no sign of a move."""
        if not (found := definition_at(origin.text, origin.own.lines)):
            return None
        symbol, place = found
        remains = bool(now and now.outline.places(symbol))
        rows = set(origin.text.rows).difference(now.rows if now else ())
        telling = {row for row in rows if len(row) >= _TELLING_CHARS}
        if remains and len(telling) < _LINES_THAT_SHOW_A_MOVE:
            return None
        return cls(check, symbol, remains, words_at(origin.text, place), telling)

    def fit(self, text: Text, symbol: str) -> tuple[float, bool]:
        places = text.outline.places(symbol)
        return max(overlap(self.words, words_at(text, p)) for p in places), symbol == self.symbol

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]


def follow_definitions(branch: Tree, history: History, definitions: list[LostDefinition]) -> None:
    """Settles those whose definition has newly appeared in another file, with no equal rival."""
    arrivals: dict[int, list[tuple[Text, str]]] = defaultdict(list)
    for text in _files_naming(branch, definitions):
        for number, definition in enumerate(definitions):
            arrivals[number] += ((text, symbol) for symbol in _arrived(definition, text, history))
    for number, places in arrivals.items():
        definition = definitions[number]
        fits = [definition.fit(*place) for place in places]
        if fits and fits.count(best := max(fits)) == 1 and (best[1] or best[0] >= _SAME_DEFINITION):
            _settle(definition, *places[fits.index(best)])


def _files_naming(branch: Tree, definitions: list[LostDefinition]) -> Iterator[Text]:
    names = sorted({each.name for each in definitions if each.name})[:_NAMES_SOUGHT]
    if not names:
        return
    suffixes = {PurePosixPath(each.check.path).suffix for each in definitions}
    search = ("grep", "-lzwFI", "--no-color", *(f"-e{name}" for name in names), branch.commit)
    for hit in (branch.checkout.ask(*search, "--") or "").split("\0"):
        path = hit.removeprefix(f"{branch.commit}:")
        if hit and path.isprintable() and PurePosixPath(path).suffix in suffixes:
            with suppress(Skip):
                if text := branch.read(path):
                    yield text


def _arrived(definition: LostDefinition, text: Text, history: History) -> list[str]:
    check = definition.check
    if text.path == check.path or definition.name not in text.raw:
        return []
    then = history.at(check.quote.commit, text.path)
    taken = definition.lost_rows.intersection(text.rows).difference(then.rows if then else ())
    if len(taken) >= _LINES_THAT_SHOW_A_MOVE:
        # Its class may have another name there.
        symbols = text.outline.symbols_named(definition.name)
    elif definition.remains:
        return []
    elif check.pattern.find(text) and text.outline.places(definition.symbol):
        symbols = [definition.symbol]
    else:
        return []
    return [s for s in symbols if not (then and then.outline.places(s))]


def _settle(definition: LostDefinition, text: Text, symbol: str) -> None:
    check = definition.check
    places = text.outline.places(symbol)
    for match in check.pattern.find(text):
        if not match.flaw and any(p.start <= match.last and match.first < p.stop for p in places):
            check.stands_at(text.path, text, match)
            return
    if not definition.remains and (
        new := replacement(check.pattern, check.ref, symbol, None, text)
    ):
        check.replaced_by(text.path, new)


class _Use(NamedTuple):
    path: str
    line: int


def add_leads(branch: Tree, checks: list[QuoteCheck]) -> None:
    """Where a lost quote's names are now, so that a reader can tell moved code from deleted."""
    sought: dict[str, list[tuple[QuoteCheck, list[str]]]] = defaultdict(list)
    room = _NAMES_A_RUN
    for check in checks:
        if check.found in ("changed", "vanished") and not check.quote.past:
            names = _lost_names(check)
            if names and len(names) <= room and (suffix := posixpath.splitext(check.path)[1]):
                sought[suffix].append((check, names))
                room -= len(names)
    for suffix, group in sought.items():
        uses = _uses(branch, suffix, {name for _, names in group for name in names})
        for check, names in group:
            lines = _describe(branch, check, suffix, {name: uses[name] for name in names})
            check.leads = "\n".join(lines)[: limits.LEADS_CHARS] or None


def _lost_names(check: QuoteCheck) -> list[str]:
    names = dict.fromkeys(name.strip("_") for name in _NAME.findall(check.quote.text))
    return [name for name in names if name not in (check.lines or "")][:_NAMES_A_QUOTE]


def _uses(branch: Tree, suffix: str, names: set[str]) -> dict[str, list[_Use]]:
    patterns = [argument for name in sorted(names) for argument in ("-e", name)]
    search = ("grep", "-I", "-n", "-z", "-F", "--no-column", "--no-color", "--full-name", *patterns)
    files = (branch.commit, "--", f"{glob.escape(branch.prefix)}*{glob.escape(suffix)}")
    listed = branch.checkout.run("--no-literal-pathspecs", *search, *files, empty=1)
    uses: dict[str, list[_Use]] = defaultdict(list)
    for row in listed.split("\n"):
        if len(fields := row.split("\0", 2)) == 3:
            use = _Use(fields[0].removeprefix(f"{branch.commit}:"), int(fields[1]) - 1)
            for name in names if use.path in branch.entries else ():
                if name in fields[2]:
                    uses[name].append(use)
    return uses


def _describe(
    branch: Tree, check: QuoteCheck, suffix: str, uses: dict[str, list[_Use]]
) -> Iterator[str]:
    if gone := [name for name, found in uses.items() if not found]:
        yield f"No {suffix} file now has: {', '.join(gone)}"
    rare = {name: found for name, found in uses.items() if 0 < len(found) <= _RARE}
    for _ in range(_PLACES):
        candidates = sorted({use for found in rare.values() for use in found})
        if not candidates:
            return
        best = max(candidates, key=lambda use: (_weight(use, rare), use.path == check.path))
        near = _names_near(best, rare)
        rare = {name: found for name, found in rare.items() if name not in near}
        with suppress(Skip):
            if text := branch.read(best.path):
                first = max(best.line - _REACH // 2, 0)
                yield f"{', '.join(near)} now also at {best.path}:{first + 1}"
                shown = text.lines[first : best.line + 2 * _REACH]
                yield from (f" {line[:_LINE_CHARS]}" for line in shown)


def _names_near(place: _Use, uses: dict[str, list[_Use]]) -> list[str]:
    return [
        name
        for name, found in uses.items()
        if any(use.path == place.path and 0 <= use.line - place.line <= _REACH for use in found)
    ]


def _weight(place: _Use, uses: dict[str, list[_Use]]) -> float:
    return sum(1 / len(uses[name]) for name in _names_near(place, uses))
