"""Counts the secrets that survive masking, and the harmless lines that it changes."""

import re
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from wikifact.safety.secrets import mask
from wikifact_evals.masking import made_up
from wikifact_evals.stats import wilson

# So much of a secret, left in one piece, counts as a leak.
_LEAK_CHARS = 6
_SOURCE = re.compile(r"(?:\.(?:py|pyi|md|rst|txt|toml|cfg|ini|ya?ml|html)|METADATA)$")
_MENTION = re.compile("pass(?:word|wd|phrase)|secret|token|key|auth|credential", re.IGNORECASE)


@dataclass
class Rate:
    name: str
    total: int = 0
    errors: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        low, high = wilson(len(self.errors), self.total)
        share = len(self.errors) / max(self.total, 1)
        counts = f"{len(self.errors):,} of {self.total:,}"
        return f"{self.name}: {counts}, {share:.2%} ({low:.2%} to {high:.2%})"


def leaks(secret: str, masked: str) -> bool:
    starts = range(max(len(secret) - _LEAK_CHARS, 0) + 1)
    return any(secret[start : start + _LEAK_CHARS] in masked for start in starts)


def missed(part: str, seed: int) -> list[Rate]:
    groups: dict[str, list[made_up.Sample]] = defaultdict(list)
    for sample in made_up.secrets(part, seed):
        groups[sample.group].append(sample)
    rates = [
        Rate(
            f"Missed, {group}",
            len(samples),
            [one.text for one in samples if leaks(one.secret, mask(one.text))],
        )
        for group, samples in groups.items()
    ]
    errors = [text for rate in rates for text in rate.errors]
    return [*rates, Rate("Missed, in all", sum(rate.total for rate in rates), errors)]


def look_alikes(part: str, seed: int) -> Rate:
    texts = made_up.harmless(part, seed)
    return Rate("Masked, of harmless look-alikes", len(texts), [t for t in texts if mask(t) != t])


def in_source(wheels: Iterable[zipfile.ZipFile]) -> tuple[Rate, str]:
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
    rate = Rate("Masked, of source lines that name a key or secret", len(at_risk))
    rate.errors = list(changed.values())
    speed = f"{chars / 1e6 / max(seconds, 1e-9):.1f} million characters a second of CPU"
    return rate, f"{len(seen):,} distinct lines were read, at {speed}."


def _files(wheels: Iterable[zipfile.ZipFile]) -> Iterator[tuple[str, str]]:
    for wheel in wheels:
        for name in filter(_SOURCE.search, wheel.namelist()):
            yield name, wheel.read(name).decode(errors="replace")
