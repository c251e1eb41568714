"""Masks secrets in callers' text before it is stored, logged or shown to a model.

A secret is known by a provider's format, or by its name, place and shape together. Randomness
alone is never enough: commit hashes, digests and UUIDs are random too, and facts need them.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from wikifact.domain.fields import rewritten
from wikifact.domain.masks import MASK, Masked
from wikifact.domain.validation import build
from wikifact.safety.secret_names import Kind, word_set
from wikifact.safety.secret_places import Candidate, Place, candidates, whole
from wikifact.safety.secret_values import (
    WELL_KNOWN,
    Shape,
    Span,
    shape_of,
    shaped_secrets,
    stands_for_a_secret,
)

# A shorter value turns up by chance. A longer one is known by this much of its start.
_SHORTEST, _LONGEST = 5, 64
_START = re.compile(r"(?<![A-Za-z0-9])\S")
_WORD_CHARACTER = re.compile("[A-Za-z0-9]")
_REST = re.compile(r"[\w+/=-]*+(?:\.[\w+/=-]++)*+", re.ASCII)
_AS_A_NAME = re.compile(r"""(?:[=:] ?["']?|[/_-])$""")
_IDENTIFIER = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)+")
_ORDINARY = Shape.WORD | Shape.WORDS | Shape.NAME | Shape.NUMBER

# Where a secret stands, and what it is called.
Secret = tuple[Span, str]

# Each of these takes in the one before it.
_NEVER = Shape.NONE
_RANDOM = Shape.RANDOM
_LONG = _RANDOM | Shape.DIGEST
_MIXED = _LONG | Shape.MIXED
_LABEL = _MIXED | Shape.LABEL
_NUMBER = _LABEL | Shape.NUMBER
_WORD = _NUMBER | Shape.WORD
_WORDS = _WORD | Shape.WORDS
_PHRASE = _WORDS | Shape.PHRASE
_ANY = _PHRASE | Shape.NAME
# A name with joints is as likely to be that of a stored secret.
_UNJOINED = _MIXED | Shape.WORD

_PLACES = (Place.VARIABLE, Place.SETTING, Place.STRING, Place.STATED, Place.BESIDE, Place.NEAR)
# fmt: off
_SECRET_SHAPES = {
    #                 variable   setting    string     stated     beside     near
    Kind.PASSWORD:   (_ANY,      _WORDS,    _PHRASE,   _NUMBER,   _LABEL,    _RANDOM),
    Kind.CREDENTIAL: (_ANY,      _WORDS,    _PHRASE,   _LABEL,    _MIXED,    _RANDOM),
    Kind.SECRET:     (_PHRASE,   _MIXED,    _UNJOINED, _MIXED,    _LONG,     _RANDOM),
    Kind.TOKEN:      (_UNJOINED, _MIXED,    _MIXED,    _MIXED,    _LONG,     _RANDOM),
    Kind.KEY:        (_MIXED,    _MIXED,    _MIXED,    _LONG,     _RANDOM,   _RANDOM),
    Kind.VAGUE:      (_MIXED,    _LONG,     _LONG,     _RANDOM,   _NEVER,    _NEVER),
}

M = TypeVar("M", bound=BaseModel)

_MOST_LISTED = 50
# People's own words. Other fields name things, and a password that is the same word leaves them be.
_WORDED = word_set(
    "claim text context query q quote now_reads learned_from source reason content ref diff"
)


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
# fmt: on


def mask(text: str) -> str:
    """Replace each secret with `[secret]`. Every line stays where it was."""
    return mask_together([text])[0][0]


def mask_together(
    texts: Sequence[str], labels: Collection[int] = ()
) -> list[tuple[str, list[str]]]:
    """Each text masked, with the names of its secrets.

    A value that one text shows to be a secret is masked in all, except in those whose positions
    are among `labels`.
    """
    results: list[tuple[str, list[str]]] = [(text, []) for text in texts]
    repeats = Repeats()
    # A mask can put a word boundary before a second secret, so look again until none is left.
    unsettled = dict(enumerate(texts))
    while unsettled:
        found = {at: list(secrets_in(text)) for at, text in unsettled.items()}
        known = len(repeats)
        for at, secrets in found.items():
            repeats.learn(unsettled[at], secrets)
        affected = range(len(texts)) if len(repeats) > known else list(found)
        unsettled = {}
        for at in affected:
            text, names = results[at]
            secrets = [*found.get(at, ()), *(() if at in labels else repeats.find(text))]
            if secrets and (hidden := _hidden(text, secrets, names)) != text:
                results[at], unsettled[at] = (hidden, names), hidden
    return results


def secrets_in(text: str) -> Iterator[Secret]:
    last = (0, 0)
    for candidate in candidates(text):
        start, end = candidate.span
        is_inside = last[0] <= start and end <= last[1]
        if not is_inside and _is_secret(candidate, text[start:end]):
            last = whole(text, candidate.span)
            yield last, candidate.name
    yield from shaped_secrets(text)


def _is_secret(candidate: Candidate, value: str) -> bool:
    if value.startswith(MASK[:-1]):
        return False
    if candidate.place is Place.SLOT:
        return not stands_for_a_secret(value)
    if (candidate.kind, candidate.place) == (Kind.PASSWORD, Place.STATED) and value in WELL_KNOWN:
        return True
    return bool(shape_of(value) & _SECRET_SHAPES[candidate.kind][_PLACES.index(candidate.place)])


def _hidden(text: str, secrets: Iterable[Secret], names: list[str]) -> str:
    pieces: list[str] = []
    done = 0
    for (start, end), name in sorted(secrets, key=lambda secret: secret[0][0]):
        if start >= done:
            pieces += (text[done:start], MASK)
            names.append(name)
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def masked(model: M) -> M:
    """The very same object if it holds no secret."""
    return masked_and_listed(model)[0]


def masked_and_listed(model: M) -> tuple[M, list[Masked]]:
    plain = model.model_dump()
    fields = list(_strings(plain, "", worded=False))
    labels = {at for at, (_, _, worded) in enumerate(fields) if not worded}
    results = mask_together([text for _, text, _ in fields], labels)
    places = dict.fromkeys(
        (field, name)
        for (field, _, _), (_, names) in zip(fields, results, strict=True)
        for name in names
    )
    if not places:
        return model, []
    hidden = (text for text, _ in results)
    listed = [Masked(field=field, key=mask(name)) for field, name in list(places)[:_MOST_LISTED]]
    return build(type(model), rewritten(plain, lambda _: next(hidden))), listed


def _strings(value: Any, field: str, worded: bool) -> Iterator[tuple[str, str, bool]]:
    """In the order in which `rewritten` visits them."""
    if isinstance(value, str):
        yield field, value, worded
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _strings(item, f"{field}.{position}", worded)
    elif isinstance(value, dict):
        for name, item in value.items():
            is_path = name == "ref" and value.get("kind") not in ("command", "url", "user")
            inner = f"{field}.{name}" if field else name
            yield from _strings(item, inner, name in _WORDED and not is_path)
