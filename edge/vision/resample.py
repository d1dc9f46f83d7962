"""Resizing of working-size pictures."""

import math

import cv2

from edge.arrays import Array


def size_with_area(shape: tuple[int, ...], area: float, least: int) -> tuple[int, int]:
    """Width and height in the proportions of `shape`, covering about `area` pixels, each at least `least`."""
    scale = math.sqrt(area / (shape[0] * shape[1]))
    return max(least, round(shape[1] * scale)), max(least, round(shape[0] * scale))


def resized(pixels: Array, size: tuple[int, int]) -> Array:
    """Without aliasing, and several times as fast as INTER_AREA at a factor that is not whole."""
    width, height = size
    halvings = max(0, math.ceil(math.log2(min(pixels.shape[1] / width, pixels.shape[0] / height) / 1.2)))
    pixels = cv2.resize(pixels, (width << halvings, height << halvings), interpolation=cv2.INTER_LINEAR)
    for _ in range(halvings):
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return pixels
