"""Made-up secrets in many places, and harmless texts that resemble them."""

import base64
import string
import tomllib
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

_ALPHANUMERIC = string.ascii_letters + string.digits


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


Maker = Callable[[Random], str]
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
    text = Path(__file__).with_name("frames.toml").read_text(encoding="utf-8")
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
