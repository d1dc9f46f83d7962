"""Boards and spectra made with whole numbers alone, so that every machine gets the same bytes.

The simulator will not do: it rounds floats, and numpy's random streams may change between versions.
"""

import hashlib

import numpy as np

from edge.arrays import Array
from edge.spectra.spectrum import Labelled, Spectra

SIZES = {"0.3 MP": (640, 480), "2 MP": (1600, 1200), "13 MP": (4160, 3120)}
_SPAN = 4160  # lengths are in pixels of the largest frame, so each size shows the same board
_WOOD, _KNOT = (125, 165, 200), (45, 65, 100)
_DARK_BELT, _WHITE_BELT = 28, 232
_NOISE_TILE, _SPECK = 251, 9
SPECTRUM_POINTS = 256


def _bytes(seed: str, count: int) -> Array:
    return np.frombuffer(hashlib.shake_128(seed.encode()).digest(count), np.uint8).astype(np.int32)


def _curve(seed: str, places: Array, step: int) -> Array:
    """Straight lines between random heights of 0 to 255, `step` apart."""
    heights = _bytes(seed, int(places.max()) // step + 2)
    before, along = np.divmod(places, step)
    return (heights[before] * (step - along) + heights[before + 1] * along) // step


def board(number: int, size: tuple[int, int], *, knots: int = 0, on_white: bool = False) -> Array:
    """BGR of a grained board that lies across a belt."""
    width, height = size
    xs, ys = (np.arange(count, dtype=np.int32) * _SPAN // width for count in size)
    left, top, tint = _bytes(f"board {number}", 3).tolist()
    rows = slice(*np.searchsorted(ys, (480 + top // 2, 2500 + top // 2)))
    columns = slice(*np.searchsorted(xs, (130 + left // 2, 3900 + left // 2)))
    xs, ys = xs[columns], ys[rows]
    grain = (_curve(f"grain {number}", np.arange(_SPAN), 28) // 10).astype(np.uint8)
    shade = grain[ys[:, None] + _curve(f"sway {number}", xs, 900) // 4]

    bgr = np.full((height, width, 3), _WHITE_BELT if on_white else _DARK_BELT, np.uint8)
    wood = bgr[rows, columns]
    for channel, level in enumerate(_WOOD):
        wood[..., channel] = (level + tint // 32) - shade
    for knot in range(knots):
        across, down, radius = _bytes(f"knot {number} {knot}", 3).tolist()
        dx, dy, radius = xs - (700 + 1200 * (knot % 3) + across), ys - (1000 + 4 * down), 110 + radius // 6
        near_x, near_y = np.flatnonzero(abs(dx) < radius), np.flatnonzero(abs(dy) < radius)
        depth = np.clip(3 * 256 * (radius**2 - dx[near_x] ** 2 - dy[near_y, None] ** 2) // radius**2, 0, 256)[..., None]
        patch = np.ix_(near_y, near_x)
        wood[patch] = (wood[patch] * (256 - depth) + (_KNOT - shade[patch][..., None]) * depth) // 256

    noise = (_bytes(f"noise {number}", _NOISE_TILE**2) // 32).astype(np.uint8).reshape(_NOISE_TILE, -1)
    # Specks that survive a reduction, or the board would be taken for blurred; and a sensor's noise in each pixel.
    across, down = (np.arange(count) for count in size)
    for step, scale in ((_SPECK * width, _SPAN), (1, 1)):
        strip = noise[:, across * scale // step % _NOISE_TILE, None].repeat(3, axis=2)
        bgr += strip[down * scale // step % _NOISE_TILE]
    return bgr


def as_yuv420(bgr: Array) -> Array:
    """A camera's buffer [h * 3 / 2, w] in roughly the picture's colours."""
    green = bgr[..., 1]
    chroma = [(bgr[::2, ::2, channel] // 2 + 128 - green[::2, ::2] // 2).ravel() for channel in (0, 2)]
    return np.concatenate([green.ravel(), *chroma]).reshape(-1, bgr.shape[1])


def spectra(numbers: range, classes: int = 4) -> Labelled:
    """Each is its class's curve, a fainter one of its own, and noise."""
    places = np.arange(SPECTRUM_POINTS)
    counts = [
        1024
        + 8 * _curve(f"class {number % classes}", places, 24)
        + _curve(f"spectrum {number}", places, 40)
        + _bytes(f"detector {number}", SPECTRUM_POINTS) // 16
        for number in numbers
    ]
    table = Spectra(900.0 + 3 * places, np.array(counts) / 4096, [f"row {number}" for number in numbers])
    return Labelled(table, [f"class {number % classes}" for number in numbers], None, [])


def checksum(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:12]
