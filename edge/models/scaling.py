"""Bringing features of many kinds to one scale, and finding the directions in which they vary."""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Array


def block_scales(spreads: Array, blocks: Sequence[int], floor: float) -> Array:
    """Factors under which each feature varies about as much as its block's others, and each block as any other.

    `floor` of the block's mean spread is added to each, so that a feature that hardly varied is not blown up.
    """
    lengths = np.repeat(blocks, blocks)
    means = np.repeat(np.add.reduceat(spreads, np.cumsum([0, *blocks[:-1]])), blocks) / lengths
    # A block that never varied (the size of pictures that all have one size) says nothing, and is left out.
    varies = means > 1e-5
    return (varies / (np.sqrt(lengths) * (spreads + floor * means + 1e-5))).astype(np.float32)


def principal_axes(centred: Array, count: int) -> Array:
    """[d, at most `count`], the strongest first."""
    from sklearn.utils.extmath import randomized_svd

    count = max(1, min(count, *centred.shape))
    return np.ascontiguousarray(randomized_svd(centred, count, n_iter=1, random_state=0)[2].T)
