"""The taught pictures that a recipe remembers, to show which are most like a query."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.models.base import Classifier
from edge.picture import Picture


class Samples(Struct, frozen=True):
    sources: tuple[str, ...]
    labels: np.ndarray
    points: np.ndarray  # where the classifier measures distance

    @classmethod
    def of(cls, pictures: Sequence[Picture], labels: Array, vectors: Array, classifier: Classifier) -> Self:
        return cls(tuple(picture.source for picture in pictures), labels, classifier.embedded(vectors))
