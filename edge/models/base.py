"""The protocol of classifiers, and what they are taught with."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from edge.arrays import Array
from edge.kernels.distances import euclidean
from edge.steps import Step


@dataclass(frozen=True)
class Rows:
    """Labelled vectors. Rows of one group (a picture, its copies and its variations) never straddle a split."""

    vectors: Array  # float32 [n, features]
    labels: Array  # [n], from 0 to classes - 1
    groups: Array  # [n]
    original: Array  # bool [n], false for a variation that teaching made
    classes: int
    blocks: tuple[int, ...]  # the lengths of the runs of features that share a unit

    def __getitem__(self, which: Array) -> "Rows":
        return replace(
            self, **{name: getattr(self, name)[which] for name in ("vectors", "labels", "groups", "original")}
        )

    def __len__(self) -> int:
        return len(self.labels)

    def balancing_weights(self) -> Array:
        """Weights with a mean of 1 that give each class the same total."""
        weights = 1 / np.bincount(self.labels)[self.labels]
        return (weights / weights.mean()).astype(np.float32)

    def class_means(self, vectors: Array) -> Array:
        """[classes, d], of `vectors` that have a line for each row."""
        members = (self.labels == np.arange(self.classes)[:, None]).astype(vectors.dtype)
        return members @ vectors / np.maximum(members.sum(axis=1, keepdims=True), 1)

    def folds(self, count: int, seed: int = 0) -> Array:
        """The fold of each row: whole groups, dealt out class by class."""
        _, first, group_of_row = np.unique(self.groups, return_index=True, return_inverse=True)
        shuffled = np.random.default_rng(seed).permutation(len(first))
        dealt = shuffled[np.argsort(self.labels[first][shuffled], kind="stable")]
        return (np.argsort(dealt) % count)[group_of_row]


class Classifier(Step, frozen=True):
    """Scores vectors for each class."""

    def tuned(self, rows: Rows) -> Self:
        """With the settings that it chooses for itself, by cross-validation on `rows`."""
        return self

    def fitted(self, rows: Rows) -> Self:
        raise NotImplementedError

    def scores(self, vectors: Array) -> Array:
        """[n, classes], highest for the best class. Teaching calibrates them into probabilities."""
        raise NotImplementedError

    def embedded(self, vectors: Array) -> Array:
        """The vectors in the space where this classifier measures distance."""
        return vectors

    def distances(self, points: Array, others: Array) -> Array:
        """[len(points), len(others)], between embedded vectors."""
        return euclidean(points, others)

    def recognises(self, scores: Array) -> bool:
        """Whether one vector's scores speak for any class at all."""
        return True


def squared_distances(vectors: Array, others: Array) -> Array:
    """[len(vectors), len(others)], Euclidean."""
    lengths, other_lengths = np.einsum("ij,ij->i", vectors, vectors), np.einsum("ij,ij->i", others, others)
    return np.maximum(lengths[:, None] + other_lengths - 2 * (vectors @ others.T), 0)


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
