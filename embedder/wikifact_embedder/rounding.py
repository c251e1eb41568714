"""Rounds a dense layer's weights to 8 bits, so that its output changes as little as it can."""

import numpy as np
from numpy.typing import NDArray

from wikifact_embedder.layout import Floats

# Keeps the rounding from relying on directions that the sample happens to lack.
_DAMPING = 0.01
# x86 without VNNI multiplies two neighbouring weights by inputs of up to 255, and adds the products
# in 16 bits. So each pair shares this range, which costs less than a bit.
MOST = 127


def hadamard(size: int) -> Floats:
    """A rotation that is its own inverse, and spreads each input evenly over all outputs."""
    signs = np.bitwise_count(np.bitwise_and.outer(np.arange(size), np.arange(size))) % 2
    return np.asarray(np.where(signs, -1, 1) / size**0.5, np.float32)


def to_bytes(weight: Floats, moments: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The levels, and a scale for each column. `moments` is XᵀX, for sample inputs X.

    Each row's rounding error is made up for in the rows after it, as far as their inputs move
    with its own. This is GPTQ (Frantar and others, 2022).
    """
    pairs = weight[0::2] + weight[1::2]
    scales = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0)) / MOST
    damped = moments + np.eye(len(moments)) * moments.diagonal().mean() * _DAMPING
    # Factored from the last row up, which spares the paper's inverse.
    factor = np.linalg.cholesky(damped[::-1, ::-1])[::-1, ::-1]
    shares = np.ascontiguousarray((factor / factor.diagonal()).T, np.float32)
    exact = np.ascontiguousarray(weight / scales)
    errors = np.zeros_like(exact)
    levels = np.empty(exact.shape, np.int8)
    for row, wanted in enumerate(exact):
        taken = levels[row - 1].astype(np.int16) * (row % 2)
        least, most = -MOST - taken.clip(max=0), MOST - taken.clip(min=0)
        levels[row] = np.rint(wanted + shares[row, :row] @ errors[:row]).clip(least, most)
        errors[row] = wanted - levels[row]
    return levels, scales
