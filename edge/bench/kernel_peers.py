"""The kernels' work by libraries, each at the best settings that we found. Those not installed are left out."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec

import cv2
import numpy as np

from edge.arrays import Array
from edge.bench.feature_peers import SHAPE_WAYS
from edge.bench.timing import Calls

FOUR_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))
_MODULES = {"OpenCV": "cv2", "scikit-image": "skimage", "scikit-learn": "sklearn"}


def glcm_peers(gray: Array, levels: int) -> Calls:
    ways = {"OpenCV": glcm_by_opencv, "scikit-image": glcm_by_scikit_image, "mahotas": glcm_by_mahotas}
    return _installed(ways, gray, levels)


def kmeans_peers(bgr: Array, k: int) -> Calls:
    ways = {"faiss": kmeans_by_faiss, "OpenCV": kmeans_by_opencv, "scikit-learn": kmeans_by_scikit_learn}
    return _installed(ways, bgr, k)


def region_peers(mask: Array) -> Calls:
    return {name: partial(way, mask.view(np.uint8)) for name, way in SHAPE_WAYS.items()}


def _installed(ways: Mapping[str, Callable[..., object]], *arguments: object) -> Calls:
    return {name: partial(way, *arguments) for name, way in ways.items() if find_spec(_MODULES.get(name, name))}


def levels_of(gray: Array, levels: int) -> Array:
    return gray >> (8 - int(math.log2(levels)))


def glcm_by_opencv(gray: Array, levels: int) -> list[Array]:
    pairs = (
        [gray[:, :-1], gray[:, 1:]],
        [gray[:-1, :-1], gray[1:, 1:]],
        [gray[:-1], gray[1:]],
        [gray[:-1, 1:], gray[1:, :-1]],
    )
    return [cv2.calcHist(pair, [0, 1], None, [levels, levels], [0, 256, 0, 256]) for pair in pairs]


def glcm_by_scikit_image(gray: Array, levels: int) -> Array:
    from skimage.feature import graycomatrix

    return graycomatrix(levels_of(gray, levels), [1], np.arange(4) * np.pi / 4, levels)  # type: ignore[no-untyped-call]


def glcm_by_mahotas(gray: Array, levels: int) -> list[Array]:
    from mahotas.features.texture import cooccurence  # type: ignore[import-untyped]

    level, outputs = levels_of(gray, levels), np.empty((4, levels, levels), np.int32)
    return [cooccurence(level, way, outputs[way], symmetric=False) for way in range(4)]


def lab_by_opencv(bgr: Array) -> Array:
    """The 8-bit conversion, which is OpenCV's fastest, with L* scaled back to 0 to 100."""
    lab = cv2.transform(cv2.cvtColor(bgr, cv2.COLOR_BGR2Lab), np.diag([100 / 255, 1, 1]))
    return lab.reshape(-1, 3).astype(np.float32)


def _sample(points: Array, count: int) -> Array:
    return points[:: len(points) // count | 1].copy()  # an odd step does not follow the columns


def kmeans_by_faiss(bgr: Array, k: int) -> Array:
    import faiss

    points, model = lab_by_opencv(bgr), faiss.Kmeans(3, k, niter=10, min_points_per_centroid=1)
    model.train(_sample(points, 1020))  # faiss would shuffle all the pixels to draw a sample of this size
    return model.assign(points)[1]


def kmeans_by_opencv(bgr: Array, k: int) -> Array:
    points, stop = lab_by_opencv(bgr), (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 10, 0.1)
    centres = cv2.kmeans(_sample(points, 8500), k, None, stop, 1, cv2.KMEANS_PP_CENTERS)[2]  # type: ignore[call-overload]
    scores = centres @ points.T - (centres**2).sum(axis=1, keepdims=True) / 2
    labels, best = np.zeros(len(points), np.uint8), scores[0]
    for cluster in range(1, k):
        np.maximum(labels, (scores[cluster] > best).view(np.uint8) * np.uint8(cluster), out=labels)
        np.maximum(best, scores[cluster], out=best)
    return labels


def kmeans_by_scikit_learn(bgr: Array, k: int) -> Array:
    from sklearn.cluster import KMeans

    points = lab_by_opencv(bgr)
    return KMeans(k, n_init=1, random_state=0).fit(_sample(points, 8500)).predict(points)


def reduce_by_opencv(pixels: Array, factor: int) -> Array:
    return cv2.resize(pixels, (pixels.shape[1] // factor, pixels.shape[0] // factor), interpolation=cv2.INTER_AREA)


def yuv420_by_opencv(buffer: Array, factor: int) -> Array:
    """Each plane is reduced first, so that only the small picture is converted."""
    height, width = len(buffer) * 2 // 3, buffer.shape[1]
    planes = [buffer[:height], *buffer[height:].reshape(2, height // 2, width // 2)]
    small = np.concatenate([reduce_by_opencv(plane, factor).ravel() for plane in planes])
    return cv2.cvtColor(small.reshape(-1, width // factor), cv2.COLOR_YUV2BGR_I420)
