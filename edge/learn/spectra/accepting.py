"""Limits under which classes accept a stated share of members that they were not taught with."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from edge.arrays import Array
from edge.learn.spectra.folding import splits, thinned
from edge.models.base import Rows
from edge.models.simca import Simca
from edge.spectra.pretreatment import Pretreatment

_CHOOSING_ROWS, _TRUSTED_ROWS = 600, 50
_POOLED_ROWS = 5  # what all classes together count for in one class's usual distance
_CLOSE_ODDS = 0.5  # a class this likely, against the likeliest, is never ruled out


def held_out_distances(fit: Callable[[Array, Array], Simca], treated: Array, rows: Rows) -> Array:
    distances = np.zeros((len(rows), rows.classes))
    for taught, tested in splits(rows):
        distances[tested] = fit(treated[taught], rows.labels[taught]).distances(treated[tested])
    return distances


def strictest(rows: Rows, pretreatments: Sequence[Pretreatment], lost: float) -> Pretreatment:
    """The one under which class models best turn the other classes away, as they should a stranger."""
    rows = thinned(rows, _CHOOSING_ROWS)
    others = rows.labels[:, None] != np.arange(rows.classes)

    def strictness(pretreatment: Pretreatment) -> float:
        distances = held_out_distances(Simca.soft, pretreatment.applied(rows.vectors), rows)
        return float(np.log(np.clip(distances / limits(distances, rows, lost), 0.5, 3))[others].mean())

    return max(pretreatments, key=strictness) if len(pretreatments) > 1 else pretreatments[0]


def limits(distances: Array, rows: Rows, lost: float) -> Array:
    """Each class's limit on held-out `distances`: its usual distance, times a factor that all share."""
    own = distances[np.arange(len(rows)), rows.labels]
    logs = np.log(own + 1e-9 * own.max() + 1e-50)
    usual = np.bincount(rows.labels, logs) + _POOLED_ROWS * logs.mean()
    counts = np.bincount(rows.labels) + _POOLED_ROWS
    # A row has no say in the usual distance that it is measured by, as a new one has none.
    beyond = logs - (usual[rows.labels] - logs) / (counts[rows.labels] - 1)
    return np.asarray(np.exp(usual / counts + _covering(beyond, lost)))


def least_odds(probabilities: Array, rows: Rows, lost: float) -> float:
    """The odds against the likeliest class under which only the share `lost` of true classes fall."""
    odds = probabilities[np.arange(len(rows)), rows.labels] / probabilities.max(axis=1)
    # The fewer the rows, the more a model that they chose flatters itself on them.
    trust = len(rows) ** 2 / (len(rows) ** 2 + _TRUSTED_ROWS**2)
    return trust * min(_CLOSE_ODDS, float(np.quantile(odds, lost, method="lower")))


def _covering(values: Array, lost: float) -> float:
    """A new value is as likely to fall in any of the n + 1 gaps. Past the last, the tail is taken as exponential."""
    ordered, rank = np.sort(values), math.ceil((len(values) + 1) * (1 - lost))
    if rank <= len(values):
        return float(ordered[rank - 1])
    return float(ordered[-1] - 0.5 * values.std() * math.log(lost * (len(values) + 1)))
