"""The fitted linear heads, which turn a pass and the code's checks into probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wikifact_worker.judges.local.model.graph import Floats
from wikifact_worker.judges.local.model.nli import Reading

WEIGHTS = Path(__file__).parent / "weights"
# Just below the top, the model still tells "another setting" from "another value". Its verdict
# has collapsed both into "contradiction".
_LAYERS = [17, 19, 21, 23]

Checks = Mapping[str, float]


def summary(reading: Reading) -> Floats:
    """The part of a pass that the heads use: the logits, then the hidden states."""
    return np.concatenate([reading.logits, reading.states[_LAYERS].ravel()], dtype=np.float32)


def inputs(checks: Checks, summarised: Floats) -> Floats:
    return np.concatenate([list(checks.values()), summarised], dtype=np.float32)


@dataclass(frozen=True)
class Head:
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
