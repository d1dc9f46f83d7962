"""A small neural net."""

import warnings
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, field, structs

from edge.arrays import Array, empty
from edge.models.base import Rows
from edge.models.prepared import Prepared


class Network(Prepared, tag="net", frozen=True):
    """One hidden layer of tanh neurons."""

    scale: bool = True
    hidden: Annotated[int, Meta(ge=1, le=1024)] = 8
    decay: Annotated[float, Meta(ge=0, le=1000)] = 1.0  # the penalty on squared weights
    iterations: Annotated[int, Meta(ge=1, le=100_000)] = 200
    seed: Annotated[int, Meta(ge=0, le=999_999)] = 0
    inner_: np.ndarray = field(default_factory=empty)  # a layer's weights, with its bias as the last row
    outer_: np.ndarray = field(default_factory=empty)

    def fitted_to_points(self, rows: Rows) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        # Stopping at `iterations` is meant. Folds are fitted on threads, where catch_warnings is not safe.
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural_network")
        # Small classes are repeated, since scikit-learn takes no weights here before 1.7.
        largest = np.bincount(rows.labels).max()
        rows = rows[np.concatenate([np.resize(np.flatnonzero(rows.labels == n), largest) for n in range(rows.classes)])]
        net = MLPClassifier(
            (self.hidden,), "tanh", solver="lbfgs", alpha=self.decay, max_iter=self.iterations, random_state=self.seed
        ).fit(rows.vectors.astype(np.float64), rows.labels)
        inner, outer = map(np.vstack, zip(net.coefs_, net.intercepts_, strict=True))
        if rows.classes == 2:  # one output, the log odds of the second class
            outer = np.hstack([np.zeros_like(outer), outer])
        return structs.replace(self, inner_=inner, outer_=outer)

    def scores_of_points(self, points: Array) -> Array:
        return np.tanh(points @ self.inner_[:-1] + self.inner_[-1]) @ self.outer_[:-1] + self.outer_[-1]
