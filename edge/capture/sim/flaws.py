"""Painters of defects. Each changes a strip of board in place, and says where and which pixels it marked."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.capture.sim.textures import smooth_noise

NARROWEST_CRACK_MM = 0.3  # 3 px at 13 MP
Window = tuple[slice, slice]


def paint_knot(rng: Generator, strip: Array, mm_per_pixel: float) -> tuple[Window, Array]:
    """A branch cut across: a brown oval with rings and a dark rim, which the grain flows round."""
    radius_mm, stretch, reach = rng.uniform(4, 12), rng.uniform(1, 1.5), 2.3
    window, y, x = _place(rng, strip, reach * radius_mm / mm_per_pixel, 2 * reach * radius_mm / mm_per_pixel)
    patch = strip[window]
    height, width = patch.shape[:2]
    pull = 0.9 * np.exp(-3 * (x * x + y * y)) * (1 - x * x) * (1 - y * y)  # none at the window's edge
    from_x, from_y = np.broadcast_arrays((x + 1) * width / 2 - 0.5, (y * (1 - pull) + 1) * height / 2 - 0.5)
    patch[:] = cv2.remap(patch, from_x.copy(), from_y.copy(), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    tone, rim = rng.uniform(0.75, 1.15), rng.uniform(0.15, 0.6)
    radius = np.hypot(2 * reach * x / stretch, reach * y)
    radius *= 1 + 0.05 * smooth_noise(rng, radius.shape, (height / 5, width / 9))
    _tint(patch, np.exp(-0.5 * radius**2), (0.66, 0.76, 0.88))
    shade = tone * (1 + 0.09 * np.sin(radius * radius_mm * 3)) + 0.04 * smooth_noise(rng, radius.shape, (2, 2))
    shade *= (1 - rim * np.exp(-(((radius - 0.95) / 0.1) ** 2))) * (1 - 0.5 * np.exp(-((radius / 0.12) ** 2)))
    cover = np.clip((1 - radius) * 12 + 0.5, 0, 1)[..., None]
    patch[:] = patch * (1 - cover) + cover * shade[..., None] * np.array((52, 88, 138), np.float32)
    return window, radius <= 1


def paint_crack(rng: Generator, strip: Array, mm_per_pixel: float) -> tuple[Window, Array]:
    """A dark, jagged split along the grain. One narrower than a pixel shows fainter, as it does to a camera."""
    length_mm, widest_mm = rng.uniform(40, 150), NARROWEST_CRACK_MM * 8 ** rng.random()
    window, y, x = _place(rng, strip, 10 / mm_per_pixel, length_mm / 2 / mm_per_pixel)
    bends = np.linspace(-1, 1, 40)
    course_mm = np.cumsum(rng.normal(rng.uniform(-0.15, 0.15), 0.25, len(bends)))
    centre_mm = np.interp(x, bends, np.clip(course_mm - course_mm.mean(), -8, 8))
    half_width_px = np.maximum(widest_mm * (1 - x * x), NARROWEST_CRACK_MM) / 2 / mm_per_pixel
    off_centre_px = np.abs(y * len(y) / 2 - centre_mm / mm_per_pixel)
    cover = np.clip(half_width_px + 0.5 - off_centre_px, 0, np.minimum(2 * half_width_px, 1))
    _tint(strip[window], cover, (0.18, 0.17, 0.19))
    return window, off_centre_px <= np.maximum(half_width_px, 0.55)


def paint_stain(rng: Generator, strip: Array, mm_per_pixel: float) -> tuple[Window, Array]:
    """Blue stain: a soft grey patch, frayed along the fibres, through which the grain shows."""
    window, y, x = _place(rng, strip, rng.uniform(14, 28) / mm_per_pixel, rng.uniform(40, 100) / mm_per_pixel)
    strength = rng.uniform(0.6, 1)
    fray = smooth_noise(rng, (y.size, x.size), (y.size / 14, x.size / 3))
    cover = np.clip((0.95 - np.hypot(x, y) * (1.25 + 0.12 * fray.clip(-2, 2))) * 4, 0, 1)
    _tint(strip[window], strength * cover, (0.9, 0.68, 0.55))
    return window, cover >= 0.3


# Worst first.
PAINTERS: dict[str, Callable[[Generator, Array, float], tuple[Window, Array]]] = {
    "crack": paint_crack,
    "knot": paint_knot,
    "stain": paint_stain,
}


def _place(rng: Generator, strip: Array, half_height_px: float, half_width_px: float) -> tuple[Window, Array, Array]:
    """A window somewhere in the strip, and its pixels' y [h, 1] and x [1, w], each from -1 to 1."""
    spans, axes = [], []
    for room, half in zip(strip.shape, (half_height_px, half_width_px), strict=False):
        size = min(math.ceil(2 * half), room)
        start = round(rng.random() * (room - size))
        spans.append(slice(start, start + size))
        axes.append((2 * np.arange(size, dtype=np.float32) + 1) / size - 1)
    return (spans[0], spans[1]), axes[0][:, None], axes[1][None, :]


def _tint(patch: Array, cover: Array, bgr_gains: tuple[float, float, float]) -> None:
    for channel, gain in enumerate(bgr_gains):
        patch[..., channel] = patch[..., channel] * (1 - cover * (1 - gain))
