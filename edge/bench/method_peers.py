"""The papers' methods, from pixels to a label, by libraries."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from edge.arrays import Array
from edge.bench.feature_peers import DESCRIBERS, Ways
from edge.bench.timing import median_ms
from edge.inspection.method import Method
from edge.inspection.methods import METHODS, configured
from edge.kernels.symmetric import matrices_of
from edge.models.base import Rows

ON_WHITE = ("histogram", "hsv")


def timed_method(name: str) -> Method:
    # No library has the segmenter `belt`, so both sides take the part by a threshold, after the white correction.
    return configured(name, "threshold", settings=["white=yes"]) if name in ON_WHITE else METHODS[name]


def fastest_peer(name: str, method: Method, rows: Rows, bgr: Array) -> tuple[str, Array, Callable[[], object]]:
    """The fastest way to the features with the fastest classifier: their names, the features, and the whole call."""
    describer, describe = _fastest(DESCRIBERS[name], bgr)
    classifier, classify = _fastest(_classifiers(name, method, rows), vector := describe(bgr))
    return f"{describer} + {classifier}", vector, lambda: classify(describe(bgr))


def _fastest(ways: Ways, given: Array) -> tuple[str, Callable[[Array], Any]]:
    times = median_ms({name: partial(way, given) for name, way in ways.items()}, rounds=3) if len(ways) > 1 else {}
    return min(ways.items(), key=lambda way: times.get(way[0], 0))


def _classifiers(name: str, method: Method, rows: Rows) -> Ways:
    """Ways from a vector to a label, taught with the same `rows`."""
    classifier: Any = method.classifier
    points, labels = classifier.embedded(rows.vectors), rows.labels
    lengths = (points**2).sum(axis=1)

    def point(vector: Array) -> Array:  # a subtraction and a product in numpy, as anyone would write them
        return classifier.embedded(vector[None].astype(np.float32))

    def squared(vector: Array) -> Array:
        query = point(vector)[0]
        return lengths - 2 * (points @ query) + query @ query

    ways: Ways
    if name == "gabor-covariance":
        taught, roots = matrices_of(points), matrices_of(points, -0.5)
        ways = {
            "numpy": lambda vector: (
                (np.log(np.linalg.eigvalsh(roots @ matrices_of(vector) @ roots)) ** 2).sum(1).argmin()
            ),
        }
        with suppress(ImportError):
            from pyriemann.geometry.distance import distance_riemann  # type: ignore[import-untyped]

            ways["pyriemann"] = lambda vector: distance_riemann(
                taught, np.broadcast_to(matrices_of(vector), taught.shape)
            ).argmin()
    elif name == "verification":
        limits, sizes = classifier.thresholds_**2, np.bincount(labels)
        ways = {"numpy": lambda vector: (np.bincount(labels, squared(vector) <= limits) / sizes).argmax()}
    elif classifier.name == "svm":
        from sklearn.svm import SVC

        machine = SVC(C=classifier.cost, gamma=classifier.gamma_).fit(points, labels)
        weights = np.resize(classifier.weights_, (len(points), rows.classes))  # for the time only
        ways = {
            "scikit-learn": lambda vector: machine.predict(point(vector)),
            "numpy": lambda vector: (np.exp(-classifier.gamma_ * squared(vector)) @ weights).argmax(),
        }
    else:
        ways = {"numpy": lambda vector: labels[squared(vector).argmin()]}
    return ways
