"""The middle and the width of a few measurements, unmoved by a minority of wild ones."""

from typing import Self

import numpy as np
from msgspec import Struct

from edge.arrays import Array

_TO_STANDARD_DEVIATION = 1.4826  # from the median deviation, for a normal distribution


class Spread(Struct, frozen=True):
    middle: float
    width: float

    @classmethod
    def of(cls, values: Array, least_width: float) -> Self:
        middle = float(np.median(values))
        return cls(middle, max(_TO_STANDARD_DEVIATION * float(np.median(np.abs(values - middle))), least_width))

    def widths_above(self, value: float) -> float:
        return (value - self.middle) / self.width
