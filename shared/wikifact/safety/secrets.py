"""Masks secrets in callers' text before it is stored, logged or shown to a model.

A secret is known by a provider's format, or by its name, place and shape together. Randomness
alone is never enough: commit hashes, digests and UUIDs are random too, and facts need them.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from wikifact.domain.masks import MASK
from wikifact.safety.secret_names import Kind
from wikifact.safety.secret_places import Candidate, Place, candidates, whole
from wikifact.safety.secret_repeats import Repeats
from wikifact.safety.secret_shapes import shaped_secrets
from wikifact.safety.secret_values import WELL_KNOWN, Shape, Span, shape_of, stands_for_a_secret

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
