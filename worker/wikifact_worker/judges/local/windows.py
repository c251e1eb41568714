"""Cuts evidence into passages that one pass can read, the likeliest to matter first."""

import math
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from wikifact.domain.evidence import Evidence
from wikifact_worker.judges.local.checks.glosses import glossed
from wikifact_worker.judges.local.checks.language import is_readable
from wikifact_worker.judges.local.checks.quantities import quantities, unshown
from wikifact_worker.judges.local.checks.quotes import is_prose, live_text
from wikifact_worker.judges.local.checks.words import missing, sentences, terms

# A pass costs by the token, and the model loses the thread in long code.
WINDOW_TOKENS = 160
_LINE_CHARS = 300
_REF_CHARS = 200
_ENCLOSING_LINES = 3
_ABOUT_COMMENTS = frozenset(terms("commented todo fixme"))

Count = Callable[[str], int]


@dataclass(frozen=True)
class Window:
    # The source, as the model is told it.
    heading: str
    text: str
    prose: bool

    @property
    def premise(self) -> str:
        return f"{self.heading} {self.text}".strip()


@dataclass(frozen=True)
class Passages:
    # Each with its share of the claim's words and numbers, best first.
    ranked: list[tuple[float, Window]]
    # Whether some text is in a language that the model cannot read.
    unreadable: bool


def passages(claim: str, evidence: tuple[Evidence, ...], count: Count) -> Passages:
    windows = [window for piece in evidence for window in _windows(piece, claim, count)]
    readable = [window for window in dict.fromkeys(windows) if is_readable(window.text)]
    unreadable = len(readable) < len(set(windows))
    return Passages(_ranked(claim, readable), unreadable)


def together(windows: list[Window], count: Count) -> tuple[Window, list[Window]]:
    """The first window joined with the others that fit, as a claim may need two; and which did."""
    joined, held = windows[0], windows[:1]
    for other in windows[1:]:
        text = f"{joined.text}\n{other.premise}"
        if count(text) <= WINDOW_TOKENS:
            joined = Window(joined.heading, text, joined.prose and other.prose)
            held.append(other)
    return joined, held


def _windows(evidence: Evidence, claim: str, count: Count) -> Iterator[Window]:
    # A claim about a comment is shown by the comment.
    text = evidence.text if _ABOUT_COMMENTS & set(terms(claim)) else live_text(evidence)
    lines = [piece for line in glossed(text, claim).split("\n") for piece in _pieces(line, count)]
    sizes = [count(line) for line in lines]
    enclosing = _enclosing(lines)
    heading, prose = _heading(evidence), is_prose(evidence)
    start = end = 0
    while end < len(lines):
        size, end = sizes[start], start + 1
        while end < len(lines) and size + sizes[end] <= WINDOW_TOKENS:
            size, end = size + sizes[end], end + 1
        context = [lines[place] for place in enclosing[start]]
        yield Window(heading, "\n".join([*context, *lines[start:end]]), prose)
        # Windows overlap by half, so that lines which belong together share one.
        start = max(start + 1, (start + end) // 2)


def _heading(evidence: Evidence) -> str:
    if evidence.kind == "user":
        return ""
    if evidence.kind == "command":
        return f"Running `{textwrap.shorten(evidence.ref, _REF_CHARS)}` prints:"
    return f"{evidence.source[-_REF_CHARS:]}:"


def _pieces(line: str, count: Count) -> Iterator[str]:
    if len(line) <= _LINE_CHARS and count(line) <= WINDOW_TOKENS:
        yield from [line] if line.strip() else []
        return
    for sentence in sentences(line):
        for piece in textwrap.wrap(sentence, _LINE_CHARS):
            dense = count(piece) > WINDOW_TOKENS
            yield from textwrap.wrap(piece, WINDOW_TOKENS // 2) if dense else [piece]


def _enclosing(lines: list[str]) -> list[list[int]]:
    """For each line, the nearest less indented lines above: its function, class or parent keys."""
    open_lines: list[tuple[int, int]] = []
    found = []
    for place, line in enumerate(lines):
        # An INI or TOML section encloses its keys without indenting them.
        section = line.startswith("[") and line.endswith("]")
        depth = -1 if section else len(line) - len(line.lstrip())
        while open_lines and open_lines[-1][0] >= depth:
            open_lines.pop()
        found.append([above for _, above in open_lines[-_ENCLOSING_LINES:]])
        open_lines.append((depth, place))
    return found


def _ranked(claim: str, windows: list[Window]) -> list[tuple[float, Window]]:
    wanted, numbers = terms(claim), quantities(claim)
    everything = {*wanted, *(number.text for number in numbers)}
    held = [
        everything
        - set(missing(wanted, terms(window.premise)))
        - {number.text for number in unshown(numbers, quantities(window.premise, code=True))}
        for window in windows
    ]
    spread = Counter(term for found in held for term in found)
    weight = {term: math.log(1 + len(windows) / seen) for term, seen in spread.items()}
    total = math.fsum(weight.values()) or 1
    shares = [math.fsum(weight[term] for term in found) / total for found in held]
    return sorted(zip(shares, windows, strict=True), key=lambda pair: -pair[0])
