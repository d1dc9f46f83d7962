"""Calibrating and scoring forecasts, quickly enough for hundreds of candidates."""

import numpy as np

from edge.arrays import Array
from edge.models.base import Rows, softmax


class Judge:
    """Scores held-out forecasts, with every class counting alike."""

    def __init__(self, rows: Rows, repeats: int = 1) -> None:
        self._weights = np.tile(rows.balancing_weights(), repeats) / (repeats * len(rows))
        self._truth = np.eye(rows.classes, dtype=np.float32)[np.tile(rows.labels, repeats)]
        # As in Platt's method, or a clean split would claim certainty.
        doubt = 1 / (len(np.unique(rows.groups)) + 2)
        self._doubted = self._truth * (1 - doubt) + doubt / rows.classes

    def loss(self, scores: Array) -> float:
        """Brier's, which one wrong label cannot dominate."""
        return float(self._weights @ ((_probabilities(scores) - self._truth) ** 2).sum(axis=1))

    def calibrated(self, scores: Array) -> tuple[float, float]:
        """The factor on `scores` under which the labels are likeliest, and the loss with it."""
        scores = scores - scores.max(axis=1, keepdims=True)
        # Beyond the runner-up, how far behind a class is says nothing about the doubt.
        behind = np.partition(scores, -2, axis=1)[:, -2:-1]
        target = self._weights @ (
            (self._truth * scores).sum(axis=1) + (self._doubted - self._truth).max() * behind[:, 0]
        )
        unit, low, high = 1 / (-float(behind.mean()) + 1e-20), -5.0, 6.0
        for _ in range(8):
            middle = (low + high) / 2
            expected = self._weights @ np.einsum("ij,ij->i", _probabilities(scores * (unit * 2.0**middle)), scores)
            low, high = (middle, high) if expected < target else (low, middle)
        factor = unit * 2.0 ** ((low + high) / 2)
        return factor, self.loss(scores * factor)


def _probabilities(scores: Array) -> Array:
    return softmax(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))  # denormals are slow
