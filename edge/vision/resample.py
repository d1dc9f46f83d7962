"""Resizing of working-size pictures."""

import math

import cv2

from edge.arrays import Array
from edge.kernels.reduce import reduce


def size_with_area(shape: tuple[int, ...], area: float, least: int) -> tuple[int, int]:
    """Width and height in the proportions of `shape`, covering about `area` pixels, each at least `least`."""
    scale = math.sqrt(area / (shape[0] * shape[1]))
    return max(least, round(shape[1] * scale)), max(least, round(shape[0] * scale))


def resized(pixels: Array, size: tuple[int, int]) -> Array:
    """uint8 pixels at `size`: a box average by the whole part of the factor, then the rest bilinearly."""
    factor = int(min(pixels.shape[1] / size[0], pixels.shape[0] / size[1]) + 0.15)
    if factor > 1:
        # Whole blocks from the middle: a partial one would shift the picture, and a mask made from it.
        (height, spare_y), (width, spare_x) = divmod(pixels.shape[0], factor), divmod(pixels.shape[1], factor)
        pixels = reduce(pixels[spare_y // 2 :, spare_x // 2 :][: height * factor, : width * factor], factor)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
