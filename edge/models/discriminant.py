"""The default classifier: a kernel discriminant on a learned metric."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, field, structs

from edge.arrays import Array, empty
from edge.models.base import Classifier, Rows, squared_distances
from edge.models.scaling import block_scales, principal_axes

_LANDMARKS = 1000  # bounds the time to teach and to judge, however many pictures there are
_TUNING_ROWS = 480
_TUNING_FOLDS = 3


class Discriminant(Classifier, tag="discriminant", frozen=True):
    """Weighs features by how well they part the classes, damps what varies within a class, then runs kernel LDA."""

    components: Annotated[int, Meta(ge=1, le=2048)] = 160
    focus: Annotated[float, Meta(ge=0, le=4)] = 0.8  # 0 weighs all features alike
    damping: Annotated[float, Meta(ge=0)] = 70.0
    gamma: Annotated[float, Meta(gt=0)] = 0.25
    ridge: Annotated[float, Meta(gt=0)] = 0.2
    adapt: bool = True  # whether teaching also tries focus, damping and ridge a step gentler and a step bolder
    mean_: np.ndarray = field(default_factory=empty)
    projection_: np.ndarray = field(default_factory=empty)
    landmarks_: np.ndarray = field(default_factory=empty)
    weights_: np.ndarray = field(default_factory=empty)
    bias_: np.ndarray = field(default_factory=empty)

    def tuned(self, rows: Rows) -> Self:
        if not self.adapt:
            return self
        # Whole pictures only, and a few hundred of them: enough to rank three settings.
        sample = np.random.default_rng(0).permutation(np.flatnonzero(rows.original))
        rank_in_class = np.cumsum(rows.labels[sample, None] == np.arange(rows.classes), axis=0)
        sample = sample[
            rank_in_class[np.arange(len(sample)), rows.labels[sample]] <= max(9, _TUNING_ROWS // rows.classes)
        ]
        rows = rows[sample]
        folds = rows.folds(_TUNING_FOLDS)

        def merit(candidate: Self) -> float:
            scores = np.empty((len(rows), rows.classes))
            for fold in np.unique(folds):
                scores[folds == fold] = candidate.fitted(rows[folds != fold]).scores(rows.vectors[folds == fold])
            own = rows.labels[:, None] == np.arange(rows.classes)
            margins = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
            # Accuracy with its steps rounded off, so that one picture does not decide.
            return float(rows.balancing_weights() @ np.tanh(3 * margins / (np.abs(margins).mean() + 1e-12)))

        steps = [
            structs.replace(
                self,
                adapt=False,
                focus=min(4.0, self.focus * 1.6**step),
                damping=self.damping * 4.0**step,
                ridge=self.ridge / 2.0**step,
            )
            for step in (0, -1, 1)
        ]
        return max(steps, key=merit)

    def fitted(self, rows: Rows) -> Self:
        from scipy.linalg import solve

        weights = rows.balancing_weights()
        mean = weights @ rows.vectors / len(rows)
        projection, points = self._metric(rows, rows.vectors - mean, weights)
        landmarks = points[np.random.default_rng(0).permutation(len(points))[:_LANDMARKS]]

        likeness = self._kernel(points, landmarks).astype(np.float64)
        centres = rows.class_means(likeness)
        within = (likeness - centres[rows.labels]) * np.sqrt(weights)[:, None]
        copies = len(rows) / max(1, rows.original.sum())
        penalty = self._kernel(landmarks, landmarks) + 1e-4 * np.eye(len(landmarks))
        overall = centres.mean(axis=0)
        directions = solve(within.T @ within + self.ridge * copies * penalty, (centres - overall).T, assume_a="sym")
        bias = -((centres + overall).T * directions).sum(axis=0) / 2
        learned = {"weights_": directions * len(rows), "bias_": bias * len(rows)}
        return structs.replace(self, mean_=mean, projection_=projection, landmarks_=landmarks, **learned)

    def scores(self, vectors: Array) -> Array:
        return self._kernel(self.embedded(vectors), self.landmarks_) @ self.weights_ + self.bias_

    def embedded(self, vectors: Array) -> Array:
        return (vectors - self.mean_) @ self.projection_

    def _kernel(self, points: Array, landmarks: Array) -> Array:
        return np.exp(np.float32(-self.gamma) * squared_distances(points, landmarks)) / np.float32(2 * self.gamma)

    def _metric(self, rows: Rows, centred: Array, weights: Array) -> tuple[Array, Array]:
        """The projection under which distance means most, and the rows under it, at a mean square length of 1."""
        variances = np.einsum("i,ij,ij->j", weights, centred, centred) / len(rows)
        explained = rows.class_means(centred).var(axis=0) / (variances + 1e-12)
        # By chance alone a feature explains classes / pictures, so with few pictures the weights stay nearly even.
        merit = (explained + rows.classes / max(1, rows.original.sum()) + 0.02) ** (self.focus / 2)
        scales = (block_scales(np.sqrt(variances), rows.blocks, 0.2) * merit).astype(np.float32)
        scales /= np.sqrt(variances @ scales**2) + 1e-12
        centred *= scales
        axes = principal_axes(centred, self.components)
        points = centred @ axes

        within = points - rows.class_means(points)[rows.labels]
        strengths, directions = np.linalg.eigh((within.T * weights) @ within / len(rows))
        damped = directions / np.sqrt(1 + self.damping * strengths.clip(0))
        damped = (damped / (np.linalg.norm(points @ damped) / np.sqrt(len(rows)) + 1e-12)).astype(np.float32)
        return scales[:, None] * axes @ damped, points @ damped
