"""The protocol of segmenters, and the one that keeps everything."""

from collections.abc import Sequence
from typing import Self

from edge.arrays import Array
from edge.steps import Step


class Segmenter(Step, frozen=True):
    """Picks the pixels that features are taken from."""

    def fitted(self, pictures: Sequence[Array]) -> Self:
        """Adapt to a sample of the user's pictures, without their labels."""
        return self

    def mask(self, bgr: Array) -> Array | None:
        """uint8 [h, w], 1 where picked; None for the whole picture."""
        raise NotImplementedError


class Whole(Segmenter, tag="none", frozen=True):
    """The whole picture."""

    def mask(self, bgr: Array) -> None:
        return None
