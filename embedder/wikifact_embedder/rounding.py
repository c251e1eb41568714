"""Rounds a dense layer's weights to 8 bits, so that its output changes as little as it can."""

import numpy as np
from numpy.typing import NDArray

from wikifact_embedder.layout import Floats

# Keeps the rounding from relying on directions that the sample happens to lack.
_DAMPING = 0.01


def hadamard(size: int) -> Floats:
    """A rotation that is its own inverse, and spreads each input evenly over all outputs."""
    signs = np.bitwise_count(np.bitwise_and.outer(np.arange(size), np.arange(size))) % 2
    return np.asarray(np.where(signs, -1, 1) / size**0.5, np.float32)


def to_bytes(weight: Floats, moments: Floats, most: int) -> tuple[NDArray[np.int8], Floats]:
    """The levels, up to `most`, and a scale for each column. `moments` is XᵀX, for sample inputs X.

    Each row's rounding error is made up for in the rows after it, as far as their inputs move
    with its own. This is GPTQ (Frantar and others, 2022).
    """
    scales = np.abs(weight).max(axis=0) / most
    damped = moments + np.eye(len(moments)) * moments.diagonal().mean() * _DAMPING
    # Factored from the last row up, which spares the paper's inverse.
    factor = np.linalg.cholesky(damped[::-1, ::-1])[::-1, ::-1]
    shares = np.ascontiguousarray((factor / factor.diagonal()).T, np.float32)
    exact = np.ascontiguousarray(weight / scales)
    errors = np.zeros_like(exact)
    levels = np.empty(exact.shape, np.int8)
    for row, wanted in enumerate(exact):
        levels[row] = np.rint(wanted + shares[row, :row] @ errors[:row]).clip(-most, most)
        errors[row] = wanted - levels[row]
    return levels, scales
