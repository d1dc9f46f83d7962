"""Whether a frame is fit to be judged: lit, sharp, and of the product that was taught."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.kernels.cells import CELL, bends_at
from edge.vision.framed import Framed
from edge.vision.framing import MOST_ENLARGED

_SAMPLE = 1500  # cells
_NOISE = np.log(0.006)  # detail of about one grey level
_SMOOTH = np.log(0.06)
_FOREIGN = "not like the product that was taught"
_BLURRED = "the picture is blurred: check the focus and the exposure time"


class _Check(NamedTuple):
    """How far beyond the taught range a sign may lie, and what it means if it lies further."""

    under: float = np.inf
    too_low: str = "the picture cannot be measured"
    over: float = np.inf
    too_high: str = ""


# In the order of `signs`. All but the first are logarithms; the margins leave room for another lamp or lens.
_CHECKS = {
    "clipped": _Check(over=0.45, too_high="the picture is blown out: lower the exposure"),
    "brightness": _Check(0.45, "the picture is too dark, or the belt is empty: check the light"),
    "red": _Check(0.16, f"{_FOREIGN} (its colour)", 0.2, f"{_FOREIGN} (its colour)"),
    "yellow": _Check(0.25, f"{_FOREIGN} (its colour)", 0.3, f"{_FOREIGN} (its colour)"),
    "texture": _Check(1.3, "the picture is blank: check the light and the lens", 0.7, f"{_FOREIGN} (its texture)"),
    "form": _Check(0.15, f"{_FOREIGN} (its shape)"),
    "area": _Check(1.2, "the part is far smaller than those taught, or the belt is empty"),
    "detail down": _Check(0.55, _BLURRED),
    "detail across": _Check(0.55, _BLURRED),
    "sharpness down": _Check(0.33, _BLURRED),
    "sharpness across": _Check(0.33, _BLURRED),
}
_TEXTURE, _DETAIL, _SHARPNESS = list(_CHECKS).index("texture"), np.s_[-4:-2], np.s_[-2:]


def signs(framed: Framed) -> Array:
    """Figures of the whole part that a few defects hardly move."""
    inside = np.flatnonzero(framed.interior)
    cells = np.transpose(np.divmod(inside[:: len(inside) // _SAMPLE + 1], framed.interior.shape[1]))
    clipped = (framed.bgr[CELL * cells[:, 0], CELL * cells[:, 1]] >= 254).sum(axis=1) >= 2
    enlarged = max(1, 1 / framed.shrink)  # few pixels are no blur
    fine, coarse = (_typical(bends_at(framed.planes, cells, round(reach * enlarged))) for reach in (2, 6))
    _, _, width, height = cv2.boundingRect(framed.part)
    area = cv2.countNonZero(framed.part)
    logs = np.log([coarse.max(), area / (width * height), area, *fine, *(fine / coarse)])
    return np.array([clipped.mean(), *framed.colour, *logs])


def _typical(values: Array) -> Array:
    """The mean of each row's lower nine tenths."""
    return np.sort(values)[:, : values.shape[1] * 9 // 10 + 1].mean(axis=1) + 1e-4


class Fitness(Struct, frozen=True):
    """The range of `signs` over the taught frames."""

    lowest: np.ndarray
    highest: np.ndarray

    @classmethod
    def of(cls, taught: Sequence[Array]) -> Self:
        # Not the extremes, or one bad photo among the taught would let its like pass.
        lowest, highest = np.quantile(taught, (0.04, 0.96), axis=0)
        # Along a smooth grain there is only the sensor's noise, and less of that is no blur.
        detail = lowest[_DETAIL]
        if detail.min() < _NOISE < detail.max():
            lowest[_SHARPNESS][detail.argmin()] = detail[detail.argmin()] = -np.inf
        # On a smooth part a few defects are most of the texture, and they make it no other product.
        highest[_TEXTURE] = max(highest[_TEXTURE], _SMOOTH)
        return cls(lowest, highest)

    def fault(self, framed: Framed) -> str | None:
        """Why this frame must not pass, in an operator's words."""
        if framed.shrink <= 1 / MOST_ENLARGED:
            return "the part has too few pixels: move nearer, or give a larger picture"
        own = signs(framed)
        # Defects on a smooth part add coarse detail, and fine detail too; blur only takes away.
        own[_SHARPNESS][own[_DETAIL] > self.highest[_DETAIL]] = np.inf
        for sign, lowest, highest, check in zip(own, self.lowest, self.highest, _CHECKS.values(), strict=True):
            if not sign >= lowest - check.under:
                return check.too_low
            if sign > highest + check.over:
                return check.too_high
        return None
