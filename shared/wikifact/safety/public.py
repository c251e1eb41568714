"""The rules for a wiki that is marked public. A message gives kind and place, never the match."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

from wikifact.errors import InvalidInput
from wikifact.safety.public_denied import denied_spans
from wikifact.safety.public_shapes import private_shapes
from wikifact.safety.secrets import secrets_in

_SHOWN = 10
_HIDDEN = "****"


@dataclass(frozen=True)
class Rules:
    public: bool = False
    salt: str = ""
    # Each is `phrase_hash(salt, phrase)`.
    denied: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Finding:
    kind: str
    start: int
    line: int
    column: int
    match: str = field(repr=False)

    @property
    def masked(self) -> str:
        hint = len(self.match) > 6 and self.kind not in ("a secret", "a denied phrase")
        return self.match[0] * hint + _HIDDEN

    def __str__(self) -> str:
        return f"{self.kind} ({self.masked})"


def findings(text: str, rules: Rules) -> list[Finding]:
    """In order. Of two that overlap, only the first."""
    if not rules.public:
        return []
    spans = [(*span, "a secret") for span, _ in secrets_in(text)]
    spans += private_shapes(text)
    if rules.denied:
        spans += [
            (*span, "a denied phrase") for span in denied_spans(text, rules.salt, rules.denied)
        ]
    found: list[Finding] = []
    line, line_start, counted, done = 1, 0, 0, 0
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done and text[start:end] != "[secret]":
            line += text.count("\n", counted, start)
            line_start = max(line_start, text.rfind("\n", counted, start) + 1)
            found.append(Finding(kind, start, line, start - line_start + 1, text[start:end]))
            counted, done = start, end
    return found


def redacted(text: str, rules: Rules) -> str:
    pieces, done = [], 0
    for found in findings(text, rules):
        pieces += [text[done : found.start], found.masked]
        done = found.start + len(found.match)
    return "".join([*pieces, text[done:]])


def refuse_unsafe(value: object, rules: Rules, held: Collection[str] = ()) -> None:
    """Checks every string in nested lists and dicts. `held` are matches that are already stored."""
    problems = (
        f"{place} holds {found} at line {found.line}, column {found.column}"
        for place, text in (_strings(value, "") if rules.public else ())
        for found in findings(text, rules)
        if found.match not in held
    )
    if shown := list(islice(problems, _SHOWN)):
        raise InvalidInput(f"this wiki is public, so nothing was stored: {'; '.join(shown)}")


def _strings(value: object, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, f"{place}.{name}" if place else str(name))
