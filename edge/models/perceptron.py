"""A small perceptron, quick enough to run on every cell of a frame."""

from itertools import pairwise
from typing import Self

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.kernels.layers import class_chances

_f = np.float32
_BATCH = 512
_RATE, _DECAY, _WARM_UP_STEPS = 0.006, 0.01, 50


class Perceptron(Struct, frozen=True):
    """Layers of rectified units and a softmax.

    It is fitted here, not by scikit-learn, whose perceptron cannot add fresh noise to each batch. With few frames
    that noise is worth several points of F1.
    """

    weights: tuple[np.ndarray, ...]  # [outputs, inputs]
    biases: tuple[np.ndarray, ...]

    @classmethod
    def fit(
        cls,
        vectors: Array,
        labels: Array,
        classes: int,
        *,
        steps: int,
        noise: float,
        hidden: tuple[int, ...] = (48, 24),
        rows: Array | None = None,
    ) -> Self:
        """By AdamW, on the `rows` of `vectors` [n, d] (all by default), with noise of `noise` standard deviations."""
        rng = np.random.default_rng(0)
        rows = np.arange(len(vectors)) if rows is None else rows
        sample = vectors[rng.permutation(rows)[:20_000]].astype(_f)
        mean, spread = sample.mean(axis=0), sample.std(axis=0) + _f(1e-3)
        sizes = (len(mean), *hidden, classes)
        weights = [rng.standard_normal(shape, _f) * _f(np.sqrt(2 / shape[0])) for shape in pairwise(sizes)]
        biases = [np.zeros(size, _f) for size in sizes[1:]]
        moments = [(np.zeros_like(values), np.zeros_like(values)) for values in weights + biases]
        jitter = rng.standard_normal((16 * _BATCH, len(mean)), _f) * _f(noise) - mean / spread

        for step in range(1, steps + 1):
            batch = rows[rng.integers(len(rows), size=_BATCH)]
            inputs = vectors[batch] / spread + jitter[rng.integers(15 * _BATCH) :][:_BATCH]
            rate = _f(_RATE * min(step / _WARM_UP_STEPS, 1 - step / steps))
            slopes = gradients(weights, biases, inputs, labels[batch])
            for values, slope, (first, second) in zip(weights + biases, slopes, moments, strict=True):
                first += _f(0.1) * (slope - first)
                second += _f(0.01) * (slope * slope + _f(1e-20) - second)  # the constant keeps it from going subnormal
                values -= rate * (first / (np.sqrt(second) + _f(1e-7)) + _f(_DECAY) * values)

        biases[0] -= (mean / spread) @ weights[0]
        weights[0] /= spread[:, None]
        return cls(tuple(np.ascontiguousarray(layer.T) for layer in weights), tuple(biases))

    def probabilities(self, features: Array, wanted: Array | None = None) -> Array:
        """[classes, n] for `features` [d, n]. Where `wanted` is zero, the first class is taken as certain."""
        return class_chances(self.weights, self.biases, features, wanted)


def gradients(weights: list[Array], biases: list[Array], inputs: Array, labels: Array) -> list[Array]:
    """Of the mean cross-entropy, for each of `weights` [inputs, outputs] and then each of `biases`."""
    layers = [inputs]
    for layer, bias in zip(weights[:-1], biases, strict=False):
        layers.append(np.maximum(layers[-1] @ layer + bias, 0))
    scores = layers[-1] @ weights[-1] + biases[-1]
    error = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    error /= error.sum(axis=1, keepdims=True)
    error[np.arange(len(labels)), labels] -= 1
    errors = [error / len(labels)]
    for layer, outputs in zip(weights[:0:-1], layers[:0:-1], strict=True):
        errors.insert(0, (errors[0] @ layer.T) * (outputs > 0))
    return [values.T @ error for values, error in zip(layers, errors, strict=True)] + [
        each.sum(axis=0) for each in errors
    ]
