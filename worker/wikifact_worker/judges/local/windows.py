"""Cuts evidence into passages that one pass can read, the likeliest to matter first."""

import math
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from wikifact.domain.evidence import Evidence
from wikifact_worker.judges.local.checks.glosses import glossed
from wikifact_worker.judges.local.checks.quantities import quantities, unshown
from wikifact_worker.judges.local.checks.quotes import is_prose, live_text
from wikifact_worker.judges.local.checks.words import is_readable, missing, sentences, terms

# Thirty lines of code fit, and one pass still has room for a claim of sixty words.
WINDOW_TOKENS = 380
_USUAL_CLAIM_TOKENS = 80
_LINE_TOKENS = 160
_CONTEXT_TOKENS = 48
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
    # Which piece of evidence it is from.
    piece: int = field(default=0, compare=False)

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
    windows = [w for n, piece in enumerate(evidence) for w in _windows(n, piece, claim, count)]
    readable = [window for window in dict.fromkeys(windows) if is_readable(window.text)]
    unreadable = len(readable) < len(set(windows))
    return Passages(_ranked(claim, readable), unreadable)


def together(windows: list[Window], claim: str, count: Count) -> tuple[Window, list[Window]]:
    """The first window joined with the others that fit, as a claim may need two; and which did."""
    room = _room(claim, count)
    held, size = windows[:1], count(windows[0].text)
    for other in windows[1:]:
        if size + (more := count(other.premise)) <= room:
            held.append(other)
            size += more
    held.sort(key=lambda window: window.piece)
    texts = [held[0].text]
    texts += [b.text if a.heading == b.heading else b.premise for a, b in pairwise(held)]
    return Window(held[0].heading, "\n".join(texts), all(w.prose for w in held)), held


def _room(claim: str, count: Count) -> int:
    return WINDOW_TOKENS - max(count(claim) - _USUAL_CLAIM_TOKENS, 0)


def _windows(number: int, evidence: Evidence, claim: str, count: Count) -> Iterator[Window]:
    # A claim about a comment is shown by the comment.
    text = evidence.text if _ABOUT_COMMENTS & set(terms(claim)) else live_text(evidence)
    lines = [piece for line in glossed(text, claim).split("\n") for piece in _pieces(line, count)]
    sizes = [count(line) for line in lines]
    enclosing = _enclosing(lines)
    heading, prose = _heading(evidence), is_prose(evidence)
    headers = _headers(evidence, count)
    room = _room(claim, count) - sum(map(count, headers))
    start = end = 0
    while end < len(lines):
        size, end = sizes[start], start + 1
        while end < len(lines) and size + sizes[end] <= room:
            size, end = size + sizes[end], end + 1
        above = [*headers, *(lines[place] for place in enclosing[start])]
        yield Window(heading, "\n".join([*above, *lines[start:end]]), prose, number)
        # Windows overlap by half, so that lines which belong together share one.
        start = max(start + 1, (start + end) // 2)


def _headers(evidence: Evidence, count: Count) -> list[str]:
    """The innermost lines of the quote's context. They are a caller's text, as the quote is."""
    if not evidence.context:
        return []
    lines = live_text(evidence.model_copy(update={"text": evidence.context})).splitlines()
    sizes = accumulate(map(count, reversed(lines)))
    return lines[len(lines) - sum(size <= _CONTEXT_TOKENS for size in sizes) :]


def _heading(evidence: Evidence) -> str:
    if evidence.kind == "user":
        return ""
    if evidence.kind == "command":
        return f"Running `{textwrap.shorten(evidence.ref, _REF_CHARS)}` prints:"
    return f"{evidence.source[-_REF_CHARS:]}:"


def _pieces(line: str, count: Count) -> Iterator[str]:
    if len(line) <= _LINE_CHARS and count(line) <= _LINE_TOKENS:
        yield from [line] if line.strip() else []
        return
    for sentence in sentences(line):
        for piece in textwrap.wrap(sentence, _LINE_CHARS):
            dense = count(piece) > _LINE_TOKENS
            yield from textwrap.wrap(piece, _LINE_TOKENS // 2) if dense else [piece]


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
