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

_FOREIGN = "not like the product that was taught"
_BLURRED = "the picture is blurred: check the focus and the exposure time"
_SAMPLE = 1500  # cells


class _Check(NamedTuple):
    """How far beyond the taught range a measure may lie, and what it means if it lies further."""

    under: float
    too_low: str
    over: float
    too_high: str


# In the order of `signs`. All but the first are logarithms; the margins leave room for another lamp or lens.
_CHECKS = (
    _Check(np.inf, "", 0.45, "the picture is blown out: lower the exposure"),
    _Check(0.45, "the picture is too dark, or the belt is empty: check the light", np.inf, ""),
    _Check(0.16, f"{_FOREIGN} (its colour)", 0.2, f"{_FOREIGN} (its colour)"),
    _Check(0.25, f"{_FOREIGN} (its colour)", 0.3, f"{_FOREIGN} (its colour)"),
    _Check(1.3, "the picture is blank: check the light and the lens", 0.7, f"{_FOREIGN} (its texture)"),
    *[_Check(0.24, _BLURRED, np.inf, "")] * 2,
    *[_Check(0.8, _BLURRED, np.inf, "")] * 2,
    _Check(0.15, f"{_FOREIGN} (its shape)", np.inf, ""),
    _Check(1.2, "the part is far smaller than those taught, or the belt is empty", np.inf, ""),
)


def signs(framed: Framed) -> Array:
    """Figures of the whole part that a few defects hardly move."""
    inside = np.flatnonzero(framed.interior)
    cells = np.transpose(np.divmod(inside[:: len(inside) // _SAMPLE + 1], framed.interior.shape[1]))
    clipped = (framed.bgr[CELL * cells[:, 0], CELL * cells[:, 1]] >= 254).sum(axis=1) >= 2
    enlarged = max(1, 1 / framed.shrink)  # few pixels are no blur
    fine, coarse = (_typical(bends_at(framed.planes, cells, round(reach * enlarged))) for reach in (2, 6))
    _, _, width, height = cv2.boundingRect(framed.part)
    area = cv2.countNonZero(framed.part)
    logs = np.log([coarse.max(), *(fine / coarse), fine[1], fine[0], area / (width * height), area])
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
        return cls(*np.quantile(taught, (0.04, 0.96), axis=0))

    def fault(self, framed: Framed) -> str | None:
        """Why this frame must not pass, in an operator's words."""
        if framed.shrink <= 1 / MOST_ENLARGED:
            return "the part has too few pixels: move nearer, or give a larger picture"
        for value, lowest, highest, check in zip(signs(framed), self.lowest, self.highest, _CHECKS, strict=True):
            if not value >= lowest - check.under:
                return check.too_low or "the picture cannot be measured"
            if value > highest + check.over:
                return check.too_high
        return None
