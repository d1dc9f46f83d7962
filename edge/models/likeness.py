"""Whether a vector is like the taught members of one class."""

from typing import Self

import numpy as np
from msgspec import Struct, structs

from edge.arrays import Array
from edge.models.base import Rows
from edge.models.scaling import block_scales, principal_axes

_AXES = 48
_FOLDS = 4
_OUTLYING = 3.5  # standard deviations


class Likeness(Struct, frozen=True):
    """Probabilistic PCA: the ways in which the class was seen to vary count for little, any other way in full."""

    mean: np.ndarray
    scales: np.ndarray
    axes: np.ndarray  # each as long as the root of the share that it forgives
    limit: float = 1.0

    @classmethod
    def fit(cls, members: Rows, doubted_share: float) -> Self:
        """With the limit that about `doubted_share` of new members exceed, judged on members that were held out."""
        from scipy.stats import t

        folds = members.folds(_FOLDS)
        held_out = [cls._of(members[folds != fold]).strangeness(members.vectors[folds == fold]) for fold in set(folds)]
        logs = np.log(np.concatenate(held_out) + 1e-6)
        # One bad photo among the taught must not widen the limit for its like.
        middle, upper = np.quantile(logs, (0.5, 0.84))
        logs = logs[logs <= middle + _OUTLYING * max(upper - middle, 0.1)]
        # Few pictures show no tail, so Student's distribution supplies one; many show theirs.
        count = len(np.unique(members.groups))
        predicted = logs.mean() + max(logs.std(), 0.1) * t.isf(doubted_share, count - 1) * np.sqrt(1 + 1 / count)
        return structs.replace(
            cls._of(members), limit=float(np.exp(max(predicted, np.quantile(logs, 1 - doubted_share))))
        )

    @classmethod
    def _of(cls, members: Rows) -> Self:
        mean = members.vectors.mean(axis=0)
        scales = block_scales(members.vectors.std(axis=0), members.blocks, 0.1)
        centred = (members.vectors - mean) * scales
        axes = principal_axes(centred, min(_AXES, len(members) // 3))
        variances = ((centred @ axes) ** 2).mean(axis=0) + np.float32(1e-9)
        weakest = max(variances.min(), variances.max() / 1000)
        return cls(mean, scales, axes * np.sqrt((1 - weakest / variances).clip(0)))

    def strangeness(self, vectors: Array) -> Array:
        """[n], over 1 where a vector is not like the class."""
        scaled = (vectors - self.mean) * self.scales
        forgiven = scaled @ self.axes
        return np.sqrt(np.maximum((scaled * scaled).sum(axis=1) - (forgiven * forgiven).sum(axis=1), 0)) / self.limit
