"""The taught pictures that a recipe remembers, to show which are most like a query."""

from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np
from msgspec import Struct, field

from edge.arrays import Array, empty
from edge.errors import EdgeError
from edge.models.base import Classifier
from edge.parallel import in_parallel
from edge.picture import Picture

THUMBNAIL_SIDE = 96
_QUALITY = 70


class Samples(Struct, frozen=True):
    sources: tuple[str, ...]
    labels: np.ndarray
    points: np.ndarray  # where the classifier measures distance
    jpegs: np.ndarray = field(default_factory=empty)  # the thumbnails' bytes, end to end
    jpeg_starts: np.ndarray = field(default_factory=empty)  # where each begins, and the last ends

    @classmethod
    def of(cls, pictures: Sequence[Picture], labels: Array, vectors: Array, classifier: Classifier) -> Self:
        jpegs = list(in_parallel(_jpeg, pictures))
        return cls(
            tuple(picture.source for picture in pictures),
            labels,
            classifier.embedded(vectors),
            np.frombuffer(b"".join(jpegs), np.uint8),
            np.cumsum([0, *map(len, jpegs)]),
        )

    def thumbnail(self, index: int) -> Array | None:
        """BGR, or None where the recipe has none."""
        jpeg = self.jpegs[slice(*self.jpeg_starts[index : index + 2])] if len(self.jpegs) else self.jpegs
        return cv2.imdecode(jpeg, cv2.IMREAD_COLOR) if len(jpeg) else None


def thumbnail_of(picture: Picture) -> Array:
    return picture.read(max(1, max(picture.size) / THUMBNAIL_SIDE))


def _jpeg(picture: Picture) -> bytes:
    try:
        options = [cv2.IMWRITE_JPEG_QUALITY, _QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        return cv2.imencode(".jpg", thumbnail_of(picture), options)[1].tobytes()
    except EdgeError:  # it was read a moment ago; losing it since is no reason to lose the teaching
        return b""
    finally:
        picture.release()
