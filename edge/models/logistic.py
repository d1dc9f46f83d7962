"""Logistic regression."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, field, structs

from edge.arrays import Array, empty
from edge.models.base import Classifier, Rows


class Logistic(Classifier, tag="logistic", frozen=True):
    """Multinomial, on standardised features, with every class weighing the same."""

    c: Annotated[float, Meta(gt=0)] = 0.1
    weights_: np.ndarray = field(default_factory=empty)
    bias_: np.ndarray = field(default_factory=empty)

    def fitted(self, rows: Rows) -> Self:
        from sklearn.linear_model import LogisticRegression

        mean, spread = rows.vectors.mean(axis=0), rows.vectors.std(axis=0) + 1e-3
        model = LogisticRegression(C=self.c, class_weight="balanced", max_iter=500)
        model.fit((rows.vectors - mean) / spread, rows.labels)
        weights, bias = model.coef_ / spread, model.intercept_ - model.coef_ @ (mean / spread)
        if rows.classes == 2:
            weights, bias = np.vstack([-weights, weights]) / 2, np.hstack([-bias, bias]) / 2
        return structs.replace(self, weights_=weights.T.copy(), bias_=bias)

    def scores(self, vectors: Array) -> Array:
        return vectors @ self.weights_ + self.bias_
