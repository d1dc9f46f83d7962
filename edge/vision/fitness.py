"""Whether a frame is fit to be judged: lit, sharp, and of the product that was taught."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.kernels.cells import CELL
from edge.vision.framed import Framed
from edge.vision.framing import MOST_ENLARGED

_FOREIGN = "not like the product that was taught"
_SAMPLE = 2000  # cells


class _Check(NamedTuple):
    """How far beyond the taught range a measure may lie, and what it means if it lies further."""

    under: float
    too_low: str
    over: float
    too_high: str


# In the order of `signs`. All but the first are logarithms; the margins leave room for another lamp or lens.
_CHECKS = (
    _Check(np.inf, "", 0.5, "the picture is blown out: lower the exposure"),
    _Check(0.55, "the picture is too dark, or the belt is empty: check the light", np.inf, ""),
    _Check(0.16, f"{_FOREIGN} (its colour)", 0.2, f"{_FOREIGN} (its colour)"),
    _Check(0.25, f"{_FOREIGN} (its colour)", 0.3, f"{_FOREIGN} (its colour)"),
    _Check(0.7, "the picture is blank: check the light and the lens", 0.7, f"{_FOREIGN} (its texture)"),
    _Check(0.3, "the picture is blurred: check the focus and the exposure time", np.inf, ""),
    _Check(0.15, f"{_FOREIGN} (its shape)", np.inf, ""),
    _Check(1.2, "the part is far smaller than those taught, or the belt is empty", np.inf, ""),
)


def signs(framed: Framed) -> Array:
    """Figures of the whole part that a few defects hardly move."""
    inside = np.flatnonzero(framed.interior)
    inside = inside[:: len(inside) // _SAMPLE + 1]
    rows, columns = np.divmod(inside, framed.interior.shape[1])
    clipped = (framed.bgr[CELL * rows, CELL * columns] >= 254).sum(axis=1) >= 2

    # Steps between neighbours against steps over four pixels, both of the input if that was enlarged.
    near = max(1, round(1 / framed.shrink))
    light, y, x = framed.planes[..., 0], CELL * rows + 2, CELL * columns + 2

    def bend(reach: int) -> float:
        ys, xs = (
            np.clip([at - reach, at + reach], 0, length - 1) for at, length in zip((y, x), light.shape, strict=True)
        )
        return _typical(np.abs(light[ys, x].sum(axis=0) + light[y, xs].sum(axis=0) - 4 * light[y, x]))

    fine, coarse = bend(near), bend(4 * near)
    _, _, width, height = cv2.boundingRect(framed.part)
    area = cv2.countNonZero(framed.part)
    logs = np.log([coarse, fine / coarse, area / (width * height), area])
    return np.array([clipped.mean(), *framed.colour, *logs])


def _typical(values: Array) -> float:
    """The mean of the lower nine tenths."""
    return float(np.sort(values)[: len(values) * 9 // 10 + 1].mean()) + 1e-3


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
