"""The papers' features from the fastest library calls that we found."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.arrays import Array
from edge.kernels.symmetric import log_vectors

Ways = dict[str, Callable[[Array], Any]]
DIRECTIONS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))
RADIUS, SIGMA, WAVELENGTH, STEP = 6, 2.24, 4, 4
_TAPS = np.arange(-RADIUS, RADIUS + 1)
_ENVELOPE = np.exp(-(_TAPS**2) / (2 * SIGMA**2)) / (math.sqrt(2 * math.pi) * SIGMA)
WAVES = [
    [
        (_ENVELOPE * np.exp(2j * np.pi * _TAPS * part / WAVELENGTH)).astype(np.complex64)
        for part in (np.cos(t), np.sin(t))
    ]
    for t in np.arange(6) * np.pi / 6
]
BANK = np.array([np.outer(down, along).ravel() for along, down in WAVES])
BANK = np.vstack([BANK.real, BANK.imag])


def reduced(bgr: Array) -> Array:
    factor = math.ceil(max(bgr.shape) / 832)
    return bgr if factor == 1 else cv2.resize(bgr, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def grey_of(bgr: Array) -> Array:
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)


def matrices(grey: Array, levels: int, directions: Sequence[tuple[int, int]] = DIRECTIONS) -> Array:
    height, width = grey.shape
    counts = []
    for dy, dx in directions:
        here = grey[-dy:, max(0, -dx) : width - max(0, dx)]
        there = grey[: height + dy, max(0, dx) : width + min(0, dx)]
        counts.append(cv2.calcHist([here, there], [0, 1], None, [levels] * 2, [0, 256] * 2) / here.size)
    return np.array(counts)


def statistics(shares: Array) -> Array:
    levels = np.arange(shares.shape[1])
    flat, apart = shares.reshape(len(shares), -1), np.abs(levels[:, None] - levels).ravel()
    rows, columns = shares.sum(axis=2), shares.sum(axis=1)
    mean_i, mean_j = rows @ levels, columns @ levels
    spread = np.sqrt((rows @ levels**2 - mean_i**2) * (columns @ levels**2 - mean_j**2))
    correlation = (shares @ levels @ levels - mean_i * mean_j) / spread
    entropy = -(flat * np.log2(flat + 1e-30)).sum(axis=1)
    return np.column_stack([flat @ apart**2, correlation, (flat**2).sum(axis=1), entropy, flat @ (1 / (1 + apart))])


def lab_of(bgr: Array) -> Array:
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2Lab)


def darker_cluster(lab: Array) -> Array:
    """Fitted on some 8,000 pixels, and labelled by the one line that parts two centres."""
    sample = lab.reshape(-1, 3)[:: max(1, lab.size // 3 // 8192)].astype(np.float32)
    cv2.setRNGSeed(0)
    until = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 20, 0.1)
    _, labels, centres = cv2.kmeans(np.ascontiguousarray(sample[:, 1:]), 2, None, until, 1, cv2.KMEANS_PP_CENTERS)  # type: ignore[call-overload]
    dark, light = centres[np.argsort([sample[labels.ravel() == label, 0].mean() for label in (0, 1)])]
    nearer = np.array([[0, *(dark - light), (light @ light - dark @ dark) / 2]])
    return cv2.threshold(cv2.transform(lab, nearer), 0, 1, cv2.THRESH_BINARY)[1]


def darker_half(grey: Array) -> Array:
    return cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]


def shape_by_labels(mask: Array) -> list[float]:
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
    x, y, width, height, _ = boxes[largest := 1 + boxes[1:, 4].argmax()]
    region = (labels[y : y + height, x : x + width] == largest).view(np.uint8)
    return _shape(cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0], cv2.moments(region))


def shape_by_contours(mask: Array) -> list[float]:
    """Quicker on a clean mask. It counts the holes as part of the region."""
    outline = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    return _shape(outline, cv2.moments(outline))


def _shape(outline: Array, moments: dict[str, float]) -> list[float]:
    mean = (moments["mu20"] + moments["mu02"]) / 2 + moments["m00"] / 12
    spread = math.hypot((moments["mu20"] - moments["mu02"]) / 2, moments["mu11"])
    return [4 * math.pi * moments["m00"] / cv2.arcLength(outline, True) ** 2, math.sqrt(2 * spread / (mean + spread))]


def masked_texture(grey: Array, mask: Array) -> Array:
    return statistics(matrices(grey * mask, 8, DIRECTIONS[:1]))[0, [0, 1, 2, 4]]


def six_features(shape: Callable[[Array], list[float]], bgr: Array, *, clustered: bool) -> Array:
    grey = grey_of(bgr := reduced(bgr))
    mask = darker_cluster(lab_of(bgr)) if clustered else darker_half(grey)
    return np.array([*shape(mask), *masked_texture(grey, mask)])


def by_separable_filters(level: Array, stride: int) -> list[Array]:
    def sampled(along: Array, down: Array) -> Array:
        return cv2.sepFilter2D(level, -1, along, down, borderType=cv2.BORDER_REFLECT)[::stride, ::stride]

    found: list[Any] = [None] * 6
    for n, (along, down) in enumerate(WAVES[:4]):  # mirrored orientations share their passes
        both_even = sampled(along.real, down.real)
        odd_along: Any = sampled(along.imag, down.real) if n < 3 else 0
        odd_down = sampled(along.real, down.imag) if n > 0 else 0
        both_odd = sampled(along.imag, down.imag) if 0 < n < 3 else 0
        found[n] = cv2.magnitude(both_even - both_odd, odd_along + odd_down).ravel()
        if 0 < n < 3:
            found[6 - n] = cv2.magnitude(both_even + both_odd, odd_along - odd_down).ravel()
    return found


def by_matrix_product(level: Array, stride: int) -> Array:
    padded = cv2.copyMakeBorder(level, RADIUS, RADIUS, RADIUS, RADIUS, cv2.BORDER_REFLECT)
    patches = sliding_window_view(padded, (len(_TAPS),) * 2)[::stride, ::stride]
    responses = BANK @ patches.transpose(2, 3, 0, 1).reshape(BANK.shape[1], -1)
    return cv2.magnitude(responses[:6], responses[6:])


def gabor_maps(filtered: Callable[[Array, int], Iterable[Array]], bgr: Array) -> Array:
    grey = grey_of(reduced(bgr))
    mean = np.float32(cv2.mean(grey)[0])
    maps: list[Array] = []
    for scale in range(3):
        grey = cv2.pyrDown(grey) if scale else grey
        maps.extend(filtered(grey.astype(np.float32) - mean, STEP >> scale))
    return np.array(maps)


def gabor_moments(filtered: Callable[[Array, int], Iterable[Array]], bgr: Array) -> Array:
    return np.array([cv2.meanStdDev(each[None]) for each in gabor_maps(filtered, bgr)]).ravel()


def gabor_covariance(filtered: Callable[[Array, int], Iterable[Array]], bgr: Array) -> Array:
    maps = gabor_maps(filtered, bgr)
    maps -= maps.mean(axis=1, keepdims=True)
    matrix = (maps @ maps.T).astype(np.float64) / (maps.shape[1] - 1)
    return log_vectors(matrix + 0.001 * matrix.trace() / len(matrix) * np.eye(len(matrix)))


def ycrcb(bgr: Array) -> Sequence[Array]:
    return cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb))


def relit(planes: Sequence[Array], light: Array, shifts: Sequence[float], in_colour: bool = True) -> tuple[Any, Array]:
    luma = cv2.divide(planes[0], light, scale=240)
    if not in_colour:
        return None, luma
    return cv2.cvtColor(cv2.merge([luma, *map(cv2.add, planes[1:], map(float, shifts))]), cv2.COLOR_YCrCb2BGR), luma


def white_corrected(bgr: Array, in_colour: bool) -> tuple[Any, Array]:
    planes = ycrcb(reduced(bgr)) if in_colour else [grey_of(reduced(bgr))]
    height, width = planes[0].shape
    rows = ((np.arange(7) + 0.5) * height / 70).astype(int)
    margins = np.array([rows, height - 1 - rows])[..., None], ((np.arange(31) + 0.5) * width / 31).astype(int)
    parabolas = np.polyfit(margins[1], np.median(planes[0][margins], axis=1).T, 2)
    top, bottom = (np.vander(np.arange(width), 3) @ parabolas).T
    light = (top + (bottom - top) * ((np.arange(32)[:, None] + 0.5) / 32 - 0.05) / 0.9).round().clip(96, 255)
    shifts = [128 - np.median(chroma[margins]) for chroma in planes[1:]]
    return relit(planes, cv2.resize(light.astype(np.uint8), (width, height)), shifts, in_colour)


def histogram(bgr: Array) -> Array:
    _, luma = white_corrected(bgr, in_colour=False)
    counts = cv2.calcHist([luma], [0], darker_half(luma), [64], [0, 256]).ravel()
    return counts / counts.sum()


def colour_counts(bgr: Array, mask: Array) -> Array:
    blue, green, red = cv2.split(bgr)
    total = cv2.add(cv2.add(blue, green, dtype=cv2.CV_16U), red, dtype=cv2.CV_16U)
    planes = [cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV_FULL), green, cv2.divide(green, total, scale=255, dtype=cv2.CV_8U)]
    return np.array([cv2.calcHist(planes, [channel], mask, [256], [0, 256]).ravel() for channel in range(5)])


def hsv(bgr: Array) -> Array:
    bgr, luma = white_corrected(bgr, in_colour=True)
    counts = colour_counts(bgr, darker_half(luma))
    so_far = counts.cumsum(axis=1)
    return np.c_[counts @ np.arange(256) / so_far[:, -1], (so_far >= so_far[:, -1:] / 2).argmax(axis=1)].ravel() / 255


SHAPE_WAYS = {"OpenCV labels": shape_by_labels, "OpenCV contours": shape_by_contours}
GABOR_WAYS: dict[str, Any] = {"OpenCV": by_separable_filters, "BLAS": by_matrix_product}
GLCM_STATISTICS: Ways = {"OpenCV": lambda bgr: statistics(matrices(grey_of(reduced(bgr)), 16)).ravel()}
DESCRIBERS: dict[str, Ways] = {
    "shape-glcm": {name: partial(six_features, way, clustered=True) for name, way in SHAPE_WAYS.items()},
    "shape-glcm-threshold": {name: partial(six_features, way, clustered=False) for name, way in SHAPE_WAYS.items()},
    "raw-glcm": {"OpenCV": lambda bgr: matrices(grey_of(reduced(bgr)), 16).ravel()},
    "glcm-stats": GLCM_STATISTICS,
    "gabor": {name: partial(gabor_moments, way) for name, way in GABOR_WAYS.items()},
    "gabor-covariance": {name: partial(gabor_covariance, way) for name, way in GABOR_WAYS.items()},
    "verification": GLCM_STATISTICS,
    "glcm-selected": {"OpenCV": lambda bgr: statistics(matrices(grey_of(reduced(bgr)), 8)).mean(axis=0)[[0, 1, 2, 4]]},
    "histogram": {"OpenCV": histogram},
    "hsv": {"OpenCV": hsv},
}
