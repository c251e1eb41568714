"""The model as the questions use it: a pass over two texts, and a head that scores it."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from wikifact_worker.judges.local.checks import Checks
from wikifact_worker.judges.local.graph import Floats
from wikifact_worker.judges.local.nli import MAX_TOKENS, Nli, Reading

JUDGE = "local"
COULD_NOT_TELL = "The local judge could not tell"
UNREADABLE = f"{COULD_NOT_TELL}: it reads only English and code."
# 16 KB each.
_CACHED_PASSES = 1_024

WEIGHTS = Path(__file__).parent / "weights"
# Just below the top, the model still tells "another setting" from "another value". Its verdict
# has collapsed both into "contradiction".
_LAYERS = [17, 19, 21, 23]


class Reader:
    """A pair that was read lately is not read again."""

    def __init__(self, nli: Nli) -> None:
        self._nli = nli
        self.count = nli.count
        self.read = lru_cache(_CACHED_PASSES)(self._read)

    def fits(self, premise: str, hypothesis: str) -> bool:
        """Would one pass read all of both, beside its three markers?"""
        return self.count(premise) + self.count(hypothesis) + 3 <= MAX_TOKENS

    def entailment(self, premise: str, hypothesis: str) -> float:
        """The model's own probability, with no head."""
        [(entailed, _, _)] = self._nli.probabilities([(premise, hypothesis)])
        return entailed

    def _read(self, premise: str, hypothesis: str) -> Floats:
        return summary(self._nli.read(premise, hypothesis))


def summary(reading: Reading) -> Floats:
    """The part of a pass that the heads use: the logits, then the hidden states."""
    return np.concatenate([reading.logits, reading.states[_LAYERS].ravel()], dtype=np.float32)


def inputs(checks: Checks, summarised: Floats) -> Floats:
    return np.concatenate([list(checks.values()), summarised], dtype=np.float32)


@dataclass(frozen=True)
class Head:
    """A fitted linear layer, which turns a pass and the code's checks into probabilities."""

    labels: tuple[str, ...]
    checks: tuple[str, ...]
    weights: Floats
    bias: Floats
    # A check that blends two readings, or none. The rows are then the base's and the slope's.
    blend: str = ""

    @classmethod
    def load(cls, name: str) -> "Head":
        with np.load(WEIGHTS / f"{name}.npz") as saved:
            labels, checks = tuple(saved["labels"].tolist()), tuple(saved["checks"].tolist())
            return cls(labels, checks, saved["weights"], saved["bias"], str(saved["blend"]))

    def save(self, name: str) -> None:
        np.savez_compressed(WEIGHTS / f"{name}.npz", **vars(self))

    def probabilities(self, checks: Checks, summarised: Floats) -> dict[str, float]:
        if tuple(checks) != self.checks:
            raise ValueError("The checks changed since the fit. Run `python -m evals.fit`.")
        logits = self.weights @ inputs(checks, summarised) + self.bias
        if self.blend:
            base, slope = np.split(logits, 2)
            logits = base + checks[self.blend] * slope
        odds = np.exp(logits - logits.max())
        return dict(zip(self.labels, (odds / odds.sum()).tolist(), strict=True))
