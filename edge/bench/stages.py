"""The stages, each on the whole frame, so that their times show how they grow with it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.bench import feature_peers, kernel_peers
from edge.bench.frames import as_yuv420, checksum
from edge.bench.results import Answer
from edge.bench.timing import Calls
from edge.decoding import encode
from edge.kernels.colour_counts import colour_counts
from edge.kernels.gabor import gabor_magnitudes
from edge.kernels.glcm import glcm
from edge.kernels.kmeans import kmeans
from edge.kernels.reduce import reduce
from edge.kernels.regions import largest_region
from edge.picture import Picture

FLOOR = "floor"
_FACTOR, _LEVELS, _CLUSTERS = 5, 16, 3


class Case(NamedTuple):
    ours: Callable[[], Any]
    answer: Callable[[Any], Answer]  # from what `ours` returns
    peers: Calls


def _exact(found: Array) -> Answer:
    return Answer(checksum(found), [])


def _near(found: Array, axis: tuple[int, ...] = (0, 1)) -> Answer:
    numbers = np.ravel([found.mean(axis, np.float64), found.std(axis, np.float64)])
    return Answer(checksum(np.array(found.shape, np.int64)), numbers.tolist())


def _green(bgr: Array) -> Array:
    return np.ascontiguousarray(bgr[..., 1])


def _floor(bgr: Array) -> Case:
    return Case(bgr.max, _exact, {})


def _jpeg(bgr: Array) -> Case:
    data = encode(bgr, "jpeg")
    peer = partial(cv2.imdecode, np.frombuffer(data, np.uint8), cv2.IMREAD_REDUCED_COLOR_4)
    return Case(lambda: Picture.from_jpeg(data).read(4), _near, {"OpenCV": peer})


def _yuv420(bgr: Array) -> Case:
    buffer, size = as_yuv420(bgr), (bgr.shape[1], bgr.shape[0])
    peer = partial(kernel_peers.yuv420_by_opencv, buffer, _FACTOR)
    return Case(lambda: Picture.from_yuv420(buffer, size, full_range=False).read(_FACTOR), _near, {"OpenCV": peer})


def _reduce(bgr: Array) -> Case:
    return Case(partial(reduce, bgr, _FACTOR), _exact, {"OpenCV": partial(kernel_peers.reduce_by_opencv, bgr, _FACTOR)})


def _kmeans(bgr: Array) -> Case:
    def answer(found: tuple[Array, Array]) -> Answer:
        labels, centres = found
        shares = [np.count_nonzero(labels == cluster) / labels.size for cluster in range(_CLUSTERS)]
        return Answer(checksum(np.array(labels.shape, np.int64)), [*centres.ravel().tolist(), *map(float, shares)])

    return Case(partial(kmeans, bgr, _CLUSTERS), answer, kernel_peers.kmeans_peers(bgr, _CLUSTERS))


def _glcm(bgr: Array) -> Case:
    ours = partial(glcm, grey := _green(bgr), _LEVELS, kernel_peers.FOUR_DIRECTIONS)
    return Case(ours, _exact, kernel_peers.glcm_peers(grey, _LEVELS))


def _region(bgr: Array) -> Case:
    def answer(found: Any) -> Answer:
        return Answer(checksum(np.array([found.area, *found.box], np.int64)), [found.perimeter, found.eccentricity])

    mask = _green(bgr) > 160  # the light half of the grain: ragged, as a real mask is
    return Case(partial(largest_region, mask), answer, kernel_peers.region_peers(mask))


def _colours(bgr: Array) -> Case:
    def answer(counts: Array) -> Answer:
        return Answer(checksum(counts.sum(axis=1)), (counts @ np.arange(256) / counts.sum(axis=1)).tolist())

    mask = (_green(bgr) > 100).view(np.uint8)
    return Case(partial(colour_counts, bgr, mask), answer, {"OpenCV": partial(feature_peers.colour_counts, bgr, mask)})


def _gabor(bgr: Array) -> Case:
    """At the working size, as the methods use it: a library's patches of a whole frame would take 550 MB."""
    grey = _green(small := reduce(bgr, -(-bgr.shape[1] // 832)))
    ours = partial(gabor_magnitudes, grey, 3, 6, feature_peers.WAVELENGTH, feature_peers.SIGMA)
    peers: Calls = {
        name: partial(feature_peers.gabor_maps, way, small) for name, way in feature_peers.GABOR_WAYS.items()
    }
    return Case(ours, partial(_near, axis=(1, 2, 3)), peers)


STAGES: dict[str, Callable[[Array], Case]] = {
    FLOOR: _floor,
    "jpeg": _jpeg,
    "yuv420": _yuv420,
    "reduce": _reduce,
    "kmeans": _kmeans,
    "glcm": _glcm,
    "region": _region,
    "colours": _colours,
    "gabor-filters": _gabor,
}
