"""Local descriptors that do not change when the picture is turned, flipped or lit more brightly."""

import cv2
import numpy as np
from numpy import uint64

from edge.arrays import Array
from edge.errors import EdgeError
from edge.kernels.jit import kernel

MAPS = (
    *("light", "red", "yellow", "energy", "coherence", "edge", "valley", "ridge"),
    *("flank", "spot", "red_spot", "yellow_spot", "grain", "along", "rim"),
)
PATTERNS = 20  # for brighter and for darker neighbours: an unbroken arc of 0 to 8 of them, or a broken one

_f = np.float32
_PATTERN_OF = np.array(
    [bits.bit_count() if (bits ^ (bits >> 1 | (bits & 1) << 7)).bit_count() <= 2 else 9 for bits in range(256)],
    np.uint8,
)


def jets(planes: Array, rim: Array, stride: int) -> tuple[Array, Array]:
    """Descriptors [len(MAPS), n] and the counts of local binary patterns [PATTERNS], at a `stride` of 1 or 2.

    `planes` is float32 [h, w, 3] of log lightness and two log colour ratios. `rim` [h, w] runs from 0 in the part's
    middle to 1 at its edge, and pixels where it is over 1 are left out, as is the picture's outermost ring.
    """
    if planes.shape != (*rim.shape, 3) or stride not in (1, 2):
        raise EdgeError(f"planes are {list(planes.shape)} and rim {list(rim.shape)}; give [h, w, 3] and [h, w]")
    planes, rim = np.ascontiguousarray(planes, _f), np.ascontiguousarray(rim, _f)
    smooth = cv2.GaussianBlur(planes, (3, 3), 0)
    raw_light, light = cv2.extractChannel(planes, 0), cv2.extractChannel(smooth, 0)
    tensor = _window(_structure(raw_light, light).reshape(*rim.shape, 4), stride)
    return _describe(raw_light, light, smooth, _window(smooth, stride), tensor, rim, stride)


def _window(values: Array, stride: int) -> Array:
    """A local mean about 1.6 pixels wide, at every `stride`th pixel."""
    return cv2.GaussianBlur(values, (7, 7), 1.6) if stride == 1 else cv2.GaussianBlur(cv2.pyrDown(values), (3, 3), 0)


@kernel
def _structure(raw_light: Array, light: Array) -> Array:
    """[h, 4 w]: the energy and doubled angle (a vector) of the gradient, and the detail that smoothing took."""
    height, width = light.shape
    tensor, dx, dy = np.empty((height, 4 * width), _f), np.zeros(width, _f), np.zeros(width, _f)
    inner_dx, inner_dy = dx[1:], dy[1:]
    for y in range(height):
        above, here, below = light[max(y - 1, 0)], light[y], light[min(y + 1, height - 1)]
        for x in range(width - 2):
            left, middle, right = uint64(x), uint64(x + 1), uint64(x + 2)
            rising, falling = below[left] - above[right], below[right] - above[left]
            inner_dx[x] = (falling - rising + _f(2) * (here[right] - here[left])) * _f(0.125)
            inner_dy[x] = (falling + rising + _f(2) * (below[middle] - above[middle])) * _f(0.125)
        raw, out = raw_light[y], tensor[y]
        for x in range(width):
            out[uint64(4 * x)] = dx[x] * dx[x] + dy[x] * dy[x]
            out[uint64(4 * x + 1)] = dx[x] * dx[x] - dy[x] * dy[x]
            out[uint64(4 * x + 2)] = _f(2) * dx[x] * dy[x]
            out[uint64(4 * x + 3)] = abs(raw[x] - here[x])
    return tensor


