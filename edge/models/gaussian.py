"""How far a vector lies from the usual ones, in their own spread."""

from typing import Self

import numpy as np
from msgspec import Struct

from edge.arrays import Array

_RIDGE, _LEAST_VARIANCE = 0.01, 1e-5


class Gaussian(Struct, frozen=True):
    whitening: np.ndarray  # [d, d]
    centre: np.ndarray  # whitened

    @classmethod
    def fit(cls, vectors: Array) -> Self:
        """On `vectors` [n, d]. A ridge keeps a direction in which they never vary from outvoting the rest."""
        covariance = np.cov(vectors, rowvar=False, bias=True)
        covariance += np.diag(_RIDGE * covariance.diagonal() + _LEAST_VARIANCE)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)
        return cls(whitening, whitening @ vectors.mean(axis=0, dtype=np.float64).astype(np.float32))

    def distances(self, features: Array) -> Array:
        """[n] for `features` [d, n]: the squared Mahalanobis distance over d, which averages 1 for usual vectors."""
        offsets = self.whitening @ features
        offsets -= self.centre[:, None]
        return np.einsum("dn,dn->n", offsets, offsets) / np.float32(len(offsets))
