"""Whether a picture shows anything at all."""

from edge.arrays import Array
from edge.kernels.variation import coarse_spread

_FLAT = 0.75  # grey levels; under this even a faint steel surface is gone


def contrast(bgr: Array) -> float:
    """The spread of the most varied channel, in grey levels, on a grid coarse enough to average out sensor noise."""
    return coarse_spread(bgr)


def blank_below(taught_contrasts: Array) -> float:
    """The contrast under which a picture counts as blank, for a recipe taught with these."""
    return max(_FLAT, 0.4 * float(taught_contrasts.min()))
