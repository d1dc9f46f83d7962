"""Grey textures of wood and belt. They are slow to make, so many boards are cut from each."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array

# One growth ring: pale earlywood darkens slowly into latewood, which ends abruptly.
_RING = np.interp(np.arange(256), [0, 110, 190, 228, 255], [190, 182, 140, 96, 190]).astype(np.uint8)
_RING_MAP_MM = 1.0  # the rings' smooth course is computed this coarsely, then enlarged


def smooth_noise(rng: Generator, shape: tuple[int, ...], cell_px: tuple[float, float]) -> Array:
    """float32 [h, w] with a spread near 1, in blobs of `cell_px` (down, across)."""
    cells = [math.ceil(side / max(cell, 1)) + 1 for side, cell in zip(shape, cell_px, strict=True)]
    return cv2.resize(rng.standard_normal(cells, dtype=np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def grain(rng: Generator, shape: tuple[int, int], mm_per_pixel: float) -> Array:
    """uint8 [h, w]: a flat cut through a log's rings, with the fibres running across the picture."""
    gray = _rings(rng, shape, mm_per_pixel).astype(np.float32)
    # Bands of tone, streaks, fibres, and the sensor's noise.
    for down_mm, across_mm, strength in ((30, 250, 9), (2, 70, 6), (0.35, 9, 7), (0, 0, 3)):
        gray += strength * smooth_noise(rng, shape, (down_mm / mm_per_pixel, across_mm / mm_per_pixel))
    return gray.clip(0, 255, out=gray).astype(np.uint8)


def rubber(rng: Generator, shape: tuple[int, int], mm_per_pixel: float) -> Array:
    """uint8 [h, w]: a dark belt, scuffed along its run."""
    gray = 30 + 2 * smooth_noise(rng, shape, (4 / mm_per_pixel, 300 / mm_per_pixel))
    gray += 2.5 * smooth_noise(rng, shape, (0.5 / mm_per_pixel, 0.5 / mm_per_pixel))
    return gray.clip(0, 255, out=gray).astype(np.uint8)


def _rings(rng: Generator, shape: tuple[int, int], mm_per_pixel: float) -> Array:
    step_mm = max(_RING_MAP_MM, mm_per_pixel)
    rows, columns = (math.ceil(side * mm_per_pixel / step_mm) for side in shape)
    y_mm, x_mm = np.ogrid[:rows, :columns]
    from_pith_mm = (y_mm - rows * rng.uniform(0.2, 0.8)) * step_mm
    depth_mm = rng.uniform(25, 80) + rng.uniform(0.03, 0.07) * x_mm * step_mm  # the log's taper makes the arches
    radius_mm = np.hypot(from_pith_mm, depth_mm)
    for down_mm, across_mm, wobble_mm in ((70, 170, 2.0), (9, 45, 0.3)):
        radius_mm += wobble_mm * smooth_noise(rng, (rows, columns), (down_mm / step_mm, across_mm / step_mm))
    ring_ends_mm = np.cumsum(rng.uniform(3, 5) * rng.uniform(0.6, 1.5, math.ceil(radius_mm.max())))
    age_years = np.interp(radius_mm, ring_ends_mm, np.arange(len(ring_ends_mm))).astype(np.float32)
    phase = cv2.resize(age_years * 256, shape[::-1], interpolation=cv2.INTER_LINEAR)
    return cv2.LUT(phase.astype(np.int32).astype(np.uint8), _RING)  # the cast wraps once a ring
