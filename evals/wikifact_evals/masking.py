"""How often masking misses a made-up secret, and how often it hides what is none."""

import base64
import re
import string
import time
import tomllib
import uuid
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from wikifact.safety.secrets import mask
from wikifact_evals.measuring import Share, Tally

_ALPHANUMERIC = string.ascii_letters + string.digits


Maker = Callable[[Random], str]

# So much of a secret, left in one piece, counts as a leak.
_LEAK_CHARS = 6
_SOURCE = re.compile(r"(?:\.(?:py|pyi|md|rst|txt|toml|cfg|ini|ya?ml|html)|METADATA)$")
_MENTION = re.compile("pass(?:word|wd|phrase)|secret|token|key|auth|credential", re.IGNORECASE)


@dataclass(frozen=True)
class Sample:
    group: str
    text: str
    secret: str


def _letters(rng: Random, alphabet: str, shortest: int, longest: int) -> str:
    return "".join(rng.choices(alphabet, k=rng.randint(shortest, longest)))


def _word(rng: Random) -> str:
    syllables = (rng.choice("bdfgklmnprtvz") + rng.choice("aeiou") for _ in range(4))
    return "".join(syllables)


_KEYS: list[Maker] = [
    lambda rng: _letters(rng, _ALPHANUMERIC, 20, 48),
    lambda rng: _letters(rng, string.ascii_lowercase + string.digits, 24, 40),
    lambda rng: _letters(rng, _ALPHANUMERIC + "-_", 32, 64),
    lambda rng: rng.randbytes(rng.choice([16, 20, 32])).hex(),
    lambda rng: base64.b64encode(rng.randbytes(rng.choice([24, 32, 64]))).decode(),
    lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
]
_PASSWORDS: list[Maker] = [
    lambda rng: _letters(rng, _ALPHANUMERIC, 10, 20),
    lambda rng: _letters(rng, _ALPHANUMERIC + "!#%^*+_-", 12, 20),
    lambda rng: f"{_word(rng).title()}{rng.randint(1, 2030)}{rng.choice(['', '!'])}",
    lambda rng: f"{_word(rng)}-{_word(rng)}-{rng.randint(10, 99)}",
]


def _frames(part: str) -> dict[str, list[str]]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    frames: dict[str, list[str]] = tomllib.loads(text)[part]
    return frames


def secrets(part: str, seed: int) -> Iterator[Sample]:
    """Each frame, with each name, with each shape of value."""
    frames, rng = _frames(part), Random(seed)
    plain = [*_PASSWORDS, _word]
    groups = [
        ("password in a setting", "settings", frames["password_names"], plain),
        ("key in a setting", "settings", frames["key_names"], _KEYS),
        ("password by its name", "loose", frames["password_names"], _PASSWORDS),
        ("key by its name", "loose", frames["key_names"], _KEYS),
        ("password in a DSN or command", "passwords", [""] * 5, plain),
        ("password in prose", "prose_passwords", [""] * 5, _PASSWORDS),
        ("key in a header or prose", "keys", [""] * 5, _KEYS),
    ]
    for group, listed, names, makers in groups:
        for frame in frames[listed]:
            for name in names:
                for secret in (make(rng) for make in makers):
                    text = frame.replace("NAME", name).replace("VALUE", secret)
                    yield Sample(group, text, secret)


def harmless(part: str, seed: int) -> list[str]:
    rng = Random(seed)
    digest, id_ = rng.randbytes(20).hex(), str(uuid.UUID(int=rng.getrandbits(128), version=4))
    return [
        text.replace("DIGEST", digest).replace("UUID", id_) for text in _frames(part)["harmless"]
    ]


def describe(tally: Tally) -> str:
    share, (low, high) = tally.share, tally.share.interval
    counts = f"{share.hits:,} of {share.total:,}"
    return f"{tally.name}: {counts}, {share.value:.2%} ({low:.2%} to {high:.2%})"


def _errors(name: str, total: int, errors: list[str]) -> Tally:
    return Tally(name, Share(len(errors), total), errors)


def leaks(secret: str, masked: str) -> bool:
    starts = range(max(len(secret) - _LEAK_CHARS, 0) + 1)
    return any(secret[start : start + _LEAK_CHARS] in masked for start in starts)


def missed(part: str, seed: int) -> list[Tally]:
    """One for each group, and then one for all."""
    groups: dict[str, list[Sample]] = defaultdict(list)
    samples = list(secrets(part, seed))
    for sample in samples:
        groups[sample.group].append(sample)
    leaked = {one for one in samples if leaks(one.secret, mask(one.text))}
    return [
        _errors(f"Missed, {name}", len(group), [one.text for one in group if one in leaked])
        for name, group in (groups | {"in all": samples}).items()
    ]


def look_alikes(part: str, seed: int) -> Tally:
    texts = harmless(part, seed)
    return _errors(
        "Masked, of harmless look-alikes", len(texts), [t for t in texts if mask(t) != t]
    )


def in_source(wheels: Iterable[zipfile.ZipFile]) -> tuple[Tally, str]:
    """Published source holds next to no secrets, so each changed line counts as a false alarm."""
    seen: set[str] = set()
    changed: dict[str, str] = {}
    chars, seconds = 0, 0.0
    for name, text in _files(wheels):
        started = time.process_time()
        masked = mask(text)
        chars, seconds = chars + len(text), seconds + time.process_time() - started
        for line, after in zip(text.split("\n"), masked.split("\n"), strict=True):
            seen.add(line.strip())
            if line != after:
                changed.setdefault(line.strip(), f"{name}: {line.strip()} => {after.strip()}")
    at_risk = {line for line in seen if _MENTION.search(line)} | changed.keys()
    rate = _errors(
        "Masked, of source lines that name a key or secret", len(at_risk), list(changed.values())
    )
    speed = f"{chars / 1e6 / max(seconds, 1e-9):.1f} million characters a second of CPU"
    return rate, f"{len(seen):,} distinct lines were read, at {speed}."


def _files(wheels: Iterable[zipfile.ZipFile]) -> Iterator[tuple[str, str]]:
    for wheel in wheels:
        for name in filter(_SOURCE.search, wheel.namelist()):
            yield name, wheel.read(name).decode(errors="replace")
