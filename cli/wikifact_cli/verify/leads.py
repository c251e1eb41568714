"""Where a lost quote's names are now. A reader needs that to tell moved code from deleted code."""

import glob
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from wikifact.domain import limits
from wikifact_cli.verify.branch import Branch
from wikifact_cli.verify.cases import Case
from wikifact_cli.verify.text import Skip

# A name with an underscore, a digit or an inner capital is the project's own, and no plain word.
_NAME = re.compile(r"\b(?=\w{6,60}\b)[A-Za-z_]+?(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z]|\d)\w*", re.ASCII)
_NAMES_A_QUOTE, _NAMES_A_RUN = 10, 400
# A name that is used more often than this points nowhere.
_RARE = 12
_PLACES, _REACH, _LINE_CHARS = 2, 10, 200


class _Use(NamedTuple):
    path: str
    line: int


def add_leads(branch: Branch, cases: list[Case]) -> None:
    sought: dict[str, list[tuple[Case, list[str]]]] = defaultdict(list)
    room = _NAMES_A_RUN
    for case in cases:
        if case.found in ("changed", "vanished") and not case.quote.past:
            names = _lost_names(case)
            if names and len(names) <= room and (suffix := posixpath.splitext(case.path)[1]):
                sought[suffix].append((case, names))
                room -= len(names)
    for suffix, group in sought.items():
        uses = _uses(branch, suffix, {name for _, names in group for name in names})
        for case, names in group:
            lines = _describe(branch, case, suffix, {name: uses[name] for name in names})
            case.leads = "\n".join(lines)[: limits.LEADS_CHARS] or None


def _lost_names(case: Case) -> list[str]:
    names = dict.fromkeys(name.strip("_") for name in _NAME.findall(case.quote.text))
    return [name for name in names if name not in (case.lines or "")][:_NAMES_A_QUOTE]


def _uses(branch: Branch, suffix: str, names: set[str]) -> dict[str, list[_Use]]:
    patterns = [argument for name in sorted(names) for argument in ("-e", name)]
    search = ("grep", "-I", "-n", "-z", "-F", "--no-column", "--no-color", "--full-name", *patterns)
    files = (branch.commit, "--", f"{glob.escape(branch.prefix)}*{glob.escape(suffix)}")
    listed = branch.git.run("--no-literal-pathspecs", *search, *files, empty=1)
    uses: dict[str, list[_Use]] = defaultdict(list)
    for row in listed.split("\n"):
        if len(fields := row.split("\0", 2)) == 3:
            use = _Use(fields[0].removeprefix(f"{branch.commit}:"), int(fields[1]) - 1)
            for name in names:
                if name in fields[2]:
                    uses[name].append(use)
    return uses


def _describe(
    branch: Branch, case: Case, suffix: str, uses: dict[str, list[_Use]]
) -> Iterator[str]:
    if gone := [name for name, found in uses.items() if not found]:
        yield f"No {suffix} file now has: {', '.join(gone)}"
    rare = {name: found for name, found in uses.items() if 0 < len(found) <= _RARE}
    for _ in range(_PLACES):
        candidates = sorted({use for found in rare.values() for use in found})
        if not candidates:
            return
        best = max(candidates, key=lambda use: (_weight(use, rare), use.path == case.path))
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
