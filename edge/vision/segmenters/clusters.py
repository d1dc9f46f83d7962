"""One colour cluster of the picture."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from edge.arrays import Array
from edge.kernels.kmeans import kmeans
from edge.vision.segmenters.base import Segmenter


class KMeans(Segmenter, tag="kmeans", frozen=True):
    """One k-means cluster in L*a*b*, counted from the darkest. A grey picture is clustered on L."""

    k: Annotated[int, Meta(ge=2, le=16)] = 2
    channels: Literal["ab", "lab", "l"] = "ab"
    cluster: Annotated[int, Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        if self.cluster >= self.k:
            raise ValueError(f"cluster is {self.cluster}; give 0 to {self.k - 1}")

    def mask(self, bgr: Array) -> Array:
        labels, _ = kmeans(bgr, self.k, channels="l" if _is_grey(bgr) else self.channels)
        return (labels == self.cluster).view(np.uint8)


def _is_grey(bgr: Array) -> bool:
    # One pixel, or else the sparse look, settles nearly every colour picture at no cost.
    if len(set(bgr[len(bgr) // 2, bgr.shape[1] // 2].tolist())) > 1:
        return False
    return all((pixels[..., 1:] == pixels[..., :1]).all() for pixels in (bgr[::32, ::32], bgr))
