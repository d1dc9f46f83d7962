"""The magnitudes of a Gabor bank, computed only where they are sampled.

A Gabor filter with a round envelope is a complex filter down the columns times one along the rows. Each has an even
real part and an odd imaginary part, so a pair of taps costs one product. Mirrored orientations share every sum.
"""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy import float32, uint64

from edge.arrays import Array
from edge.kernels.inputs import GREY, check_picture, packed, whole_number
from edge.kernels.jit import kernel

_REACH = 2.5  # standard deviations of the envelope
_TAPS_A_PASS = 3


def gabor_magnitudes(grey: Array, scales: int, orientations: int, wavelength: float, sigma: float) -> Array:
    """float32 [scales, orientations, rows, columns], at every 2 ** (scales - 1)th pixel of uint8 `grey`, each way.

    Each scale is the same filters on the picture halved once more by cv2.pyrDown, less the picture's mean, with
    mirrored borders. Orientation n has its wave along n / orientations of a half turn from x towards y.
    """
    check_picture("gabor_magnitudes", grey, GREY)
    scales = whole_number("gabor_magnitudes", "scales", scales, 1, 8)
    orientations = whole_number("gabor_magnitudes", "orientations", orientations, 1, 64)
    taps = _taps(orientations, wavelength, sigma)
    radius, step = taps.shape[-1] - 1, 2 ** (scales - 1)
    rows, columns = (-(-length // step) for length in grey.shape)
    magnitudes = np.empty((scales, orientations, rows, columns), float32)
    mean = float32(cv2.mean(grey)[0])
    for scale in range(scales):
        grey, stride = cv2.pyrDown(grey) if scale else grey, step >> scale
        width = (columns + -(-2 * radius // stride)) * stride
        padded = cv2.copyMakeBorder(grey, radius, radius, radius, width - radius - grey.shape[1], cv2.BORDER_REFLECT)
        _filter(packed(padded), mean, stride, taps, magnitudes[scale])
    return magnitudes


@lru_cache(maxsize=16)
def _taps(orientations: int, wavelength: float, sigma: float) -> Array:
    """[orientation up to a quarter turn, down or along, real or imaginary, distance from the middle]."""
    radius = math.ceil(_REACH * sigma)
    distances = np.arange(1 + -(-radius // _TAPS_A_PASS) * _TAPS_A_PASS)
    envelope = np.exp(-(distances**2) / (2 * sigma**2)) / (math.sqrt(2 * math.pi) * sigma) * (distances <= radius)
    angles = np.arange(orientations // 2 + 1) * math.pi / orientations
    phases = np.stack([np.sin(angles), np.cos(angles)], axis=1)[..., None] * distances * (2 * math.pi / wavelength)
    return packed((np.stack([np.cos(phases), np.sin(phases)], axis=2) * envelope).astype(float32))


@kernel
def _filter(padded: Array, mean: float32, stride: int, taps: Array, out: Array) -> None:
    orientations, rows, columns = out.shape
    radius, width = taps.shape[3] - 1, padded.shape[1]
    span, pitch = 2 * radius + 1, width // stride
    # A ring of rows, each sorted by x % stride, so that a tap at every sampled x is one contiguous run.
    ring, ring_places, ready = np.empty(span * width, float32), np.empty(span, np.int64), 0
    row_places = np.empty(span, np.int64)
    for tap in range(span):
        row_places[tap] = tap % stride * pitch + tap // stride
    real, imaginary = np.empty(width, float32), np.empty(width, float32)
    both_even, odd_along = np.empty(columns, float32), np.empty(columns, float32)
    odd_down, both_odd = np.empty(columns, float32), np.empty(columns, float32)
    for row in range(rows):
        top = row * stride
        for y in range(max(ready, top), top + span):
            # A constant stride lets the compiler load whole vectors and shuffle them.
            if stride == 1:
                _sort_by_phase(padded[y], mean, 1, ring[y % span * width :])
            elif stride == 2:
                _sort_by_phase(padded[y], mean, 2, ring[y % span * width :])
            elif stride == 4:
                _sort_by_phase(padded[y], mean, 4, ring[y % span * width :])
            else:
                _sort_by_phase(padded[y], mean, stride, ring[y % span * width :])
        ready = top + span
        for tap in range(span):
            ring_places[tap] = (top + tap) % span * width
        for n in range(len(taps)):
            _even_and_odd(ring, ring_places, taps[n, 0], real, imaginary)
            _even_and_odd(real, row_places, taps[n, 1], both_even, odd_along)
            _even_and_odd(imaginary, row_places, taps[n, 1], odd_down, both_odd)
            _magnitudes(both_even, odd_along, odd_down, both_odd, float32(1), out[n, row])
            if 0 < n < orientations - n:
                _magnitudes(both_even, odd_along, odd_down, both_odd, float32(-1), out[orientations - n, row])


@kernel
def _sort_by_phase(pixels: Array, mean: float32, stride: int, line: Array) -> None:
    pitch = len(pixels) // stride
    for phase in range(stride):
        for x in range(pitch):
            line[uint64(phase * pitch + x)] = float32(pixels[uint64(x * stride + phase)]) - mean


@kernel
def _even_and_odd(source: Array, places: Array, taps: Array, even: Array, odd: Array) -> None:
    """Filter by the even taps[0] and the odd taps[1]. The run of `source` under each tap begins at its place."""
    radius = len(places) // 2
    middle, weight = places[radius], taps[0, 0]
    for x in range(len(even)):
        even[x], odd[x] = weight * source[uint64(middle + x)], 0
    for tap in range(1, radius, _TAPS_A_PASS):
        a, b, c = places[radius + tap], places[radius + tap + 1], places[radius + tap + 2]
        d, e, f = places[radius - tap], places[radius - tap - 1], places[radius - tap - 2]
        even_a, even_b, even_c = taps[0, tap], taps[0, tap + 1], taps[0, tap + 2]
        odd_a, odd_b, odd_c = taps[1, tap], taps[1, tap + 1], taps[1, tap + 2]
        for x in range(len(even)):
            at_a, at_b, at_c = source[uint64(a + x)], source[uint64(b + x)], source[uint64(c + x)]
            at_d, at_e, at_f = source[uint64(d + x)], source[uint64(e + x)], source[uint64(f + x)]
            even[x] += even_a * (at_a + at_d) + even_b * (at_b + at_e) + even_c * (at_c + at_f)
            odd[x] += odd_a * (at_a - at_d) + odd_b * (at_b - at_e) + odd_c * (at_c - at_f)


@kernel
def _magnitudes(
    both_even: Array, odd_along: Array, odd_down: Array, both_odd: Array, sign: float32, out: Array
) -> None:
    for x in range(len(out)):
        real, imaginary = both_even[x] - sign * both_odd[x], odd_down[x] + sign * odd_along[x]
        out[x] = np.sqrt(real * real + imaginary * imaginary)
