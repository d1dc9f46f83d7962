"""CIE L*a*b* (D65) from 8-bit sRGB."""

import numpy as np
from numpy import float32

from edge.arrays import Array
from edge.kernels.inputs import BGR, check_picture, packed
from edge.kernels.jit import kernel

_ENCODED = np.arange(256) / 255
_LINEAR = np.where(_ENCODED > 0.04045, ((_ENCODED + 0.055) / 1.055) ** 2.4, _ENCODED / 12.92).astype(float32)
_BLOCK = 1024  # pixels whose three planes stay in the first-level cache between the passes


def lab_planes(bgr: Array) -> Array:
    """float32 [3, h, w] of L* (0 to 100), a* and b* from uint8 BGR [h, w, 3]. Greys have a* = b* = 0 exactly."""
    check_picture("lab_planes", bgr, BGR)
    return lab_of_colours(bgr).reshape(3, *bgr.shape[:2])


def lab_of_colours(colours: Array) -> Array:
    """float32 [3, n] from n uint8 BGR triples, unchecked."""
    planes = np.empty((3, colours.size // 3), float32)
    _convert(packed(colours).reshape(-1), planes)
    return planes


@kernel
def _convert(colours: Array, planes: Array) -> None:
    for start in range(0, planes.shape[1], _BLOCK):
        block = colours[3 * start :]
        first = planes[0, start : start + _BLOCK]
        second, third = planes[1, start : start + _BLOCK], planes[2, start : start + _BLOCK]
        # Table look-ups have a loop of their own, so that the arithmetic below is vectorised.
        for i in range(len(first)):
            first[i], second[i], third[i] = _LINEAR[block[3 * i]], _LINEAR[block[3 * i + 1]], _LINEAR[block[3 * i + 2]]
        for i in range(len(first)):
            green = second[i]
            blue, red = first[i] - green, third[i] - green
            # Over the white point each row of the sRGB matrix sums to 1, so green's share is implied.
            x = _compress(green + float32(0.433953) * red + float32(0.189828) * blue)
            y = _compress(green + float32(0.212671) * red + float32(0.072169) * blue)
            z = _compress(green + float32(0.017758) * red + float32(0.872766) * blue)
            is_grey = (blue == 0) & (red == 0)
            first[i] = float32(116) * y - float32(16)
            second[i] = float32(0) if is_grey else float32(500) * (x - y)
            third[i] = float32(0) if is_grey else float32(200) * (y - z)


@kernel
def _compress(value: float32) -> float32:
    """CIE's cube root with its linear toe. Multiplications only: libm's root would stop the vectoriser."""
    # A float's bits are nearly its logarithm, so minus a third of them guesses value ** (-1/3) to 4%.
    bits = float32(float32(value).view(np.int32))
    inverse = np.int32(float32(0x54A21D2A) - bits * float32(1 / 3)).view(float32)
    for _ in range(2):
        error = float32(1) - value * inverse * inverse * inverse
        inverse += inverse * error * (float32(1 / 3) + float32(2 / 9) * error)
    return value * inverse * inverse if value > float32(0.008856) else float32(7.787) * value + float32(16 / 116)
