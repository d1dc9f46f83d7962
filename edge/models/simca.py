"""SIMCA: a model of principal components for each class, and a limit on the distance to it."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct, structs

from edge.arrays import Array

_MOST_COMPONENTS = 100
_SHARED_AXES, _SOFT_COMPONENTS = 48, 10
_SCORES_WEIGHT = 0.5  # of the distance within a class's plane, beside that from it


class Simca(Struct, kw_only=True, frozen=True):
    """Class models. Their means and loadings are written in one basis, so that a vector is read only once."""

    centre: np.ndarray  # [m]
    basis: np.ndarray  # [m, r], orthonormal
    means: np.ndarray  # [r, classes]
    loadings: np.ndarray  # [r, classes * most components], padded with zeros
    mean_scores: np.ndarray  # [classes * most components]
    mean_squares: np.ndarray  # [classes]
    components: tuple[int, ...]
    limits: np.ndarray  # [classes], of the squared distance

    def distances(self, treated: Array) -> Array:
        """[n, classes]. A class accepts up to 1."""
        vectors = treated - self.centre
        points = vectors @ self.basis
        scores = (points @ self.loadings - self.mean_scores).reshape(
            len(points), len(self.limits), max(self.components)
        )
        squares = np.einsum("ij,ij->i", vectors, vectors)[:, None] - 2 * (points @ self.means) + self.mean_squares
        return np.asarray(np.sqrt(np.maximum(squares - np.einsum("ijk,ijk->ij", scores, scores), 0) / self.limits))

    def widened(self, factors: Array) -> Self:
        """With each class's limit at this multiple of its distance."""
        return structs.replace(self, limits=self.limits * factors**2)

    @classmethod
    def by_f_test(cls, vectors: Array, labels: Array, level: float, least_gain: float) -> Self:
        """Wold's method. Components are added while each explains `least_gain` of its class's variance."""
        from scipy.special import fdtri

        centre, length = vectors.mean(axis=0), vectors.shape[1]
        means, loadings, limits = [], [], []
        for label in range(labels.max() + 1):
            members = vectors[labels == label]
            mean, axes, squares = principal_axes(members, _MOST_COMPONENTS)
            total = float(((members - mean) ** 2).sum())
            count = min(max(1, int((squares >= least_gain * total).sum())), max(len(members) - 2, 0), length - 1)
            spare = max(len(members) - count - 1, 1)
            critical = fdtri(length - count, spare * (length - count), level)
            means.append(mean - centre)
            loadings.append(axes[:, :count])
            limits.append(critical * (total - squares[:count].sum()) / spare)
        basis = np.linalg.qr(np.column_stack([*means, *loadings]))[0]
        inside = [basis.T @ each for each in loadings]
        return cls._of(centre, basis, np.array(means) @ basis, inside, np.maximum(limits, _rounding(vectors)))

    @classmethod
    def soft(cls, vectors: Array, labels: Array) -> Self:
        """Models that also count how far out a vector lies within a class's plane. Set their limits with `widened`."""
        centre, basis, _ = principal_axes(vectors, _SHARED_AXES)
        vectors = vectors - centre
        points, least = vectors @ basis, _rounding(vectors)
        outside = np.maximum(np.einsum("ij,ij->i", vectors, vectors) - np.einsum("ij,ij->i", points, points), 0)
        means, loadings = [], []
        for label in range(labels.max() + 1):
            members = points[labels == label]
            mean, axes, squares = principal_axes(members, _SHARED_AXES)
            count = min(_SOFT_COMPONENTS, len(members) // 3, len(squares) // 2)
            residual = (squares[count:].sum() + outside[labels == label].sum()) + least
            # Only part of a score is taken off the distance: what stays is Hotelling's T², in the residual's units.
            staying = _SCORES_WEIGHT * residual / (count * squares[:count] + least)
            means.append(mean)
            loadings.append(axes[:, :count] * np.sqrt(1 - np.minimum(staying, 1)))
        return cls._of(centre, basis, np.array(means), loadings, np.ones(len(means)))

    @classmethod
    def _of(cls, centre: Array, basis: Array, means: Array, loadings: Sequence[Array], limits: Array) -> Self:
        counts = tuple(each.shape[1] for each in loadings)
        padded = [np.pad(each, ((0, 0), (0, max(counts) - each.shape[1]))) for each in loadings]
        return cls(
            centre=centre,
            basis=np.ascontiguousarray(basis),
            means=np.ascontiguousarray(means.T),
            loadings=np.ascontiguousarray(np.hstack(padded)),
            mean_scores=np.concatenate([mean @ each for mean, each in zip(means, padded, strict=True)]),
            mean_squares=(means**2).sum(axis=1),
            components=counts,
            limits=limits,
        )


def principal_axes(vectors: Array, most: int) -> tuple[Array, Array, Array]:
    """The mean, the first axes [m, at most `most`] and the sum of squares along each."""
    mean = vectors.mean(axis=0)
    vectors = vectors - mean
    if min(vectors.shape) <= 2 * most + 100:
        if len(vectors) > 2 * vectors.shape[1]:
            squares, axes = np.linalg.eigh(vectors.T @ vectors)
            return mean, axes[:, ::-1][:, :most], np.maximum(squares[::-1][:most], 0)
        _, lengths, rows = np.linalg.svd(vectors, full_matrices=False)
    else:
        from sklearn.utils.extmath import randomized_svd

        _, lengths, rows = randomized_svd(vectors, most, n_iter=1, power_iteration_normalizer="LU", random_state=0)
    return mean, rows[:most].T, lengths[:most] ** 2


def _rounding(vectors: Array) -> float:
    """A squared distance too small to tell from none."""
    return 1e-12 * float(vectors.var(axis=0).sum()) + 1e-100
