"""What each cell of a frame looks like, and its surroundings out to about 60 pixels."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.kernels.cells import MEASURES, compress
from edge.vision.framed import Framed

_LIGHT, _RED, _YELLOW, _DARKEST, _ACROSS, _DOWN, _, _SLANT, _UPRIGHT_LINE, _LEVEL_LINE = range(len(MEASURES))
_SPREAD = (_LIGHT, _RED, _YELLOW, _DARKEST, _ACROSS, _DOWN, _SLANT)
_BENDS = ((2, 0), (0, 2), (1, 1), (1, 0), (0, 1))  # orders in x and y
_SCALES = 4
_STREAKS = (
    *((measure, (1, 7)) for measure in (_LIGHT, _RED, _UPRIGHT_LINE)),
    *((measure, (7, 1)) for measure in (_LIGHT, _RED, _LEVEL_LINE)),
    *((measure, (1, 21)) for measure in (_LIGHT, _UPRIGHT_LINE)),
    *((measure, (21, 1)) for measure in (_LIGHT, _LEVEL_LINE)),
)
_GAPS = ((7, 1), (1, 7), (15, 1), (1, 15))
COUNT = len(MEASURES) + len(_BENDS) + _SCALES * (len(_SPREAD) + len(_BENDS)) + len(_STREAKS) + len(_GAPS) + 6


def cell_features(framed: Framed) -> Array:
    """float32 [COUNT, rows, columns]. None changes with the exposure, or when the frame is mirrored."""
    measures = framed.measures
    light, size = measures[_LIGHT], measures.shape[:0:-1]
    features = np.empty((COUNT, *light.shape), np.float32)
    slots = iter(features)
    for plane in (*measures[:_SLANT], np.abs(measures[_SLANT]), *measures[_SLANT + 1 :], *_bends(light)):
        next(slots)[...] = plane

    spread = [measures[measure] for measure in _SPREAD]
    for scale in range(_SCALES):
        if scale:
            half = ((spread[0].shape[1] + 1) // 2, (spread[0].shape[0] + 1) // 2)
            spread = [cv2.resize(plane, half) for plane in spread]
        spread = [cv2.GaussianBlur(plane, (5, 5), 0) for plane in spread]
        for plane in (*spread[:-1], np.abs(spread[-1]), *_bends(spread[0])):
            cv2.resize(plane, size, next(slots))

    for measure, streak in _STREAKS:
        across, down = (np.full(length, 1 / length, np.float32) for length in streak)
        cv2.sepFilter2D(measures[measure], -1, across, down, next(slots))
    for gap in _GAPS:
        cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones(gap, np.uint8), next(slots))
    for measure in (_DARKEST, _UPRIGHT_LINE):
        cv2.dilate(measures[measure], np.ones((5, 5), np.uint8), next(slots))
    for reach in (5, 15):  # how near the part's edge is
        next(slots)[...] = cv2.blur(framed.interior * np.uint8(255), (reach, reach)) * np.float32(1 / 255)
    for measure in (_ACROSS, _DOWN):  # how rough the whole part is
        next(slots)[...] = cv2.mean(measures[measure], framed.interior)[0]
    compress(features)
    return features


def _bends(light: Array) -> list[Array]:
    """Derivatives, without the sign of those that a mirror would change."""
    derivatives = [cv2.Sobel(light, -1, *orders, ksize=3, scale=0.25) for orders in _BENDS]
    return derivatives[:2] + [np.abs(derivative) for derivative in derivatives[2:]]
