"""An even sample of a picture's pixels, the same on every call."""

from functools import lru_cache

import numpy as np
from numpy import uint64

from edge.arrays import Array
from edge.kernels.inputs import packed
from edge.kernels.jit import kernel


def sample_places(size: int, inside: Array | None, area: int, count: int) -> Array:
    """About `count` of `size` indices, spread over the `area` of them where `inside` [size] is true."""
    if inside is None:
        return _spread(size, count)
    if area * 4 >= size:  # cheaper than listing a large mask's pixels
        places = _spread(size, count * -(-size // area))
        places = places[inside[places]]
        if len(places) >= count // 2:
            return places
    return np.flatnonzero(inside)[_spread(area, count)]


def colours_at(colours: Array, places: Array) -> Array:
    """The BGR bytes [3 n] of the pixels `places` [n] among packed `colours`."""
    return packed(_gather(colours, places))


@lru_cache(maxsize=8)
def _spread(size: int, count: int) -> Array:
    return np.arange(size) if size <= count else (_jittered(count) * size).astype(np.intp)


@lru_cache(maxsize=8)
def _jittered(count: int) -> Array:
    """A place in each of `count` equal stretches of 0 to 1, irregular so that no weave can keep in step."""
    stretch = np.arange(count)
    return (stretch + stretch**2 * 40503 % 65521 / 65521) / count


@kernel
def _gather(colours: Array, places: Array) -> Array:
    gathered = np.empty(3 * len(places), np.uint8)
    for i in range(len(places)):
        at = uint64(3 * places[i])
        blue, green, red = colours[at], colours[at + uint64(1)], colours[at + uint64(2)]
        gathered[3 * i], gathered[3 * i + 1], gathered[3 * i + 2] = blue, green, red
    return gathered
