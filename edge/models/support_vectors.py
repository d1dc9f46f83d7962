"""A support vector machine."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, field, structs

from edge.arrays import Array, empty
from edge.kernels.distances import euclidean
from edge.models.base import Rows
from edge.models.prepared import Prepared


class SupportVectors(Prepared, tag="svm", frozen=True):
    """An SVM with an RBF kernel for each class against the rest."""

    scale: bool = True
    cost: Annotated[float, Meta(gt=0, le=100_000)] = 10.0
    gamma: Annotated[float, Meta(gt=0, le=1000)] = 1.0  # in units of 1 / (features x their variance)
    gamma_: float = 0.0
    support_: np.ndarray = field(default_factory=empty)
    weights_: np.ndarray = field(default_factory=empty)
    bias_: np.ndarray = field(default_factory=empty)

    def fitted_to_points(self, rows: Rows) -> Self:
        from sklearn.svm import SVC

        gamma = self.gamma / (rows.vectors.shape[1] * float(rows.vectors.var()) or 1)
        weights, bias = np.zeros((len(rows), rows.classes)), np.zeros(rows.classes)
        for label in range(rows.classes if rows.classes > 1 else 0):
            machine = SVC(C=self.cost, gamma=gamma, class_weight="balanced").fit(rows.vectors, rows.labels == label)
            weights[machine.support_, label], bias[label] = machine.dual_coef_[0], machine.intercept_[0]
        used = weights.any(axis=1)
        return structs.replace(self, gamma_=gamma, support_=rows.vectors[used], weights_=weights[used], bias_=bias)

    def scores_of_points(self, points: Array) -> Array:
        return np.exp(-self.gamma_ * euclidean(points, self.support_) ** 2) @ self.weights_ + self.bias_