@kernel
def _describe(
    raw_light: Array, light: Array, smooth: Array, wide: Array, tensor: Array, rim: Array, stride: int
) -> tuple[Array, Array]:
    height, width = rim.shape
    patterns = np.zeros(PATTERNS, np.int64)
    count = 0
    for y in range(stride, height - 1, stride):
        for x in range(stride, width - 1, stride):
            count += rim[y, x] <= 1

    # First gather, then do the arithmetic in a loop that vectorises: its roots and quotients are most of the work.
    maps = np.empty((len(MAPS), count), _f)
    more = np.empty((2, count), _f)
    at, halved = 0, stride - 1
    for y in range(stride, height - 1, stride):
        above, here, below = light[y - 1], light[y], light[y + 1]
        up, level, down = raw_light[y - 1], raw_light[y], raw_light[y + 1]
        for x in range(stride, width - 1, stride):
            if not rim[y, x] <= 1:
                continue
            left = above[x - 1] + _f(2) * here[x - 1] + below[x - 1]
            middle = above[x] + _f(2) * here[x] + below[x]
            right = above[x + 1] + _f(2) * here[x + 1] + below[x + 1]
            top = above[x - 1] + _f(2) * above[x] + above[x + 1]
            centre = here[x - 1] + _f(2) * here[x] + here[x + 1]
            bottom = below[x - 1] + _f(2) * below[x] + below[x + 1]
            for plane in range(3):
                maps[plane, at] = smooth[y, x, plane]
                maps[9 + plane, at] = smooth[y, x, plane] - wide[y >> halved, x >> halved, plane]
            energy = np.sqrt(tensor[y >> halved, x >> halved, 0]) + _f(0.002)
            maps[3, at], maps[4, at], maps[13, at] = (
                energy,
                tensor[y >> halved, x >> halved, 1],
                tensor[y >> halved, x >> halved, 2],
            )
            maps[6, at] = (left + right - _f(2) * middle) * _f(0.25)
            maps[7, at] = (top + bottom - _f(2) * centre) * _f(0.25)
            maps[8, at] = (above[x - 1] + below[x + 1] - above[x + 1] - below[x - 1]) * _f(0.25)
            maps[12, at], maps[14, at] = tensor[y >> halved, x >> halved, 3], _f(2) * rim[y, x]
            more[0, at], more[1, at] = (right - left) * _f(0.125), (bottom - top) * _f(0.125)
            at += 1

            brighter = darker = 0
            high, low = level[x] + _f(0.5) * energy, level[x] - _f(0.5) * energy
            for neighbour in (
                up[x - 1],
                up[x],
                up[x + 1],
                level[x + 1],
                down[x + 1],
                down[x],
                down[x - 1],
                level[x - 1],
            ):
                brighter, darker = 2 * brighter + (neighbour > high), 2 * darker + (neighbour < low)
            patterns[_PATTERN_OF[brighter]] += 1
            patterns[PATTERNS // 2 + _PATTERN_OF[darker]] += 1
    _normalise(maps, more[0], more[1])
    return maps, patterns


@kernel
def _normalise(maps: Array, dx: Array, dy: Array) -> None:
    """Turn the gathered derivatives into `MAPS`, in place. Short loops on few rows are what the compiler vectorises."""
    energy, cosine, sine = maps[3], maps[4], maps[13]
    main_cosine, main_sine = _f(0), _f(0)
    for i in range(len(energy)):
        main_cosine, main_sine = main_cosine + cosine[i], main_sine + sine[i]
    main = np.sqrt(main_cosine * main_cosine + main_sine * main_sine) + _f(1e-9)
    for i in range(len(energy)):
        c, s = cosine[i] / (energy[i] * energy[i]), sine[i] / (energy[i] * energy[i])
        cosine[i] = _f(2) * np.sqrt(c * c + s * s)
        sine[i] = _f(1.5) * (c * main_cosine + s * main_sine) / main
    dxx, dyy, dxy, edge = maps[6], maps[7], maps[8], maps[5]
    for i in range(len(energy)):
        mean, skew, steepness = _f(0.5) * (dxx[i] + dyy[i]), _f(0.5) * (dxx[i] - dyy[i]), dx[i] * dx[i] + dy[i] * dy[i]
        spread = np.sqrt(skew * skew + dxy[i] * dxy[i])
        flank = (skew * (dx[i] * dx[i] - dy[i] * dy[i]) + _f(2) * dxy[i] * dx[i] * dy[i]) / (steepness + _f(1e-6))
        dxx[i], dyy[i], dxy[i] = (mean + spread) / energy[i], (mean - spread) / energy[i], flank / energy[i]
        edge[i] = np.sqrt(steepness) / energy[i]
    spot, grain = maps[9], maps[12]
    for i in range(len(energy)):
        spot[i] /= energy[i]
        grain[i] = _f(4) * np.sqrt(np.sqrt(grain[i] / energy[i] + _f(0.02)))
        energy[i] = _f(12) * np.sqrt(np.sqrt(np.sqrt(energy[i])))
    # A root where a logarithm would do, because roots have vector instructions.
    for row, knee in ((0, 0.1), (1, 0.03), (2, 0.05), (10, 0.01), (11, 0.02)):
        values = maps[row]
        for i in range(len(values)):
            scaled = values[i] / _f(knee)
            values[i] = scaled / (_f(0.5) + np.sqrt(_f(0.25) + abs(scaled)))
